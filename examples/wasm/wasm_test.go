// Package wasm_test builds the example guests with their real toolchains, and runs their own tests.
package wasm_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/plugintest"
	"kcode.invalid/kcode.git/core/worker"
	lua "kcode.invalid/kcode.git/runtime-lua"
	wasm "kcode.invalid/kcode.git/runtime-wasm"
)

var runtimes = []plugin.Runtime{lua.Runtime{}, wasm.Runtime{}}

func TestMain(m *testing.M) {
	worker.Main(plugin.Worker(runtimes...))
	m.Run()
}

// run runs a command line in dir. Without the program the test is skipped, except in CI.
func run(t testing.TB, dir string, env []string, args ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath(args[0]); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	var stderr bytes.Buffer
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", args[0], err, &stderr)
	}
	return out
}

// build copies an example, and compiles its main.wasm with a command that ends in its output flag.
func build(t testing.TB, example, command string, env ...string) (dir string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), example)
	if err := os.CopyFS(dir, os.DirFS(example)); err != nil {
		t.Fatal(err)
	}
	run(t, example, env, append(strings.Fields(command), filepath.Join(dir, "main.wasm"))...)
	return dir
}

func buildGo(t testing.TB) string {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, wazero takes half a minute to compile a Go guest")
	}
	return build(t, "go-outline", "go build -buildmode=c-shared -buildvcs=false -o", "GOOS=wasip1", "GOARCH=wasm")
}

func scaffold(t testing.TB) (dir string) {
	dir = filepath.Join(t.TempDir(), "starter")
	if _, err := plugin.Scaffold(dir, plugin.Wasm, runtimes...); err != nil {
		t.Fatal(err)
	}
	return dir
}

func write(t testing.TB, dir, name string, content []byte) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
		t.Fatal(err)
	}
}

func options(t testing.TB) *plugin.RigOptions {
	return &plugin.RigOptions{Runtimes: runtimes, Home: t.TempDir()}
}

func TestStarter(t *testing.T) { plugintest.Run(t, scaffold(t), options(t)) }

func TestGo(t *testing.T) { plugintest.Run(t, buildGo(t), options(t)) }

func TestAssemblyScript(t *testing.T) {
	dir := build(t, "text-stats", "asc main.ts --runtime stub --optimize --outFile")
	t.Run("binary", func(t *testing.T) { plugintest.Run(t, dir, options(t)) })
	t.Run("through wasm2wat", func(t *testing.T) {
		write(t, dir, "main.wasm", run(t, dir, nil, "wasm2wat", "--fold-exprs", "main.wasm"))
		plugintest.Run(t, dir, options(t))
	})
}

// What AssemblyScript's standard library imports is there, and a failed assertion keeps its words.
func TestAssemblyScriptLibrary(t *testing.T) {
	dir := scaffold(t)
	write(t, dir, "main.ts", []byte(`
		@external("kcode", "register_tool") declare function tool(n: ArrayBuffer, nl: i32, d: i32, dl: i32): void;
		export function allocate(size: usize): usize { return heap.alloc(size); }
		export { allocate as __alloc };
		export function register(): void { tool(String.UTF8.encode("t"), 1, 0, 0); }
		export function invoke(a: i32, b: i32, c: i32, d: i32): void {
			console.log("é😀 " + (Date.now() > 1700000000000 && Math.random() < 1).toString());
			trace("traced");
			assert(d == 0, "no luck");
		}`))
	run(t, dir, nil, "asc", "main.ts", "--outFile", "main.wasm")
	p := plugintest.Open(t, dir, options(t))
	if got := p.Call("t", map[string]any{}).Text; !strings.Contains(got, "no luck at main.ts:9:4") {
		t.Error(got)
	}
	if got := strings.Join(p.Logs(), "|"); !strings.HasPrefix(got, "é😀 true|trace: traced|") {
		t.Error(got)
	}
}

func TestTheABIPagesGuestInC(t *testing.T) {
	page, err := os.ReadFile("../../docs/wasm-abi.md")
	if err != nil {
		t.Fatal(err)
	}
	block := func(language string) []byte {
		return regexp.MustCompile("(?s)## A guest in C.*?```" + language + `\r?\n(.*?)` + "```").FindSubmatch(page)[1]
	}
	dir := scaffold(t)
	write(t, dir, "main.c", block("c"))
	run(t, dir, nil, strings.Fields(string(block("sh")))...)
	// Arguments this large make the guest grow its memory.
	word := strings.Repeat("é", 100_000)
	got := plugintest.Open(t, dir, options(t)).Call("mirror", map[string]any{"word": word})
	if want := `{"name":"mirror","args":{"word":"` + word + `"}}`; string(got.Structured) != want {
		t.Errorf("got %.200s, want %.200s", got.Structured, want)
	}
}
