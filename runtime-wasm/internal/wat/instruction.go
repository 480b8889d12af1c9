package wat

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

// instruction has been read, and its encoding waits in [body.waiting] from start on.
type instruction struct {
	op
	name  token
	start int
	// label names a block.
	label token
	// targets are the types that the labels of a br_table take.
	targets []types
}

// instruction reads a name and its immediates, and works out the signature that they give.
func (b *body) instruction() instruction {
	name := b.next()
	in := instruction{op: lookup(name), name: name, start: len(b.waiting)}
	if in.code > 0xff {
		b.waiting = append(b.waiting, byte(in.code>>8))
	}
	b.waiting = append(b.waiting, byte(in.code))
	switch in.code {
	case opBlock, opLoop, opIf:
		b.blockType(&in)
	case opBr, opBrIf, opBrTable, opReturn:
		b.branch(&in)
	case opCall, opCallIndirect:
		b.call(&in)
	case opSelect:
		b.selectType(&in)
	case opLocalGet, opLocalSet, opLocalTee:
		b.local(&in)
	case opGlobalGet, opGlobalSet:
		b.global(&in)
	case opTableGet, opTableSet, opTableGrow, opTableSize, opTableFill:
		b.tableAccess(&in)
	case opTableInit, opTableCopy:
		b.tableTransfer(&in)
	case opElemDrop:
		index, _ := b.elems.find(b.next())
		b.put(index)
	case opMemorySize, opMemoryGrow, opMemoryInit, opMemoryCopy, opMemoryFill, opDataDrop:
		b.memoryOp(&in)
	case opI32Const, opI64Const, opF32Const, opF64Const:
		b.number(&in)
	case opRefNull, opRefFunc:
		b.reference(&in)
	default:
		if in.width > 0 {
			b.access(&in)
		}
	}
	return in
}

func (b *body) put(n uint32) { b.waiting = appendU32(b.waiting, n) }

func (b *body) blockType(in *instruction) {
	in.label = b.id()
	var index uint32
	switch index, in.signature = b.resolve(b.typeUse(false)); {
	case !in.short():
		b.waiting = appendSigned(b.waiting, int64(index))
	case in.results == "":
		b.waiting = append(b.waiting, 0x40)
	default:
		b.waiting = append(b.waiting, in.results...)
	}
}

func (b *body) branch(in *instruction) {
	switch in.code {
	case opReturn:
		in.params = b.frames[0].results
	case opBr, opBrIf:
		var depth uint32
		depth, in.params = b.target()
		b.put(depth)
		if in.code == opBrIf {
			in.signature = signature{in.params + i32, in.params}
		}
	case opBrTable:
		var depths []byte
		for more := true; more; more = b.atIndex() {
			depth, takes := b.target()
			depths, in.targets = appendU32(depths, depth), append(in.targets, takes)
		}
		b.put(uint32(len(in.targets) - 1))
		b.waiting, in.params = append(b.waiting, depths...), i32
	}
}

// target reads a label, and returns its depth and the types that a branch to it takes.
func (b *body) target() (uint32, types) {
	t := b.tok
	index := b.labels[t.text]
	if t.kind == tokID {
		b.next()
	} else {
		index = int(max(-1, int64(len(b.frames)-1)-int64(b.u32("a label"))))
	}
	if index < 0 || index == 0 && t.kind == tokID {
		t.fail("unknown label %s", t)
	}
	depth, f := uint32(len(b.frames)-1-index), b.frames[index]
	if f.opener.text == "loop" {
		return depth, f.params
	}
	return depth, f.results
}

func (b *body) call(in *instruction) {
	if in.code == opCall {
		index, f := b.funcs.find(b.next())
		b.put(index)
		in.signature = f.signature
		return
	}
	table, holds := b.table(in.name)
	if holds != funcref {
		in.name.fail("%s needs a table of funcref", in.name)
	}
	index, s := b.resolve(b.typeUse(false))
	b.put(index)
	b.put(table)
	in.signature = signature{s.params + i32, s.results}
}

func (b *body) selectType(in *instruction) {
	if !b.at("result") {
		return
	}
	t := b.typeList("result", nil, 0)
	if len(t) != 1 {
		in.name.fail("%s has one result, not %d", in.name, len(t))
	}
	in.code, in.signature = opSelectTyped, signature{t + t + i32, t}
	b.waiting = append(b.waiting[:in.start], opSelectTyped, 1, t[0])
}

func (b *body) local(in *instruction) {
	t := b.tok
	index, known := b.names[t.text]
	if t.kind == tokID {
		b.next()
	} else {
		index = b.u32("a local's name or number")
		known = uint64(index) < uint64(len(b.locals))
	}
	if !known {
		t.fail("unknown local %s", t)
	}
	b.put(index)
	if in.code != opLocalGet {
		in.params = b.locals[index : index+1]
	}
	if in.code != opLocalSet {
		in.results = b.locals[index : index+1]
	}
}

func (b *body) global(in *instruction) {
	t := b.next()
	index, g := b.globals.find(t)
	b.put(index)
	switch {
	case b.constant && (!g.imported || g.mutable):
		t.fail("a constant cannot use %s: only a global that is imported and not mutable", t)
	case in.code == opGlobalGet:
		in.results = g.typ
	case !g.mutable:
		t.fail("the global %s cannot be set: declare it with (mut ...)", t)
	default:
		in.params = g.typ
	}
}

// table reads a table's name or number, which user may leave out to mean the first.
func (b *body) table(user token) (uint32, types) {
	if b.atIndex() {
		return b.tables.find(b.next())
	}
	return 0, b.tables.first(user)
}

func (b *body) tableAccess(in *instruction) {
	index, t := b.table(in.name)
	b.put(index)
	switch in.code {
	case opTableGet:
		in.signature = signature{i32, t}
	case opTableSet:
		in.params = i32 + t
	case opTableGrow:
		in.signature = signature{t + i32, i32}
	case opTableSize:
		in.results = i32
	case opTableFill:
		in.params = i32 + t + i32
	}
}

func (b *body) tableTransfer(in *instruction) {
	var first, second uint32
	var to, from types
	switch {
	case in.code == opTableCopy:
		first, to = b.table(in.name)
		second, from = b.table(in.name)
	case b.ahead.kind == tokID || b.ahead.kind == tokAtom && isDigit(b.ahead.text[0], 10):
		second, to = b.table(in.name)
		first, from = b.elems.find(b.next())
	default:
		to = b.tables.first(in.name)
		first, from = b.elems.find(b.next())
	}
	if to != from {
		in.name.fail("%s cannot put %s in a table of %s", in.name, from, to)
	}
	b.put(first)
	b.put(second)
}

func (b *body) memoryOp(in *instruction) {
	if in.code == opMemoryInit || in.code == opDataDrop {
		index, _ := b.datas.find(b.next())
		b.put(index)
		b.countData = true
	}
	if in.code != opDataDrop {
		b.memories.first(in.name)
		b.put(0)
	}
	if in.code == opMemoryCopy {
		b.put(0)
	}
}

func (b *body) access(in *instruction) {
	b.memories.first(in.name)
	offset := b.attribute("offset=", 0)
	t := b.tok
	align := b.attribute("align=", in.width)
	if bits.OnesCount32(align) != 1 || align > in.width {
		t.fail("the alignment in %s must be a power of two, %d at most", t, in.width)
	}
	b.put(uint32(bits.TrailingZeros32(align)))
	b.put(offset)
}

func (b *body) attribute(prefix string, otherwise uint32) uint32 {
	digits, present := strings.CutPrefix(b.tok.text, prefix)
	if !present {
		return otherwise
	}
	n, ok := parseUint(digits, 32)
	if !ok {
		b.expected("an unsigned 32-bit number after " + prefix)
	}
	b.next()
	return uint32(n)
}

func (b *body) number(in *instruction) {
	switch in.code {
	case opI32Const:
		b.waiting = appendSigned(b.waiting, b.integer(32))
	case opI64Const:
		b.waiting = appendSigned(b.waiting, b.integer(64))
	case opF32Const:
		b.waiting = binary.LittleEndian.AppendUint32(b.waiting, uint32(b.float(32)))
	case opF64Const:
		b.waiting = binary.LittleEndian.AppendUint64(b.waiting, b.float(64))
	}
}

func (b *body) reference(in *instruction) {
	in.results = funcref
	if in.code == opRefFunc {
		t := b.next()
		index, _ := b.funcs.find(t)
		b.put(index)
		if b.constant {
			b.funcs.items[index].declared = true
		} else {
			b.referenced = append(b.referenced, t)
		}
		return
	}
	if b.take("extern") {
		in.results = externref
	} else if !b.take("func") {
		b.expected(`"func" or "extern"`)
	}
	b.waiting = append(b.waiting, in.results...)
}
