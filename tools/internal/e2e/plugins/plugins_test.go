// Package plugins_test runs `kcode plugins` as an author would, with the real runtimes in real workers.
package plugins_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/worker"
	lua "kcode.invalid/kcode.git/runtime-lua"
	wasm "kcode.invalid/kcode.git/runtime-wasm"
	"kcode.invalid/kcode.git/tools/internal/cli"
)

func TestMain(m *testing.M) {
	worker.Main(plugin.Worker(lua.Runtime{}, wasm.Runtime{}))
	testscript.Main(m, map[string]func(){"kcode": func() { os.Exit(cli.Main()) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
		env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
		return nil
	}})
}
