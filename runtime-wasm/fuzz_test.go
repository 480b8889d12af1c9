package wasm_test

import (
	"context"
	"strings"
	"testing"
	"time"

	wasm "kcode.invalid/kcode.git/runtime-wasm"
)

// Whatever pointers and bytes a guest hands over, a call ends in a value or in an error.
func FuzzImports(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x00\x04\x00\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00"))
	f.Add([]byte("\xff\xff\xff\xff\x02\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, words []byte) {
		const args = `(i32.load (local.get $name)) (i32.load offset=4 (local.get $name))
			(i32.load offset=8 (local.get $name)) (i32.load offset=12 (local.get $name))`
		p := load(t, codeOf(text{invoke: "(call $reply (call $try_call " + args + "))"}.source()), nil)
		if got := p.tool(t.Context(), string(words), "{}"); strings.Contains(got, "runtime error") || got == "" {
			t.Fatal(got)
		}
	})
}

// A damaged module is refused by name, or loads. Its sections keep their sizes, so that the damage
// reaches wazero.
func FuzzDamagedModule(f *testing.F) {
	whole := binary(f, text{invoke: echo}.source())
	f.Add(uint(40), byte(0x7f))
	f.Fuzz(func(t *testing.T, at uint, with byte) {
		module := append([]byte{}, whole...)
		module[at%uint(len(module))] = with & 0x7f // no longer numbers: wazero allocates what they claim
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		p, err := wasm.Runtime{}.Load(ctx, codeOf(module), new(fakeHost).call)
		if err == nil {
			_ = p.Close()
		} else if ctx.Err() == nil && !strings.HasPrefix(err.Error(), "main.wasm:") {
			t.Fatal(err)
		}
	})
}
