package plugin_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/project"
)

// A program that runs Lua plugins also sets Runtimes to lua.Runtime{}, and starts its main with
// worker.Main(plugin.Worker(lua.Runtime{})).
func ExampleAttach() {
	home, _ := os.MkdirTemp("", "home")
	defer os.RemoveAll(home)
	if _, err := plugin.Scaffold(filepath.Join(home, ".kcode", "plugins", "pr"), plugin.Content); err != nil {
		log.Fatal(err)
	}
	p, err := project.Find(home, home)
	if err != nil {
		log.Fatal(err)
	}
	host, err := core.Open(context.Background(), &core.Options{Project: p, Environ: []string{}})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()

	for _, info := range plugin.Attach(host, nil).Plugins() {
		fmt.Println(info.Name, info.State, info.Summary())
	}
	// Output: pr loaded [commands: /pr skills: pr]
}

func ExampleValidate() {
	dir, _ := os.MkdirTemp("", "plugin")
	defer os.RemoveAll(dir)
	_ = os.WriteFile(filepath.Join(dir, "plugin.toml"), []byte("name = \"empty\"\nversion = \"1.0.0\"\nkind = \"Content\""), 0o600)

	info, err := plugin.Validate(context.Background(), dir, nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(info.Name, info.Version, "grants:", info.Grants)
	// Output: empty 1.0.0 grants: none
}

func ExampleScaffold() {
	dir, _ := os.MkdirTemp("", "plugins")
	defer os.RemoveAll(dir)
	fmt.Println(plugin.Scaffold(filepath.Join(dir, "pr"), plugin.Content))
	// Output: [commands/pr.md plugin.toml skills/pr/SKILL.md tests/main_test.lua] <nil>
}
