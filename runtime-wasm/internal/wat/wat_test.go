package wat

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
)

func TestErrorsGiveThePlaceAndTheToken(t *testing.T) {
	for _, tc := range []struct{ text, want string }{
		{"(module\n  (func\n    i32.addd))", `3:5: unknown instruction "i32.addd"`},
		{"\ufeff(module\r\n  (func\r\n    i32.addd))\r\n", `3:5: unknown instruction "i32.addd"`},
		{"(module (; é ;) (func nope))", `1:23: unknown instruction "nope"`},
		{"", `1:1: expected "(module", found the end of the file`},
		{"version https://git-lfs", `1:1: expected "(module", found "version"`},
		{"\xff(m", `1:1: unexpected byte "\xff": the file is neither binary Wasm nor text saved as UTF-8`},
		{"(module (func)", `1:1: this "(module" has no ")"`},
		{"(module (func nop\n (func)))", `1:10: this "func" has no ")" before the next one`},
		{"(module (func)) (func))", `1:17: unexpected "(" after the module's end: is there one ")" too many?`},
		{"(module ; note\n)", `1:9: unexpected ";": a comment starts with ";;"`},
		{"(module (; note)", `1:9: this "(;" has no ";)"`},
		{"(module (data \"a\n\"))", `1:15: this string is not closed on its line`},
		{`(module (data "a\qb"))`, `1:17: bad escape "\q"`},
		{"(module (data \"caf\xe9\"))", `1:15: "caf\xe9" is not UTF-8`},
		{"(module (fun))", `1:10: expected type, import, func, table, memory, global, export, start, elem or data, found "fun"`},
		{"(module (func call $gone))", `1:20: unknown function "$gone"`},
		{"(module (func local.get $x))", `1:25: unknown local "$x"`},
		{"(module (func (block $a) br $a))", `1:29: unknown label "$a"`},
		{"(module (func $f) (func $f))", `1:25: the function "$f" is defined twice`},
		{"(module (func (i32.const 4294967296) drop))", `1:26: expected an integer that fits in 32 bits, found "4294967296"`},
		{"(module (func (i32.add (i32.const 1) (i64.const 2)) drop))", `1:16: "i32.add" needs [i32 i32], but the stack has [i32 i64]`},
		{"(module (func i32.const 1))", `1:26: the "func" must give [] at this ")", but the stack has [i32]`},
		{"(module (func loop))", `1:15: this "loop" has no "end"`},
		{"(module (func (if (i32.const 1) (nop))))", `1:38: expected "(then", found ")"`},
		{"(module (func nop (local i32)))", `1:20: "local" is out of order`},
		{"(module (func get_local 0))", `1:15: "get_local" is an old name: write local.get`},
		{"(module (func i8x16.splat))", `1:15: "i8x16.splat" is SIMD`},
		{"(module (func memory.size drop))", `1:15: "memory.size" needs a memory, and the module has none`},
		{`(module (memory 1) (import "a" "b" (func)))`, `1:37: this imported "func" must come before the first "memory"`},
		{"(module (global i32 (i32.const 0)) (func (global.set 0 (i32.const 1))))", `1:54: the global "0" cannot be set`},
		{"(module (func " + strings.Repeat("(block ", maxDepth+1) + strings.Repeat(")", maxDepth+3), `"block" is inside more than 20000 instructions`},
		{"(module (func (param" + strings.Repeat(" i32", maxArity+1) + ")))", `1:16: the type at "param" has more than 1000`},
		{"(module (func " + strings.Repeat("i32.const 0 ", maxOperands+1) + "))", `"i32.const" puts more than 100000 values`},
	} {
		_, err := Assemble("main.wasm", []byte(tc.text))
		if err == nil || !strings.HasPrefix(err.Error(), "main.wasm:") || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%.80q\n got %v\nwant %s", tc.text, err, tc.want)
		}
	}
}

func assemble(t interface{ Fatalf(string, ...any) }, text string) []byte {
	module, err := Assemble("m", []byte(text))
	if err != nil {
		t.Fatalf("%v in\n%.2000s", err, text)
	}
	return module
}

func TestLayoutDoesNotChangeTheModule(t *testing.T) {
	const clean = "(module ;; a comment\n(memory 1)\n(func $f (result i32)\ni32.const 1))\n"
	want := assemble(t, clean)
	for name, text := range map[string]string{
		"BOM":        "\ufeff" + clean,
		"CRLF":       strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":         strings.ReplaceAll(clean, "\n", "\r"),
		"blank":      strings.ReplaceAll(clean, "\n", "\n\n\t"),
		"annotation": strings.Replace(clean, "(memory 1)", `(memory 1) (@producers (language "C" ")"))`, 1),
	} {
		if got := assemble(t, text); !bytes.Equal(got, want) {
			t.Errorf("%s: got %x, want %x", name, got, want)
		}
	}
}

func TestATrapNamesItsFunctions(t *testing.T) {
	engine := wazero.NewRuntime(t.Context())
	defer engine.Close(t.Context())
	m, err := engine.Instantiate(t.Context(), assemble(t, `(func $inner unreachable) (func (export "outer") call $inner)`))
	if err != nil {
		t.Fatal(err)
	}
	_, err = m.ExportedFunction("outer").Call(t.Context())
	if err == nil || !strings.Contains(err.Error(), "$inner") || !strings.Contains(err.Error(), "outer") {
		t.Errorf("got %v", err)
	}
}

// Any text gives either an error with a place, or a module that an engine accepts.
func FuzzAssemble(f *testing.F) {
	f.Add(`(module (type $t (func (param i32) (result i32))) (import "a" "b" (global $g i32)) (table $tab funcref (elem $f))
		(memory (data "x\00\u{e9}")) (data $d "passive") (elem $e func $f) (global (mut f64) (f64.const -0x1.8p3)) (start $s)
		(func $s (memory.init $d (i32.const 0) (i32.const 0) (i32.const 1)) (table.init $tab $e (i32.const 0) (i32.const 0) (i32.const 0)))
		(func $f (export "f") (type $t) (local $v i64) block $out (result i32) loop $again (br_table $again 0 (local.get 0)) end unreachable end
		(if (param i32) (result i32) (i32.load8_u offset=1 align=1 (global.get $g)) (then (call_indirect (type $t) (i32.const 0))) (else))))`)
	f.Add(`(func (result funcref) (select (result funcref) (ref.func 0) (ref.null func) (i32.const 1_0))) (elem declare func 0) (@a (b)) (; c ;)`)
	f.Fuzz(func(t *testing.T, text string) {
		module, err := Assemble("m", []byte(text))
		if err != nil {
			if e, ok := errors.AsType[*Error](err); !ok || e.Line < 1 || e.Line > 1+strings.Count(text, "\n") || e.Column < 1 {
				t.Fatalf("no place in %v", err)
			}
			return
		}
		engine := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
		defer engine.Close(t.Context())
		// wazero has two rules of its own: tables are smaller, and an import's module has a name.
		if _, err := engine.CompileModule(t.Context(), module); err != nil &&
			!strings.Contains(err.Error(), "table min must be at most") && !strings.Contains(err.Error(), "empty module name") {
			t.Fatal(err)
		}
	})
}

// Ten times the text should take ten times as long, however deep its labels are.
func BenchmarkAssemble(b *testing.B) {
	for _, blocks := range []int{10_000, 100_000} {
		text := []byte("(func block $top\n" + strings.Repeat("block $b (br_if $top (i32.const 1))\n", blocks) + strings.Repeat("end\n", blocks+1) + ")")
		b.Run(fmt.Sprint(blocks), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := Assemble("m", text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
