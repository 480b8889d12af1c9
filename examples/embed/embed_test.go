package embed_test

import (
	"errors"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/registry"
	lua "kcode.invalid/kcode.git/runtime-lua"
	wasm "kcode.invalid/kcode.git/runtime-wasm"
)

// build returns a function that makes commands of an example, with a scratch home and nothing else.
func build(t *testing.T, name string) func(args ...string) *exec.Cmd {
	home := t.TempDir()
	program := filepath.Join(home, name+".exe")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "./"+name).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env, cmd.Stderr = t.TempDir(), []string{"HOME=" + home}, os.Stderr
		return cmd
	}
}

func prints(t *testing.T, cmd *exec.Cmd, want string) {
	t.Helper()
	if out, err := cmd.Output(); err != nil || !strings.Contains(string(out), want) {
		t.Errorf("%v printed %q, %v; want %q", cmd.Args[1:], out, err, want)
	}
}

func TestAgent(t *testing.T) {
	repeat := scripted.Func(func(req *model.Request) scripted.Step { return scripted.Say("A " + req.Messages[2].Text()) })
	server := httptest.NewServer(scripted.New(scripted.Call("weekday", `{"date":"2000-01-01"}`), repeat).Handler())
	defer server.Close()
	cmd := build(t, "agent")("On what day did 2000 begin?")
	cmd.Env = append(cmd.Env, "KCODE_DEFAULT_MODEL=test/m1", "KCODE_PROVIDERS__TEST__API=anthropic", "KCODE_PROVIDERS__TEST__BASE_URL="+server.URL)
	prints(t, cmd, "A Saturday")
}

func TestPlugins(t *testing.T) {
	dir, run := t.TempDir(), build(t, "plugins")
	for name, kind := range map[string]plugin.Kind{"one": plugin.Lua, "two": plugin.Wasm} {
		if _, err := plugin.Scaffold(filepath.Join(dir, ".kcode/plugins", name), kind, lua.Runtime{}, wasm.Runtime{}); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, ".kcode/plugins/one/main.lua"), []byte(`kcode.register_tool("double", "d", function(a) return "is " .. a.n * 2 end)`), 0o600); err != nil {
		t.Fatal(err)
	}
	prints(t, run(dir, "double", `{"n":21}`), "is 42")
	prints(t, run(dir, "two_echo", `{"n":21}`), `{"n":21}`)
}

func TestCodeMode(t *testing.T) {
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: build(t, "codemode")()}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	code := `const all = await Promise.all(["a b", "c d e"].map((text: string) => tools.text.count({text})));
		return all.map(r => r.structuredContent.words)`
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "run_typescript", Arguments: map[string]string{"code": code}})
	if err != nil {
		t.Fatal(err)
	}
	if text := result.Content[0].(*sdk.TextContent).Text; !strings.Contains(text, `"value":[2,3]`) {
		t.Error(text)
	}
}

func TestPull(t *testing.T) {
	dir, run := t.TempDir(), build(t, "pull")
	p, err := project.Find(dir, t.TempDir())
	private, public, failed := registry.Keygen(filepath.Join(dir, "author"))
	_, stranger, _ := registry.Keygen(filepath.Join(dir, "stranger"))
	key, _ := os.ReadFile(private)
	ref := "oci-layout:" + filepath.Join(dir, "layout")
	if err = errors.Join(err, failed); err == nil {
		_, err = registry.New(p, nil).Publish(t.Context(), "../plugins/notify-done", ref, key)
	}
	if err != nil {
		t.Fatal(err)
	}
	installed := filepath.Join(dir, ".kcode/plugins/notify-done/main.lua")
	refused := run(ref, stranger, dir).Run()
	if _, err := os.Stat(installed); refused == nil || err == nil {
		t.Error("a bundle that another key signed was installed")
	}
	prints(t, run(ref, public, dir), "notify-done")
	if _, err := os.Stat(installed); err != nil {
		t.Error(err)
	}
}
