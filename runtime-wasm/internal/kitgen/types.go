package kitgen

import (
	"fmt"
	"strings"
)

// Kind is a class of value that each kit has a type for.
type Kind int

// The kinds.
const (
	Any Kind = iota // any JSON: "any", "table", and a choice among types
	String
	Bytes
	Integer
	Number
	Boolean
	Handler
	List
	Map
	Record
)

// Type is a type of the host API's table.
type Type struct {
	Kind Kind
	// Optional says that the value may be left out, or nil.
	Optional bool
	// Item is the type of a list's items, or of a map's values.
	Item *Type
	// Name and Fields are a record's. The name is made from where the record stands, as in FetchOptions.
	Name   string
	Fields []Field
}

// Field is a field of a record, or a parameter of a function.
type Field struct {
	Name string
	Type
}

// parseType reads the notation of abi.Param. name is for a record, if the type is or holds one.
func parseType(text, name string) (t Type, err error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "fun(") {
		return Type{Kind: Handler}, nil
	}
	if len(split(text, '|')) > 1 {
		return Type{Kind: Any}, nil
	}
	if inner, ok := strings.CutSuffix(text, "?"); ok {
		t, err = parseType(inner, name)
		t.Optional = true
		return t, err
	}
	if inner, ok := strings.CutSuffix(text, "[]"); ok {
		item, err := parseType(inner, name)
		return Type{Kind: List, Item: &item}, err
	}
	if inner, ok := between(text, "(", ")"); ok {
		return parseType(inner, name)
	}
	if inner, ok := between(text, "table<string,", ">"); ok {
		item, err := parseType(inner, name)
		return Type{Kind: Map, Item: &item}, err
	}
	if inner, ok := between(text, "{", "}"); ok {
		return parseRecord(inner, name)
	}
	kind, known := map[string]Kind{
		"any": Any, "table": Any, "string": String, "bytes": Bytes, "integer": Integer, "number": Number, "boolean": Boolean,
	}[text]
	if !known {
		return Type{}, fmt.Errorf("the type %q has no counterpart in the kits", text)
	}
	return Type{Kind: kind}, nil
}

func parseRecord(fields, name string) (Type, error) {
	record := Type{Kind: Record, Name: name}
	for _, field := range split(fields, ',') {
		key, text, _ := strings.Cut(strings.TrimSpace(field), ":")
		key, optional := strings.CutSuffix(key, "?")
		t, err := parseType(text, name+pascal(key))
		if err != nil {
			return Type{}, err
		}
		t.Optional = t.Optional || optional
		record.Fields = append(record.Fields, Field{key, t})
	}
	return record, nil
}

func between(text, opening, closing string) (inner string, ok bool) {
	inner, opens := strings.CutPrefix(text, opening)
	inner, closes := strings.CutSuffix(inner, closing)
	return inner, opens && closes
}

// split cuts text at each separator that is inside no brackets.
func split(text string, separator rune) (parts []string) {
	depth, start := 0, 0
	for i, c := range text {
		switch {
		case strings.ContainsRune("({<", c):
			depth++
		case strings.ContainsRune(")}>", c):
			depth--
		case c == separator && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}

// records returns the records that the type is or holds, the outer ones first.
func (t Type) records() (all []Type) {
	if t.Item != nil {
		return t.Item.records()
	}
	if t.Kind == Record {
		all = append(all, t)
	}
	for _, field := range t.Fields {
		all = append(all, field.records()...)
	}
	return all
}
