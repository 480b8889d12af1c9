package wasm_test

import (
	"os"
	"path/filepath"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
)

// BenchmarkCall makes whole calls: dispatch, the pipe and the worker. The starter's should cost at
// most twice the Lua tool's. The Go guest's also reads and parses a small file.
func BenchmarkCall(b *testing.B) {
	for _, tc := range []struct {
		name, tool string
		dir        func(testing.TB) string
	}{{"echo", "lua_echo", inLua}, {"starter", "starter_echo", scaffold}, {"go-outline", "go_outline", buildGo}} {
		b.Run(tc.tool, func(b *testing.B) {
			host := hostWith(b, tc.name, tc.dir(b))
			for b.Loop() {
				if result := host.Call(b.Context(), tool.Call{Name: tc.tool, Args: []byte(`{"path":"a.go"}`)}); result.IsError {
					b.Fatal(result.Text)
				}
			}
		})
	}
}

func inLua(t testing.TB) string {
	dir := t.TempDir()
	write(t, dir, "plugin.toml", []byte("name = 'echo'\nversion = '0.1.0'\ndescription = 'd'\nkind = 'Lua'"))
	write(t, dir, "main.lua", []byte(`kcode.register_tool("lua_echo", "d", function(args) return args end)`))
	return dir
}

func hostWith(b *testing.B, name, dir string) *core.Host {
	home, root := b.TempDir(), b.TempDir()
	write(b, root, "a.go", []byte("package a\nfunc A() {}"))
	if err := os.CopyFS(filepath.Join(home, ".kcode", "plugins", name), os.DirFS(dir)); err != nil {
		b.Fatal(err)
	}
	p, err := project.Find(root, home)
	if err != nil {
		b.Fatal(err)
	}
	host, err := core.Open(b.Context(), &core.Options{Project: p, Environ: []string{"KCODE_PERMISSIONS__MODE=bypass"}})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = host.Close() })
	plugin.Attach(host, &plugin.Options{Runtimes: runtimes})
	if err := host.Ready(b.Context()); err != nil {
		b.Fatal(err)
	}
	return host
}
