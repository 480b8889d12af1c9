package wat

import (
	"strings"
	"sync"
)

// The opcodes that the parser tells apart.
const (
	opUnreachable  = 0x00
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opElse         = 0x05
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opReturn       = 0x0f
	opCall         = 0x10
	opCallIndirect = 0x11
	opDrop         = 0x1a
	opSelect       = 0x1b
	opSelectTyped  = 0x1c
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opLocalTee     = 0x22
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opTableGet     = 0x25
	opTableSet     = 0x26
	opMemorySize   = 0x3f
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opRefNull      = 0xd0
	opRefIsNull    = 0xd1
	opRefFunc      = 0xd2
	opMemoryInit   = 0xfc08
	opDataDrop     = 0xfc09
	opMemoryCopy   = 0xfc0a
	opMemoryFill   = 0xfc0b
	opTableInit    = 0xfc0c
	opElemDrop     = 0xfc0d
	opTableCopy    = 0xfc0e
	opTableGrow    = 0xfc0f
	opTableSize    = 0xfc10
	opTableFill    = 0xfc11
)

const simdMessage = "%s is SIMD, which kcode runs from a binary module only: assemble this file with wat2wasm"

// op describes an instruction. Its signature is empty where it depends on the immediates.
type op struct {
	signature
	// code is the opcode, after its prefix byte if it has one.
	code uint16
	// width is the number of bytes that a load or a store moves.
	width uint32
}

// ops returns the instructions by name.
var ops = sync.OnceValue(func() map[string]op {
	t := opTable{byName: map[string]op{}}
	t.control()
	t.memory()
	t.arithmetic()
	t.conversions()
	return t.byName
})

// opTable numbers instructions in the order in which they are added.
type opTable struct {
	byName map[string]op
	next   uint16
}

func (t *opTable) from(code uint16) *opTable {
	t.next = code
	return t
}

func (t *opTable) add(params, results types, prefix, names string) {
	for name := range strings.FieldsSeq(names) {
		t.byName[prefix+name] = op{signature: signature{params, results}, code: t.next}
		t.next++
	}
}

func (t *opTable) control() {
	t.from(opUnreachable).add("", "", "", "unreachable nop block loop if")
	t.from(opBr).add("", "", "", "br br_if br_table return call call_indirect")
	t.from(opDrop).add("", "", "", "drop select")
	t.from(opLocalGet).add("", "", "", "local.get local.set local.tee global.get global.set table.get table.set")
	t.from(opRefNull).add("", "", "ref.", "null is_null func")
	t.from(opTableInit).add(i32+i32+i32, "", "table.", "init")
	t.add("", "", "elem.", "drop")
	t.add(i32+i32+i32, "", "table.", "copy")
	t.add("", "", "table.", "grow size fill")
}

func (t *opTable) memory() {
	access := func(params, results types, width uint32, names string) {
		for name := range strings.FieldsSeq(names) {
			t.byName[name] = op{signature{params, results}, t.next, width}
			t.next++
		}
	}
	t.from(0x28)
	access(i32, i32, 4, "i32.load")
	access(i32, i64, 8, "i64.load")
	access(i32, f32, 4, "f32.load")
	access(i32, f64, 8, "f64.load")
	access(i32, i32, 1, "i32.load8_s i32.load8_u")
	access(i32, i32, 2, "i32.load16_s i32.load16_u")
	access(i32, i64, 1, "i64.load8_s i64.load8_u")
	access(i32, i64, 2, "i64.load16_s i64.load16_u")
	access(i32, i64, 4, "i64.load32_s i64.load32_u")
	access(i32+i32, "", 4, "i32.store")
	access(i32+i64, "", 8, "i64.store")
	access(i32+f32, "", 4, "f32.store")
	access(i32+f64, "", 8, "f64.store")
	access(i32+i32, "", 1, "i32.store8")
	access(i32+i32, "", 2, "i32.store16")
	access(i32+i64, "", 1, "i64.store8")
	access(i32+i64, "", 2, "i64.store16")
	access(i32+i64, "", 4, "i64.store32")
	t.add("", i32, "memory.", "size")
	t.add(i32, i32, "memory.", "grow")
	t.from(opMemoryInit).add(i32+i32+i32, "", "memory.", "init")
	t.add("", "", "data.", "drop")
	t.add(i32+i32+i32, "", "memory.", "copy fill")
}

func (t *opTable) arithmetic() {
	numbers := valueTypes[:4]
	integers, floats := numbers[:2], numbers[2:]
	t.from(opI32Const)
	for _, v := range numbers {
		t.add("", v.code, v.name, ".const")
	}
	for _, v := range integers {
		t.add(v.code, i32, v.name, ".eqz")
		t.add(v.code+v.code, i32, v.name+".", "eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u")
	}
	for _, v := range floats {
		t.add(v.code+v.code, i32, v.name+".", "eq ne lt gt le ge")
	}
	for _, v := range integers {
		t.add(v.code, v.code, v.name+".", "clz ctz popcnt")
		t.add(v.code+v.code, v.code, v.name+".", "add sub mul div_s div_u rem_s rem_u and or xor shl shr_s shr_u rotl rotr")
	}
	for _, v := range floats {
		t.add(v.code, v.code, v.name+".", "abs neg ceil floor trunc nearest sqrt")
		t.add(v.code+v.code, v.code, v.name+".", "add sub mul div min max copysign")
	}
}

func (t *opTable) conversions() {
	t.from(0xa7).add(i64, i32, "i32.", "wrap_i64")
	t.add(f32, i32, "i32.trunc_f32_", "s u")
	t.add(f64, i32, "i32.trunc_f64_", "s u")
	t.add(i32, i64, "i64.extend_i32_", "s u")
	t.add(f32, i64, "i64.trunc_f32_", "s u")
	t.add(f64, i64, "i64.trunc_f64_", "s u")
	t.add(i32, f32, "f32.convert_i32_", "s u")
	t.add(i64, f32, "f32.convert_i64_", "s u")
	t.add(f64, f32, "f32.", "demote_f64")
	t.add(i32, f64, "f64.convert_i32_", "s u")
	t.add(i64, f64, "f64.convert_i64_", "s u")
	t.add(f32, f64, "f64.", "promote_f32")
	t.add(f32, i32, "i32.", "reinterpret_f32")
	t.add(f64, i64, "i64.", "reinterpret_f64")
	t.add(i32, f32, "f32.", "reinterpret_i32")
	t.add(i64, f64, "f64.", "reinterpret_i64")
	t.add(i32, i32, "i32.", "extend8_s extend16_s")
	t.add(i64, i64, "i64.", "extend8_s extend16_s extend32_s")
	t.from(0xfc00).add(f32, i32, "i32.trunc_sat_f32_", "s u")
	t.add(f64, i32, "i32.trunc_sat_f64_", "s u")
	t.add(f32, i64, "i64.trunc_sat_f32_", "s u")
	t.add(f64, i64, "i64.trunc_sat_f64_", "s u")
}

// lookup returns the instruction that t names.
func lookup(t token) op {
	if o, ok := ops()[t.text]; ok {
		return o
	}
	switch prefix, _, _ := strings.Cut(t.text, "."); prefix {
	case "v128", "i8x16", "i16x8", "i32x4", "i64x2", "f32x4", "f64x2":
		t.fail(simdMessage, t)
	case "get_local", "set_local", "tee_local", "get_global", "set_global":
		t.fail("%s is an old name: write %s.%s", t, prefix[4:], prefix[:3])
	case "type", "param", "result", "local", "export":
		if prefix == t.text {
			t.fail("%s is out of order: a function has export, type, param, result and local, then its code", t)
		}
	}
	if t.kind != tokAtom {
		t.fail("expected an instruction, found %s", t)
	}
	t.fail("unknown instruction %s", t)
	return op{}
}
