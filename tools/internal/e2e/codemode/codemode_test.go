// Package codemode_test runs `kcode codemode` as a user would, against MCP servers and clients.
package codemode_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp"
	"kcode.invalid/kcode.git/tools/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"kcode": func() { os.Exit(cli.Main()) }, "upstream": upstream})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Values["t"] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"npm-program": npmProgram},
	})
}

// npmProgram skips a script unless a program from .ci/npm.txt is on PATH, and lets Node.js find the
// packages that were installed with it.
func npmProgram(ts *testscript.TestScript, _ bool, args []string) {
	path, err := exec.LookPath(args[0])
	if err != nil && os.Getenv("CI") == "true" {
		ts.Fatalf("%v", err)
	} else if err != nil {
		ts.Value("t").(testscript.T).Skip(err)
	}
	ts.Setenv("NODE_PATH", filepath.Dir(filepath.Dir(path)))
}

// upstream is an MCP server with a tool for each way in which one can answer.
func upstream() {
	const counted = `{"type": "object", "properties": {"count": {"type": "integer", "description": "Ends a */ comment"}},
		"required": ["count"]}`
	echo := func(_ context.Context, call tool.Call) (tool.Result, error) {
		return tool.Result{Structured: call.Args}, nil
	}
	err := mcp.ServeStdio(context.Background(), []tool.Tool{
		{Name: "echo", Schema: json.RawMessage(counted), OutputSchema: json.RawMessage(counted), Run: echo},
		{Name: "misreport", OutputSchema: json.RawMessage(counted), Run: echo},
		{Name: "old", Schema: json.RawMessage(`{"$ref": "https://example.com/other.json", "type": "object"}`), Run: echo},
		{Name: "odd.shapes", Run: echo, Schema: json.RawMessage(`{
			"$schema": "https://json-schema.org/draft/2019-09/schema", "type": "object", "additionalProperties": false,
			"$defs": {"tree": {"properties": {"kids": {"type": "array", "items": {"$ref": "#/$defs/tree"}}}}},
			"properties": {
				"tree": {"$ref": "#/$defs/tree"}, "pair": {"type": "array", "items": [{"type": "string"}, {"type": "number"}]},
				"a \"b\"": {"enum": ["x", -1.5, null, {"y": [1]}]},
				"new": {"type": "object", "additionalProperties": {"type": ["string", "null"]}},
				"both": {"allOf": [{"properties": {"a": {"const": true}}}, {"oneOf": [{"type": "object"}, {"type": "array"}]}]},
				"never": false}}`)},
		{Name: "get-env", Run: func(context.Context, tool.Call) (tool.Result, error) {
			return tool.Result{Text: "token=" + os.Getenv("TOKEN") + " other=" + os.Getenv("OTHER")}, nil
		}},
		{Name: "hang", Run: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
			err := os.WriteFile("hang-started", nil, 0o600)
			<-ctx.Done()
			return tool.Result{}, errors.Join(err, os.WriteFile("hang-cancelled", nil, 0o600))
		}},
	}, nil)
	if err != nil {
		os.Exit(1)
	}
}
