package wat

import (
	"encoding/binary"
	"slices"
)

// Header starts every binary module.
const Header = "\x00asm\x01\x00\x00\x00"

const (
	customSection = iota
	typeSection
	importSection
	funcSection
	tableSection
	memorySection
	globalSection
	exportSection
	startSection
	elemSection
	codeSection
	dataSection
	dataCountSection
	sectionCount
)

// section is a vector of encoded entries.
type section struct {
	count uint32
	bytes []byte
}

// add appends one entry, made of parts.
func (s *section) add(parts ...[]byte) {
	s.count++
	for _, part := range parts {
		s.bytes = append(s.bytes, part...)
	}
}

func (s *section) appendTo(out []byte, id byte) []byte {
	if s.count == 0 {
		return out
	}
	var count []byte
	if id != startSection {
		count = appendU32(nil, s.count)
	}
	out = appendU32(append(out, id), uint32(len(count)+len(s.bytes)))
	return append(append(out, count...), s.bytes...)
}

func (p *parser) encode() []byte {
	for _, ref := range p.referenced {
		if _, f := p.funcs.find(ref); !f.declared {
			ref.fail("ref.func of %s needs (elem declare func %s) in the module", ref, ref.text)
		}
	}
	for _, s := range p.types.items {
		p.sections[typeSection].add(appendVector(appendVector([]byte{0x60}, s.params), s.results))
	}
	out := []byte(Header)
	for id := byte(typeSection); id <= dataSection; id++ {
		if id == codeSection && p.countData {
			out = (&section{count: p.sections[dataSection].count}).appendTo(out, dataCountSection)
		}
		out = p.sections[id].appendTo(out, id)
	}
	return p.appendNames(out)
}

// appendNames adds the section from which a trap's stack trace takes the names of functions.
func (p *parser) appendNames(out []byte) []byte {
	var names section
	for i, f := range p.funcs.items {
		if f.label != "" {
			names.add(appendVector(appendU32(nil, uint32(i)), f.label))
		}
	}
	if names.count == 0 {
		return out
	}
	const functionNames = 1
	return appendVector(append(out, customSection), names.appendTo(appendVector(nil, "name"), functionNames))
}

// elem is an element segment. It is active when it has an offset.
type elem struct {
	table       uint32
	offset      []byte
	declarative bool
	typ         types
	items       [][]byte
}

// encode picks the shortest of the eight encodings.
func (e elem) encode() []byte {
	const inactive, explicit, expressions = 1, 2, 4
	var flags byte
	switch {
	case e.declarative:
		flags = inactive | explicit
	case e.offset == nil:
		flags = inactive
	case e.table != 0 || e.typ != funcref:
		flags = explicit
	}
	out := []byte{flags}
	if flags == explicit {
		out = appendU32(out, e.table)
	}
	out = append(out, e.offset...)
	plain := e.typ == funcref && !slices.ContainsFunc(e.items, func(item []byte) bool { return item[0] != opRefFunc })
	kind := byte(0)
	if !plain {
		out[0] |= expressions
		kind = e.typ[0]
	}
	if flags != 0 {
		out = append(out, kind)
	}
	out = appendU32(out, uint32(len(e.items)))
	for _, item := range e.items {
		if plain {
			item = item[1 : len(item)-1]
		}
		out = append(out, item...)
	}
	return out
}

func (g global) encode() []byte {
	if g.mutable {
		return []byte{g.typ[0], 1}
	}
	return []byte{g.typ[0], 0}
}

// appendLocals encodes locals as runs of one type.
func appendLocals(out []byte, locals types) []byte {
	var runs section
	for start, end := 0, 0; start < len(locals); start = end {
		for end < len(locals) && locals[end] == locals[start] {
			end++
		}
		runs.add(append(appendU32(nil, uint32(end-start)), locals[start]))
	}
	return append(appendU32(out, runs.count), runs.bytes...)
}

func appendLimits(out []byte, low, high uint32) []byte {
	return appendU32(appendU32(append(out, 1), low), high)
}

func appendVector[T ~string | []byte](out []byte, v T) []byte {
	return append(appendU32(out, uint32(len(v))), v...)
}

func appendU32(out []byte, n uint32) []byte { return binary.AppendUvarint(out, uint64(n)) }

// appendSigned appends signed LEB128, which is not the zig-zag form of binary.AppendVarint.
func appendSigned(out []byte, n int64) []byte {
	for n < -64 || n > 63 {
		out = append(out, byte(n)|0x80)
		n >>= 7
	}
	return append(out, byte(n)&0x7f)
}
