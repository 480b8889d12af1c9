package core_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
)

// scratch stands in for the working directory and the user's home.
func scratch() (p *project.Project, remove func()) {
	dir, err := os.MkdirTemp("", "example")
	if err == nil {
		p, err = project.Find(dir, dir)
	}
	if err != nil {
		log.Fatal(err)
	}
	return p, func() { os.RemoveAll(dir) }
}

func ExampleOpen() {
	p, remove := scratch()
	defer remove()
	shout := tool.Tool{
		Name: "shout", Description: "Put text in capitals.", ReadOnly: true,
		Schema: []byte(`{"type": "object", "properties": {"text": {"type": "string"}}}`),
		Run: tool.Func(func(_ context.Context, _ tool.Call, args struct{ Text string }) (tool.Result, error) {
			fmt.Println("the tool got:", args.Text)
			return tool.Result{Text: strings.ToUpper(args.Text)}, nil
		}),
	}
	// Without Provider, the user's own model answers.
	script := scripted.New(scripted.Call("shout", `{"text": "hello"}`), scripted.Say("HELLO it is."))
	host, err := core.Open(context.Background(), &core.Options{Project: p, Environ: []string{}, Provider: script, Tools: []tool.Tool{shout}})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	session, _ := host.NewSession(nil)
	result, err := session.Prompt(context.Background(), core.Input{Text: "Shout hello."})
	fmt.Println(result.Text, err)
	// Output:
	// the tool got: hello
	// HELLO it is. <nil>
}

func ExampleHost_Mount() {
	p, remove := scratch()
	defer remove()
	host, err := core.Open(context.Background(), &core.Options{Project: p, Environ: []string{}})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	host.Mount(&core.Extension{Name: "offline", Hooks: core.Hooks{Gate: func(_ context.Context, call *tool.Call) error {
		if call.Name == "web_fetch" {
			return &core.Veto{Reason: "we work offline"}
		}
		return nil
	}}})
	fmt.Println(host.Call(context.Background(), tool.Call{Name: "web_fetch", Args: []byte(`{"url": "https://example.invalid"}`)}).Text)
	// Output: web_fetch was denied: offline: we work offline
}
