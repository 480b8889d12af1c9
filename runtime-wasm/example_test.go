package wasm_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
	wasm "kcode.invalid/kcode.git/runtime-wasm"
)

// A program that runs plugins in workers starts its main with
//
//	worker.Main(plugin.Worker(wasm.Runtime{}))
func ExampleRuntime() {
	home, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(home)
	if _, err := plugin.Scaffold(filepath.Join(home, ".kcode", "plugins", "demo"), plugin.Wasm, wasm.Runtime{}); err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	p, err := project.Find(home, home)
	if err != nil {
		log.Fatal(err)
	}
	host, err := core.Open(ctx, &core.Options{Project: p, Environ: []string{"KCODE_PERMISSIONS__MODE=bypass"}})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	plugin.Attach(host, &plugin.Options{Runtimes: []plugin.Runtime{wasm.Runtime{}}})

	fmt.Println(host.Call(ctx, tool.Call{Name: "demo_echo", Args: []byte(`{"a":1}`)}).Text)
	// Output: {"a":1}
}
