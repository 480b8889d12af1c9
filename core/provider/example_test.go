package provider_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/provider"
)

func ExampleOpen() {
	server := httptest.NewServer(scripted.New(scripted.Say("Hello there.")).Handler())
	defer server.Close()

	cfg := &config.Config{Providers: map[string]config.Provider{"local": {API: "anthropic", BaseURL: server.URL}}}
	req := &model.Request{Model: "local/any", Messages: []model.Message{model.Text(model.User, "Hi")}}
	reply, err := provider.Open(cfg, "", nil).Stream(context.Background(), req, func(d model.Delta) { fmt.Printf("%q\n", d.Text) })
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(reply.Message.Model, reply.Stop)
	// Output:
	// "Hello "
	// "there."
	// local/any end
}

func ExampleDirectory_Resolve() {
	d := provider.Open(nil, "", nil)
	info, _ := d.Resolve("claude-sonnet-5")
	fmt.Println(info.Name, info.Window)
	fmt.Println(d.Check(info.Name))
	// Output:
	// anthropic/claude-sonnet-5 1000000
	// no API key for anthropic: run `kcode login anthropic`, or set ANTHROPIC_API_KEY; keys are made at https://console.anthropic.com/settings/keys
}
