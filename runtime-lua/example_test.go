package lua_test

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
	lua "kcode.invalid/kcode.git/runtime-lua"
)

// A program that embeds kcode gives the runtime to the plugin loader. For plugins to run confined, its
// main also starts with worker.Main(plugin.Worker(lua.Runtime{})).
func ExampleRuntime() {
	home, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(home)
	p, err := project.Find(home, home)
	if err != nil {
		log.Fatal(err)
	}
	_ = os.MkdirAll(filepath.Join(p.Home, "plugins"), 0o700)
	_ = os.WriteFile(filepath.Join(p.Home, "plugins", "words.lua"), []byte(`
		kage.register_tool({ name = "count_words", description = "Count the words of a text",
			execute = function(input) return select(2, input.text:gsub("%S+", "")) end })`), 0o600)

	ctx := context.Background()
	host, err := core.Open(ctx, &core.Options{Project: p, Environ: []string{}})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	plugin.Attach(host, &plugin.Options{Runtimes: []plugin.Runtime{lua.Runtime{}}})

	fmt.Println(host.Call(ctx, tool.Call{Name: "count_words", Args: []byte(`{"text": "one two three"}`)}).Text)
	// Output: 3
}

// A program that has called worker.Main(plugin.Worker(lua.Runtime{})) can run a plugin's own tests.
func Example_tests() {
	parent, _ := os.MkdirTemp("", "plugins")
	defer os.RemoveAll(parent)
	dir := filepath.Join(parent, "ideas")
	if _, err := plugin.Scaffold(dir, plugin.Lua, lua.Runtime{}); err != nil {
		log.Fatal(err)
	}
	opts := &plugin.RigOptions{Runtimes: []plugin.Runtime{lua.Runtime{}}}
	err := plugin.RunTests(context.Background(), dir, opts, func(result plugin.TestResult) { fmt.Println(result.Name) })
	fmt.Println(err)
	// Output:
	// a saved idea outlives a restart
	// only the newest ideas are kept
	// the end of a turn is logged
	// <nil>
}
