// Package agent_test drives the built program as a user does, against a scripted model on loopback.
package agent_test

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/tools/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"kcode": func() { os.Exit(cli.Main()) }})
}

// serve writes a user's settings under home, for a new model server.
func serve(home string, model *scripted.Provider) (stop func(), err error) {
	server := httptest.NewServer(model.Handler())
	settings := fmt.Sprintf("default_model = \"test/m1\"\n[providers.test]\napi = \"anthropic\"\nbase_url = %q\n", server.URL)
	return server.Close, errors.Join(
		os.MkdirAll(filepath.Join(home, ".kcode"), 0o700),
		os.WriteFile(filepath.Join(home, ".kcode/config.toml"), []byte(settings), 0o600),
	)
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home, model := t.TempDir(), scripted.New()
			env.Setenv("HOME", home)
			env.Setenv("OLLAMA_HOST", "127.0.0.1:0")
			env.Values["model"] = model
			stop, err := serve(home, model)
			env.Defer(stop)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"model": modelCommand, "exits": exits},
	})
}

// modelCommand adds a step with `model say TEXT`, `model call TOOL JSON`, `model fail MESSAGE` or
// `model stall`. `model request` prints the last request.
func modelCommand(ts *testscript.TestScript, _ bool, args []string) {
	model := ts.Value("model").(*scripted.Provider)
	switch args[0] {
	case "say":
		model.Add(scripted.Say(args[1]))
	case "call":
		model.Add(scripted.Call(args[1], args[2]))
	case "fail":
		model.Add(scripted.Fail(errors.New(args[1])))
	case "stall":
		model.Add(scripted.Stall())
	default:
		requests := model.Requests()
		last := requests[len(requests)-1]
		fmt.Fprintln(ts.Stdout(), "model:", last.Model, "\n", last.System)
		for _, m := range last.Messages {
			fmt.Fprintf(ts.Stdout(), "%s: %s\n", m.Role, m.Text())
		}
	}
}

// exits runs `exits STATUS PROGRAM ARGS...`.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec(args[1], args[2:]...); !strings.HasSuffix(fmt.Sprint(err), "exit status "+args[0]) {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}
