package wat

import "strings"

// types is a list of value types, one byte each, as the binary format spells them.
type types string

const (
	i32       types = "\x7f"
	i64       types = "\x7e"
	f32       types = "\x7d"
	f64       types = "\x7c"
	funcref   types = "\x70"
	externref types = "\x6f"
	// unknown is an operand in unreachable code, which fits any type.
	unknown types = "\x00"
)

var valueTypes = [...]struct {
	name string
	code types
}{{"i32", i32}, {"i64", i64}, {"f32", f32}, {"f64", f64}, {"funcref", funcref}, {"externref", externref}, {"any", unknown}}

func (t types) String() string {
	names := make([]string, len(t))
	for i := range names {
		for _, v := range valueTypes {
			if v.code == t[i:i+1] {
				names[i] = v.name
			}
		}
	}
	return "[" + strings.Join(names, " ") + "]"
}

func (t types) isReference() bool { return t == funcref || t == externref }

type signature struct{ params, results types }

// typeUse is a signature as written: by reference, spelled out, or both.
type typeUse struct {
	signature
	// ref is what follows "(type". It has no text when there is none.
	ref token
	// names holds the position of each named parameter.
	names map[string]uint32
}

func (l *lexer) valueType() types {
	for _, v := range valueTypes {
		if v.code != unknown && l.take(v.name) {
			return v.code
		}
	}
	if l.tok.text == "v128" {
		l.tok.fail(simdMessage, l.tok)
	}
	l.expected("a type (i32, i64, f32, f64, funcref or externref)")
	return ""
}

func (l *lexer) referenceType() types {
	if l.tok.text != "funcref" && l.tok.text != "externref" {
		l.expected(`"funcref" or "externref"`)
	}
	return l.valueType()
}

// typeList reads any number of "(keyword type...)". Given names, it also reads "(keyword $name type)",
// and numbers the names from first.
func (l *lexer) typeList(keyword string, names map[string]uint32, first int) types {
	var list []byte
	for l.open(keyword) {
		if l.tok.kind == tokID && names != nil {
			id := l.next()
			if _, taken := names[id.text]; taken {
				id.fail("the local %s is defined twice", id)
			}
			names[id.text] = uint32(first + len(list))
			list = append(list, l.valueType()...)
		} else {
			for l.tok.kind != tokClose {
				list = append(list, l.valueType()...)
			}
		}
		l.close()
	}
	return types(list)
}

func (l *lexer) signature(names map[string]uint32) signature {
	start := l.ahead
	s := signature{l.typeList("param", names, 0), l.typeList("result", nil, 0)}
	if len(s.params) > maxArity || len(s.results) > maxArity {
		start.fail("the type at %s has more than %d parameters or results", start, maxArity)
	}
	return s
}

// typeUse reads a signature. Only a function's may name its parameters.
func (l *lexer) typeUse(named bool) typeUse {
	var u typeUse
	if l.open("type") {
		if !l.atIndex() {
			l.expected("a type's name or number")
		}
		u.ref = l.next()
		l.close()
	}
	if named {
		u.names = map[string]uint32{}
	}
	u.signature = l.signature(u.names)
	return u
}

// short reports whether a block can state the signature in one byte, with no entry among the types.
func (s signature) short() bool { return s.params == "" && len(s.results) <= 1 }

// addType appends a type. The first of equal types is the one that spelled-out uses refer to.
func (p *parser) addType(id token, s signature) {
	index := p.types.add(id, s)
	if _, seen := p.typeIndex[s]; !seen {
		p.typeIndex[s] = index
	}
}

// resolveTypes adds the types that were only spelled out, after those that were declared, and then
// gives each function its signature.
func (p *parser) resolveTypes() {
	for _, s := range p.spelled {
		if _, seen := p.typeIndex[s]; !seen {
			p.addType(token{}, s)
		}
	}
	for i := range p.funcs.items {
		f := &p.funcs.items[i]
		f.typeIndex, f.signature = p.resolve(f.typeUse)
	}
}

func (p *parser) resolve(u typeUse) (uint32, signature) {
	if u.ref.text == "" {
		return p.typeIndex[u.signature], u.signature
	}
	index, s := p.types.find(u.ref)
	if u.signature != (signature{}) && u.signature != s {
		u.ref.fail("the type %s is %s -> %s, but %s -> %s follows it", u.ref, s.params, s.results, u.params, u.results)
	}
	return index, s
}
