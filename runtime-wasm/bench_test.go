package wasm_test

import (
	"testing"

	"kcode.invalid/kcode.git/core/plugin/abi"
	wasm "kcode.invalid/kcode.git/runtime-wasm"
)

// asInAWorker compiles the guest as a worker does, without the checks of the context.
func asInAWorker(module []byte, cacheDir string) *abi.Code {
	code := codeOf(module)
	code.Confined, code.CacheDir, code.MemoryMB = true, cacheDir, 128
	return code
}

// A cached load should be at least ten times faster than the first.
func BenchmarkLoadGoGuest(b *testing.B) {
	module := goGuest(b)
	var cacheDir string
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			cacheDir = scratchDir(b)
			_ = load(b, asInAWorker(module, cacheDir), nil).Close()
		}
	})
	b.Run("cached", func(b *testing.B) {
		if cacheDir == "" {
			b.Skip("run together with first")
		}
		for b.Loop() {
			_ = load(b, asInAWorker(module, cacheDir), nil).Close()
		}
	})
}

// These leave out the pipe and dispatch. The examples module compares whole calls with Lua's.
func BenchmarkInvoke(b *testing.B) {
	text, _ := wasm.Runtime{}.Scaffold("w", "") // only an unknown language fails
	starter := load(b, asInAWorker(text.Files["main.wasm"], ""), nil)
	inGo := load(b, asInAWorker(goGuest(b), scratch), nil)
	for _, tc := range []struct {
		name, handler, arg, want string
		loaded
	}{
		{"starter", "w_echo", `{"a":1}`, `{"a":1}`, starter},
		{"go", "tool echo", `{"a":1}`, `{"a":1}`, inGo},
		{"go-new-instance", "tool fail", `{"how":"exit"}`, "error: main.wasm: exited with status 3: giving up", inGo},
	} {
		b.Run(tc.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				equal(b, tc.tool(b.Context(), tc.handler, tc.arg), tc.want)
			}
		})
	}
}
