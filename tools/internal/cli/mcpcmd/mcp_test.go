package mcpcmd_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp"
	"kcode.invalid/kcode.git/tools/internal/cli"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
)

func TestMCPCommands(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Chdir(t.TempDir())
	listener, err := mcp.Listen("0", false)
	if err != nil {
		t.Fatal(err)
	}
	hello := tool.Tool{Name: "hello", Run: func(context.Context, tool.Call) (tool.Result, error) {
		return tool.Result{Text: "Hello."}, nil
	}}
	go func() { _ = mcp.ServeHTTP(t.Context(), listener, []tool.Tool{hello}, nil) }()
	url := "http://" + listener.Addr().String() + "/mcp"

	for _, step := range []struct {
		args   string
		status int
		want   string
	}{
		{"mcp list", 0, "no MCP servers"},
		{"mcp list --json", 0, "[]\n"},
		{"mcp add web npx thing", 2, "-- COMMAND"},
		{"mcp add web npx -y thing", 2, "after `--`"},
		{"mcp add web --client-id c -- thing", 2, "--client-id is for a server with a URL"},
		{"mcp add web --transport sse -- thing", 2, "stdio, not sse"},
		{"mcp add web --callback-port 99999 " + url, 2, "1 to 65535"},
		{"mcp add web ftp://h", 2, "https://"},
		{"mcp add web " + url + " --scope team", 2, "user or project"},
		{"mcp add web " + url + " -H nonsense", 2, "NAME: VALUE"},
		{"mcp add web " + url + "?key=${KEY} -H X-Key:${KEY}", 0, "Added web"},
		{"mcp add web " + url, 2, "already has"},
		{"mcp list", 0, "web (ready): 1 tool\n"},
		{"mcp list web --json", 0, `"tools":["web.hello"]`},
		{"tools call web.hello --permission-mode bypass", 0, "Hello."},
		{"mcp reconnect web", 0, "web connects"},
		{"mcp reconnect wbe", 2, "there are: web"},
		{"mcp add unset -- ${NONE}", 0, "Added"},
		{"config check", 0, "${NONE} is not set"},
		{"mcp logout web", 0, "no login"},

		{"mcp add ours --scope project -e A=1 -- no-such-program --flag", 0, "kcode trust"},
		{"mcp reconnect ours", 2, "trust"},
		{"trust", 0, ""},
		{"mcp add more --scope project " + url, 0, ".mcp.json"},
		{"mcp reconnect more", 0, "more connects"},
		{"mcp reconnect ours", 1, "ours.log"},
		{"mcp login ours", 1, "local program"},
		{"mcp remove ours", 0, ".mcp.json"},
		{"mcp remove ours", 2, "no server named"},
		{"mcp reconnect more", 0, "more connects"},

		{"mcp serve", 0, `"id":1,"result":{}`},
		{"mcp serve --http 0.0.0.0:0", 2, "--allow-unauthenticated-remote"},
	} {
		out, err := os.CreateTemp(home, "out")
		if err != nil {
			t.Fatal(err)
		}
		env := &command.Env{Stdin: strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`), Stdout: out, Stderr: out}
		env.Environ = []string{"KEY=hush"}
		status := cli.Run(t.Context(), env, strings.Fields(step.args))
		out.Close()
		text, _ := os.ReadFile(out.Name())
		if status != step.status || !strings.Contains(string(text), step.want) || strings.Contains(string(text), "hush") {
			t.Fatalf("kcode %s: status %d, want %d and %q in:\n%s", step.args, status, step.status, step.want, text)
		}
	}
}
