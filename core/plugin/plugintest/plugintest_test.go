package plugintest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/plugintest"
	"kcode.invalid/kcode.git/core/tool"
)

// relay is a plugin whose tool, command and event handler each make one host call.
type relay struct{}

func (relay) Kind() plugin.Kind { return plugin.Lua }
func (relay) Close() error      { return nil }

func (r relay) Load(ctx context.Context, _ *abi.Code, host abi.HostFunc) (abi.Program, error) {
	for _, call := range [][2]string{
		{"register_tool", `["run", "", "run_tool [\"db.query\"]"]`},
		{"register_tool", `["get", "", "fetch [\"https://example.com/\"]"]`},
		{"register_command", `["ask", "", "ui.input [\"Name?\"]"]`},
		{"on_event", `["core.fs.change", "log [\"changed\"]"]`},
	} {
		if _, err := host(ctx, call[0], []byte(call[1])); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (relay) Invoke(ctx context.Context, call abi.Invocation, host abi.HostFunc) (json.RawMessage, error) {
	name, args, _ := strings.Cut(call.Handler, " ")
	return host(ctx, name, []byte(args))
}

func TestPlugin(t *testing.T) {
	dir := t.TempDir()
	const manifest = `name = "relay"
version = "1.0.0"
kind = "Lua"
capabilities = {hooks = true, ui = true, run-tool = true, "net.http" = ["example.com"]}`
	for name, text := range map[string]string{"plugin.toml": manifest, "main.lua": ""} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	p := plugintest.Open(t, dir, &plugin.RigOptions{Runtimes: []plugin.Runtime{relay{}}, InProcess: true})
	p.StubTool("db.query", tool.Result{Text: "3 rows"})
	p.StubFetch("https://example.com/", 404, "gone")
	p.Answer("Ada")
	p.Emit("core.fs.change", nil)
	got := fmt.Sprintln(p.Call("run", nil).Text, p.Call("get", nil).Text, p.Command("/ask").Text, p.Logs())
	if want := `3 rows {"status":404,"body":"gone","headers":{}} Ada [changed]` + "\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}
