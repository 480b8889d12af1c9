// Package plugins_test runs the tests of the example plugins, of the starter and of the guide.
package plugins_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/plugintest"
	"kcode.invalid/kcode.git/core/worker"
	lua "kcode.invalid/kcode.git/runtime-lua"
)

func TestMain(m *testing.M) {
	worker.Main(plugin.Worker(lua.Runtime{}))
	m.Run()
}

var options = &plugin.RigOptions{Runtimes: []plugin.Runtime{lua.Runtime{}}}

// check validates a plugin, and runs its own tests.
func check(t *testing.T, path string) {
	t.Helper()
	if _, err := plugin.Validate(t.Context(), path, nil, options); err != nil {
		t.Error(err)
	}
	plugintest.Run(t, path, options)
}

func TestExamples(t *testing.T) {
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && name[0] != '.' || filepath.Ext(name) == ".lua" && !strings.HasSuffix(name, "_test.lua") {
			t.Run(name, func(t *testing.T) { check(t, name) })
		}
	}
}

func TestStarter(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my-ideas")
	if _, err := plugin.Scaffold(dir, plugin.Lua, lua.Runtime{}); err != nil {
		t.Fatal(err)
	}
	check(t, dir)
}

// fromManual writes the first code blocks of a page to files in dir, in order.
func fromManual(t *testing.T, page, dir string, files ...string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", page))
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```(?:toml|lua)\r?\n(.*?)```").FindAllSubmatch(text, -1)
	for i, file := range files {
		write(t, filepath.Join(dir, file), string(blocks[i][1]))
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestTheGuidesPlugin(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "owners")
	fromManual(t, "plugins.md", dir, "plugin.toml", "main.lua", "tests/main_test.lua")
	check(t, dir)
}

func TestTheKagePagesPlugin(t *testing.T) {
	dir := t.TempDir()
	fromManual(t, "kage.md", dir, "spent.lua")
	write(t, filepath.Join(dir, "spent_test.lua"), `t.test("counts", function() t.prompt("hi"); t.contains(t.status(), "tokens written") end)`)
	check(t, filepath.Join(dir, "spent.lua"))
}

func TestTheMarketplaceListsEachExample(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(".claude-plugin", "marketplace.json"))
	if err != nil {
		t.Fatal(err)
	}
	manifests, _ := filepath.Glob("*/plugin.toml")
	for _, path := range append(manifests, "rewind.lua/") {
		if source := `"source": "./` + filepath.Dir(path) + `"`; !strings.Contains(string(text), source) {
			t.Errorf("marketplace.json has no entry with %s", source)
		}
	}
}
