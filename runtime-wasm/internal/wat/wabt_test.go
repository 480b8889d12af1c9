package wat

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
	"kcode.invalid/kcode.git/runtime-wasm/internal/fixture"
)

func agreeWithWabt(t interface{ Fatalf(string, ...any) }, text []byte) {
	got, want := withoutCustom(assemble(t, string(text))), fixture.Run(t, text, "wat2wasm", "-", "--output=-")
	if !bytes.Equal(got, want) {
		t.Fatalf("%.2000s\n got %.500x\nwant %.500x", text, got, want)
	}
}

func TestRoundTripOfAGoGuest(t *testing.T) {
	fixture.Need(t, "wasm2wat")
	module := fixture.BuildGo(t, "testdata/gomodule")
	// Go pads its numbers, so the module to reproduce is wabt's own rewriting of it.
	want := fixture.Run(t, fixture.Run(t, module, "wasm2wat", "-"), "wat2wasm", "-", "--output=-")
	for _, flags := range [][]string{{"--no-debug-names"}, {"--fold-exprs", "--generate-names", "--inline-imports", "--inline-exports"}} {
		text := fixture.Run(t, module, "wasm2wat", append(flags, "-")...)
		if len(flags) > 1 { // inline exports come in another order
			agreeWithWabt(t, text)
		} else if !bytes.Equal(withoutCustom(assemble(t, string(text))), want) {
			t.Errorf("%v: the module differs from wabt's", flags)
		}
	}
}

// expression is one piece of code in both of its forms.
type expression struct{ flat, folded string }

func apply(head string, operands ...expression) expression {
	e := expression{folded: "(" + head}
	for _, o := range operands {
		e.flat, e.folded = e.flat+o.flat+"\n", e.folded+" "+o.folded
	}
	return expression{e.flat + head, e.folded + ")"}
}

func typeName(t types) string { return strings.Trim(t.String(), "[]") }

func drawNumber(t *rapid.T, typ types) string {
	switch typ {
	case i32:
		return fmt.Sprintf(rapid.SampledFrom([]string{"%d", "%#x", "%+d"}).Draw(t, "format"), rapid.Int32().Draw(t, "n"))
	case i64:
		return fmt.Sprintf(rapid.SampledFrom([]string{"%d", "%#x"}).Draw(t, "format"), rapid.Uint64().Draw(t, "n"))
	}
	if rapid.IntRange(0, 9).Draw(t, "special") == 0 {
		return rapid.SampledFrom([]string{"inf", "-inf", "nan", "-nan:0x1", "1_0.2_5e+0_1", "0x1.", "-0"}).Draw(t, "text")
	}
	f := rapid.Float64Range(-math.MaxFloat32, math.MaxFloat32).Draw(t, "f")
	return strconv.FormatFloat(f, rapid.SampledFrom([]byte("exf")).Draw(t, "format"), -1, 64)
}

// drawExpression makes code that gives one typ, from any instruction whose signature is fixed.
func drawExpression(t *rapid.T, names []string, typ types, depth int) expression {
	sub := func(typ types) expression { return drawExpression(t, names, typ, depth-1) }
	result := " (result " + typeName(typ) + ") "
	switch choice := rapid.IntRange(0, 6).Draw(t, "choice"); {
	case depth == 0:
		return apply(typeName(typ) + ".const " + drawNumber(t, typ))
	case choice == 0:
		c, a, b := sub(i32), sub(typ), sub(typ)
		return expression{c.flat + " if" + result + a.flat + " else " + b.flat + " end", "(if" + result + c.folded + " (then " + a.folded + ") (else " + b.folded + "))"}
	case choice == 1:
		inner := apply("br_if $out", sub(typ), sub(i32))
		return expression{"block $out" + result + inner.flat + " end $out", "(block $out" + result + inner.folded + ")"}
	}
	name := rapid.SampledFrom(slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return ops()[name].results != typ || ops()[name].params == ""
	})).Draw(t, "instruction")
	o := ops()[name]
	if o.width > 0 {
		name += fmt.Sprintf(" offset=%d align=1", rapid.Uint32().Draw(t, "offset"))
	}
	var operands []expression
	for i := range len(o.params) {
		operands = append(operands, sub(o.params[i:i+1]))
	}
	return apply(name, operands...)
}

func TestGeneratedCodeAgreesWithWabtInBothForms(t *testing.T) {
	fixture.Need(t, "wat2wasm")
	names := slices.Sorted(maps.Keys(ops()))
	rapid.Check(t, func(t *rapid.T) {
		typ := rapid.SampledFrom([]types{i32, i64, f32, f64}).Draw(t, "type")
		e := drawExpression(t, names, typ, 4)
		head := "(module (memory 1) (func (result " + typeName(typ) + ")\n"
		if !bytes.Equal(assemble(t, head+e.flat+"))"), assemble(t, head+e.folded+"))")) {
			t.Fatalf("the forms differ:\n%s\n%s", e.flat, e.folded)
		}
		agreeWithWabt(t, []byte(head+e.folded+"))"))
	})
}
