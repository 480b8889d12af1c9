package lua_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/plugintest"
	lua "kcode.invalid/kcode.git/runtime-lua"
)

const gate = `kcode.on_tool(function(call)
	if call.tool == "bash" and call.args.command:find("git%s+reset%s+%-%-hard") then return {veto = "no"} end
end)`

func silent(context.Context, string, json.RawMessage) (json.RawMessage, error) { return nil, nil }

func BenchmarkLoad(b *testing.B) {
	b.ReportAllocs()
	code := &abi.Code{API: plugintest.API(abi.Kcode), Entry: "main.lua", Files: map[string][]byte{"main.lua": []byte(gate)}}
	for b.Loop() {
		if _, err := (lua.Runtime{}).Load(b.Context(), code, silent); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkInvoke(b *testing.B) {
	b.ReportAllocs()
	in, err := load(b, abi.Kcode, gate, silent)
	call := abi.Invocation{Handler: "0", Role: "gate", Args: []byte(`[{"tool":"bash","args":{"command":"git status --short"},"caller":"model"}]`)}
	for err == nil && b.Loop() {
		_, err = in.Invoke(b.Context(), call, silent)
	}
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkStack shows that the time for each item does not grow with the list.
func BenchmarkStack(b *testing.B) {
	in, err := load(b, abi.Kcode, `kcode.on_tool(function(n)
		local t = {}
		for i = 1, n do t[#t + 1] = i end
		while #t > 0 do t[#t] = nil end
	end)`, silent)
	if err != nil {
		b.Fatal(err)
	}
	for _, size := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				if _, err := in.Invoke(b.Context(), abi.Invocation{Handler: "0", Args: fmt.Appendf(nil, "[%d]", size)}, silent); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*size), "ns/item")
		})
	}
}

// BenchmarkGsub shows that the time for each byte does not grow with the text.
func BenchmarkGsub(b *testing.B) {
	in, err := load(b, abi.Kcode, `kcode.on_tool(function(n) return #("ab "):rep(n / 3):gsub("%a+", "<%0>") end)`, silent)
	if err != nil {
		b.Fatal(err)
	}
	for _, size := range []int{30_000, 3_000_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				if _, err := in.Invoke(b.Context(), abi.Invocation{Handler: "0", Args: fmt.Appendf(nil, "[%d]", size)}, silent); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
