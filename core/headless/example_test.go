package headless_test

import (
	"context"
	"log"
	"os"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/headless"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/stock"
)

func ExamplePrinter_Run() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	p, _ := project.Find(dir, dir)
	script := scripted.New(scripted.Call("fs_write", `{"path": "review.md", "content": "Fine."}`), scripted.Say("I may not save it."))
	host, err := core.Open(context.Background(), &core.Options{Project: p, Environ: []string{}, Provider: script})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	stock.Attach(host) // for /review
	session, _ := host.NewSession(nil)
	printer := headless.Printer{Stdout: os.Stdout, Stderr: os.Stdout}
	if err := printer.Run(context.Background(), session, headless.Job{Input: core.Input{Text: "/review"}}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// kcode: warning: denied fs_write `review.md`, as nobody can approve it here; to allow it, pass --allow 'fs_write(review.md)' or add that to permissions.allow
	// I may not save it.
}
