package wat

// parser holds a module as it is read.
type parser struct {
	lexer
	types    space[signature]
	funcs    space[function]
	tables   space[types]
	memories space[struct{}]
	globals  space[global]
	elems    space[types]
	datas    space[struct{}]

	typeIndex map[signature]uint32
	// spelled lists the signatures that are used without naming a type, in order.
	spelled []signature
	// firstDefinition is the first function, table, memory or global that is not imported.
	firstDefinition token

	sections [sectionCount]section
	// defined counts what the second reading has passed, by kind.
	defined  [kindCount]uint32
	exported map[string]bool
	// referenced lists the operands of "ref.func" in code.
	referenced []token
	// countData is set by code that names a data segment.
	countData bool
}

type function struct {
	typeUse
	typeIndex uint32
	// label is what a stack trace calls the function.
	label string
	// declared is set when the module mentions the function outside code, as "ref.func" requires.
	declared bool
}

type global struct {
	typ               types
	mutable, imported bool
}

func newParser(src string) *parser {
	p := &parser{lexer: lexer{src: src}, typeIndex: map[signature]uint32{}, exported: map[string]bool{}}
	p.types.noun, p.funcs.noun, p.tables.noun, p.memories.noun = "type", "function", "table", "memory"
	p.globals.noun, p.elems.noun, p.datas.noun = "global", "element segment", "data segment"
	return p
}

// space numbers the things of one kind.
type space[T any] struct {
	noun  string
	items []T
	names map[string]uint32
}

func (s *space[T]) add(id token, item T) uint32 {
	index := uint32(len(s.items))
	s.items = append(s.items, item)
	if id.kind == tokID {
		if _, taken := s.names[id.text]; taken {
			id.fail("the %s %s is defined twice", s.noun, id)
		}
		if s.names == nil {
			s.names = map[string]uint32{}
		}
		s.names[id.text] = index
	}
	return index
}

// find returns what a name or a number refers to.
func (s *space[T]) find(t token) (uint32, T) {
	index, ok := s.names[t.text]
	if t.kind != tokID {
		n, isNumber := parseUint(t.text, 32)
		if !isNumber {
			t.fail("expected the name or number of a %s, found %s", s.noun, t)
		}
		index, ok = uint32(n), n < uint64(len(s.items))
	}
	if !ok {
		t.fail("unknown %s %s", s.noun, t)
	}
	return index, s.items[index]
}

// first returns the item that user means when it names none.
func (s *space[T]) first(user token) T {
	if len(s.items) == 0 {
		user.fail("%s needs a %s, and the module has none", user, s.noun)
	}
	return s.items[0]
}

func (l *lexer) atIndex() bool { return l.tok.kind == tokID || l.atNumber() }

// eachField reads the text from the start, and calls read after the keyword of each field.
func (p *parser) eachField(read func(keyword token)) {
	p.rewind()
	if p.tok.kind != tokOpen {
		p.expected(`"(module"`)
	}
	start := p.tok
	wrapped := p.open("module")
	if wrapped {
		p.id()
	}
	for p.take("(") {
		read(p.next())
		p.close()
	}
	if wrapped {
		if p.tok.kind == tokEnd {
			start.fail(`this "(module" has no ")"`)
		}
		p.close()
	}
	if p.tok.kind != tokEnd {
		p.tok.fail(`unexpected %s after the module's end: is there one ")" too many?`, p.tok)
	}
}

// declare is the first reading of a field. It takes what other fields may refer to, and skips the rest.
func (p *parser) declare(keyword token) {
	switch keyword.text {
	case "type":
		id := p.id()
		p.mustOpen("func")
		p.addType(id, p.signature(map[string]uint32{}))
		p.close()
		return
	case "import":
		p.name()
		p.name()
		p.declareItem(p.openKind(), true)
		p.close()
		return
	case "func", "table", "memory", "global":
		p.declareItem(keyword, false)
	case "elem":
		p.declareElem(keyword)
	case "data":
		p.datas.add(p.id(), struct{}{})
	case "export", "start":
	default:
		keyword.fail("expected type, import, func, table, memory, global, export, start, elem or data, found %s", keyword)
	}
	p.skipRest(keyword)
}

func (p *parser) declareItem(keyword token, imported bool) {
	id := p.id()
	label := id.text
	for !imported && p.open("export") {
		name := p.name()
		if label == "" {
			label = name
		}
		p.close()
	}
	if !imported && p.open("import") {
		imported = true
		p.name()
		p.name()
		p.close()
	}
	switch {
	case imported && p.firstDefinition.text != "":
		keyword.fail("this imported %s must come before the first %s that the module defines", keyword, p.firstDefinition)
	case !imported && p.firstDefinition.text == "":
		p.firstDefinition = keyword
	}
	switch keyword.text {
	case "func":
		p.funcs.add(id, function{typeUse: p.noteUse(p.typeUse(true)), label: label})
	case "table":
		p.tables.add(id, p.declareTable())
	case "memory":
		if p.memories.add(id, struct{}{}) > 0 {
			keyword.fail("a module can have only one %s", keyword)
		}
		if p.at("data") {
			p.datas.add(token{}, struct{}{})
		}
		p.skipRest(keyword)
	case "global":
		g := p.globalType()
		g.imported = imported
		p.globals.add(id, g)
	}
}

func (p *parser) declareTable() types {
	sized := p.atNumber()
	for p.atNumber() {
		p.next()
	}
	typ := p.referenceType()
	if !sized {
		p.elems.add(token{}, typ)
	}
	return typ
}

func (p *parser) declareElem(keyword token) {
	id := p.id()
	for p.take("(") {
		p.skipRest(keyword)
		p.close()
	}
	p.take("declare")
	if p.tok.text == "externref" {
		p.elems.add(id, externref)
	} else {
		p.elems.add(id, funcref)
	}
}

func (p *parser) globalType() global {
	g := global{mutable: p.open("mut")}
	g.typ = p.valueType()
	if g.mutable {
		p.close()
	}
	return g
}

func (p *parser) noteUse(u typeUse) typeUse {
	if u.ref.text == "" {
		p.spelled = append(p.spelled, u.signature)
	}
	return u
}

// skipRest moves to the ")" that ends the current form, noting the signatures that code spells out.
func (p *parser) skipRest(keyword token) {
	for depth := 0; depth > 0 || p.tok.kind != tokClose; {
		switch t := p.next(); t.text {
		case "":
			keyword.fail(`this %s has no ")"`, keyword)
		case "(":
			if keyword.text == "func" && p.tok.text == "func" {
				keyword.fail(`this %s has no ")" before the next one`, keyword)
			}
			depth++
		case ")":
			depth--
		case "block", "loop", "if":
			p.id()
			if u := p.typeUse(false); !u.short() {
				p.noteUse(u)
			}
		case "call_indirect":
			if p.atIndex() {
				p.next()
			}
			p.noteUse(p.typeUse(false))
		}
	}
}
