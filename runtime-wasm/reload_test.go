package wasm_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
	wasm "kcode.invalid/kcode.git/runtime-wasm"
)

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting for " + what)
		}
	}
}

func TestSavingTheModuleReloadsIt(t *testing.T) {
	home := t.TempDir()
	entry := filepath.Join(home, ".kcode", "plugins", "w", "main.wasm")
	answering := func(n int) []byte {
		return text{invoke: fmt.Sprintf("(call $result <%d> (i32.const 0))", n)}.source()
	}
	write(t, filepath.Join(filepath.Dir(entry), "plugin.toml"), []byte(manifestHead))
	write(t, entry, answering(1))
	p, err := project.Find(t.TempDir(), home)
	if err != nil {
		t.Fatal(err)
	}
	host, err := core.Open(t.Context(), &core.Options{Project: p, Environ: []string{"KCODE_PERMISSIONS__MODE=bypass"}})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	var warned atomic.Bool
	defer host.Listen(func(e event.Event) {
		if strings.Contains(fmt.Sprint(e.Data), `main.wasm:1:15: unknown instruction "oops"`) {
			warned.Store(true)
		}
	})()
	plugin.Attach(host, &plugin.Options{Runtimes: []plugin.Runtime{wasm.Runtime{}}, Watch: true})
	answer := func() string { return host.Call(t.Context(), tool.Call{Name: "t", Args: []byte("{}")}).Text }

	equal(t, answer(), "1")
	write(t, entry, binary(t, answering(2)))
	eventually(t, "the binary module", func() bool { return answer() == "2" })
	write(t, entry, []byte("(module (func oops))"))
	eventually(t, "the warning", warned.Load)
	equal(t, answer(), "2")
}
