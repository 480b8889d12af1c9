package wat

import "slices"

// The kinds of thing that a module imports and exports, in the binary format's order.
const (
	kindFunc = iota
	kindTable
	kindMemory
	kindGlobal
	kindCount
)

const (
	pageSize = 1 << 16
	maxPages = 1 << 16
)

func kindOf(keyword token) int {
	return slices.Index([]string{"func", "table", "memory", "global"}, keyword.text)
}

// openKind moves past "(func", "(table", "(memory" or "(global", and returns the keyword.
func (l *lexer) openKind() token {
	if !l.take("(") || kindOf(l.tok) < 0 {
		l.expected(`"(func", "(table", "(memory" or "(global"`)
	}
	return l.next()
}

// define is the second reading of a field, which encodes it.
func (p *parser) define(keyword token) {
	switch keyword.text {
	case "type":
		p.skipRest(keyword)
	case "import":
		names := p.importNames()
		kind := kindOf(p.openKind())
		p.id()
		p.defineImport(names, kind)
		p.close()
	case "export":
		p.defineExport()
	case "start":
		p.defineStart(keyword)
	case "elem":
		p.defineElem(keyword)
	case "data":
		p.defineData(keyword)
	default:
		p.defineItem(keyword)
	}
}

func (p *parser) defineItem(keyword token) {
	kind := kindOf(keyword)
	index := p.defined[kind]
	p.id()
	for p.open("export") {
		p.export(p.exportName(), kind, index)
		p.close()
	}
	if p.open("import") {
		names := p.importNames()
		p.close()
		p.defineImport(names, kind)
		return
	}
	p.defined[kind]++
	switch kind {
	case kindFunc:
		p.defineFunc(keyword, index)
	case kindTable:
		p.defineTable(index)
	case kindMemory:
		p.defineMemory()
	case kindGlobal:
		g := p.globalType()
		p.sections[globalSection].add(g.encode(), p.constant(g.typ, (*body).sequence))
	}
}

func (p *parser) importNames() []byte { return appendVector(appendVector(nil, p.name()), p.name()) }

func (p *parser) defineImport(names []byte, kind int) {
	var description []byte
	switch kind {
	case kindFunc:
		p.typeUse(true)
		description = appendU32(nil, p.funcs.items[p.defined[kind]].typeIndex)
	case kindTable:
		description = p.tableType()
	case kindMemory:
		description = p.limits(maxPages)
	case kindGlobal:
		description = p.globalType().encode()
	}
	p.defined[kind]++
	p.sections[importSection].add(names, []byte{byte(kind)}, description)
}

func (p *parser) exportName() string {
	t := p.tok
	name := p.name()
	if p.exported[name] {
		t.fail("%s is exported twice", t)
	}
	p.exported[name] = true
	return name
}

func (p *parser) defineExport() {
	name := p.exportName()
	kind := kindOf(p.openKind())
	var index uint32
	switch ref := p.next(); kind {
	case kindFunc:
		index, _ = p.funcs.find(ref)
	case kindTable:
		index, _ = p.tables.find(ref)
	case kindMemory:
		index, _ = p.memories.find(ref)
	case kindGlobal:
		index, _ = p.globals.find(ref)
	}
	p.close()
	p.export(name, kind, index)
}

func (p *parser) export(name string, kind int, index uint32) {
	if kind == kindFunc {
		p.funcs.items[index].declared = true
	}
	p.sections[exportSection].add(appendU32(append(appendVector(nil, name), byte(kind)), index))
}

func (p *parser) defineStart(keyword token) {
	if p.sections[startSection].count > 0 {
		keyword.fail("a module can have only one %s", keyword)
	}
	ref := p.next()
	index, f := p.funcs.find(ref)
	if f.signature != (signature{}) {
		ref.fail("the start function %s must have no parameters and no results", ref)
	}
	p.sections[startSection].add(appendU32(nil, index))
}

func (p *parser) defineFunc(keyword token, index uint32) {
	f := &p.funcs.items[index]
	b := &body{parser: p, names: p.typeUse(true).names}
	locals := p.typeList("local", b.names, len(f.params))
	b.locals = f.params + locals
	b.out = appendLocals(nil, locals)
	b.enter(keyword, token{}, signature{results: f.results})
	b.sequence()
	b.finish()
	p.sections[funcSection].add(appendU32(nil, f.typeIndex))
	p.sections[codeSection].add(appendU32(nil, uint32(len(b.out))), b.out)
}

// constant encodes the expression of type typ that read passes over.
func (p *parser) constant(typ types, read func(*body)) []byte {
	b := &body{parser: p, constant: true}
	b.enter(p.tok, token{}, signature{results: typ})
	read(b)
	b.finish()
	return b.out
}

// wrapped encodes "(keyword instruction...)", or the one folded instruction that may stand for it.
func (p *parser) wrapped(keyword string, typ types) []byte {
	if !p.open(keyword) {
		if p.tok.kind != tokOpen {
			p.expected(`"(` + keyword + `" or an expression such as "(i32.const 0)"`)
		}
		return p.constant(typ, (*body).folded)
	}
	code := p.constant(typ, (*body).sequence)
	p.close()
	return code
}

func (p *parser) limits(most uint32) []byte {
	last := p.tok
	low := p.u32("a size")
	high, out := low, appendU32([]byte{0}, low)
	if p.atNumber() {
		last = p.tok
		high = p.u32("a size")
		out = appendLimits(nil, low, high)
	}
	if high < low {
		last.fail("the maximum %s is below the minimum, %d", last, low)
	}
	if high > most {
		last.fail("the size %s is above %d", last, most)
	}
	return out
}

func (p *parser) tableType() []byte {
	limits := p.limits(1<<32 - 1)
	return append([]byte(p.referenceType()), limits...)
}

// offsetZero is the expression "i32.const 0".
const offsetZero = "\x41\x00\x0b"

func (p *parser) defineTable(index uint32) {
	if p.atNumber() {
		p.sections[tableSection].add(p.tableType())
		return
	}
	e := elem{table: index, offset: []byte(offsetZero), typ: p.referenceType()}
	p.mustOpen("elem")
	e.items = p.elemItems(e.typ, e.typ == funcref && p.tok.kind != tokOpen)
	p.close()
	size := uint32(len(e.items))
	p.sections[tableSection].add(appendLimits([]byte(e.typ), size, size))
	p.sections[elemSection].add(e.encode())
}

func (p *parser) defineElem(keyword token) {
	var e elem
	p.id()
	var tableType types
	switch {
	case p.take("declare"):
		e.declarative = true
	case p.open("table"):
		e.table, tableType = p.tables.find(p.next())
		p.close()
	case p.atNumber():
		e.table, tableType = p.tables.find(p.next())
	case p.tok.kind == tokOpen:
		tableType = p.tables.first(keyword)
	}
	if tableType != "" {
		e.offset = p.wrapped("offset", i32)
	}
	plain := p.take("func") || tableType != "" && (p.atIndex() || p.tok.kind == tokClose)
	e.typ = funcref
	if !plain {
		e.typ = p.referenceType()
	}
	if tableType != "" && tableType != e.typ {
		keyword.fail("this %s holds %s, and its table %s", keyword, e.typ, tableType)
	}
	e.items = p.elemItems(e.typ, plain)
	p.sections[elemSection].add(e.encode())
}

// elemItems returns an expression for each item. Plain items are names or numbers of functions.
func (p *parser) elemItems(typ types, plain bool) (items [][]byte) {
	for p.tok.kind != tokClose {
		if !plain {
			items = append(items, p.wrapped("item", typ))
			continue
		}
		index, _ := p.funcs.find(p.next())
		p.funcs.items[index].declared = true
		items = append(items, append(appendU32([]byte{opRefFunc}, index), opEnd))
	}
	return items
}

func (p *parser) defineMemory() {
	if !p.open("data") {
		p.sections[memorySection].add(p.limits(maxPages))
		return
	}
	data := p.dataBytes()
	p.close()
	pages := uint32((len(data) + pageSize - 1) / pageSize)
	p.sections[memorySection].add(appendLimits(nil, pages, pages))
	p.sections[dataSection].add(appendVector([]byte("\x00"+offsetZero), data))
}

func (p *parser) defineData(keyword token) {
	p.id()
	active := true
	switch {
	case p.open("memory"):
		p.memories.find(p.next())
		p.close()
	case p.atNumber():
		p.memories.find(p.next())
	case p.tok.kind == tokOpen:
		p.memories.first(keyword)
	default:
		active = false
	}
	head := []byte{1}
	if active {
		head = append([]byte{0}, p.wrapped("offset", i32)...)
	}
	p.sections[dataSection].add(appendVector(head, p.dataBytes()))
}

func (p *parser) dataBytes() (data []byte) {
	for p.tok.kind != tokClose {
		data = p.appendString(data)
	}
	return data
}
