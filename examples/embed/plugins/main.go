// Command plugins runs Lua and Wasm plugins, confined, in a program that has no agent.
//
//	plugins DIR TOOL JSON
//
// It loads the plugins in DIR/.kcode/plugins, keeps their storage there too, and calls one tool.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/core/worker"
	lua "kcode.invalid/kcode.git/runtime-lua"
	wasm "kcode.invalid/kcode.git/runtime-wasm"
)

var runtimes = []plugin.Runtime{lua.Runtime{}, wasm.Runtime{}}

func main() {
	worker.Main(plugin.Worker(runtimes...)) // each plugin runs in a copy of this program, where this never returns
	if len(os.Args) != 4 {
		log.Fatal("usage: plugins DIR TOOL JSON")
	}
	if err := call(context.Background(), os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func call(ctx context.Context, dir, name, args string) error {
	p, err := project.Find(".", dir)
	if err != nil {
		return err
	}
	// The one tool that was asked for may run. Whatever that calls in turn is judged as usual.
	settings := config.Defaults()
	settings.Permissions.Allow = []string{name}
	host, err := core.Open(ctx, &core.Options{Project: p, Config: settings})
	if err != nil {
		return err
	}
	defer host.Close()
	plugin.Attach(host, &plugin.Options{Runtimes: runtimes})
	result := host.Call(ctx, tool.Call{Name: name, Args: []byte(args)})
	if result.IsError {
		return errors.New(result.Text)
	}
	fmt.Println(result.Text)
	return nil
}
