package stock_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/stock"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func ExampleAttach() {
	ctx := context.Background()
	dir, home := must(os.MkdirTemp("", "project")), must(os.MkdirTemp("", "home"))
	defer os.RemoveAll(dir)
	defer os.RemoveAll(home)
	host := must(core.Open(ctx, &core.Options{
		Project: must(project.Find(dir, home)), Config: config.Defaults(),
		Provider: scripted.New(scripted.Call("fs_write", `{"path":"notes","content":"hello"}`)),
	}))
	defer host.Close()
	stock.Attach(host)

	session := must(host.NewSession(&core.SessionOptions{Mode: "accept-edits"}))
	must(session.Submit(ctx, core.Input{Text: "take a note"}))
	fmt.Println(must(session.Submit(ctx, core.Input{Text: "/undo"})).Output.Text)
	// Output:
	// Went back to before `take a note`. Removed `notes`.
	//
	// /redo brings it back.
}
