package catalog

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/support/schema"
)

// Past any of these a type is "unknown", which is never wrong.
const (
	maxTypeDepth    = 16
	maxProperties   = 128
	maxAlternatives = 32
	// maxTypeNodes stops references that are each used twice from doubling a type at every level.
	maxTypeNodes = 4096
)

const unknown = "unknown"

type object = map[string]any

// layout is how a type is printed: on one line, or a member to a line with comments.
type layout struct {
	oneLine bool
	indent  string
	// level counts the objects around it.
	level int
}

// typer turns one JSON Schema into a TypeScript type.
type typer struct {
	root any
	// open holds the references that are being expanded.
	open  []string
	nodes int
	// levels is how many objects inside each other are spelt out.
	levels int
}

// tsType is a type's text. A compound one needs brackets inside another.
type tsType struct {
	text     string
	compound bool
}

func (t tsType) operand() string {
	if t.compound {
		return "(" + t.text + ")"
	}
	return t.text
}

func typeOf(raw []byte, l layout, levels int) string {
	t := typer{open: []string{"#"}, levels: levels}
	if json.Unmarshal(raw, &t.root) != nil {
		return unknown
	}
	return t.render(t.root, l, 0).text
}

func (t *typer) render(node any, l layout, depth int) tsType {
	if node == false {
		return tsType{text: "never"}
	}
	s, ok := node.(object)
	t.nodes++
	if !ok || depth >= maxTypeDepth || t.nodes > maxTypeNodes {
		return tsType{text: unknown}
	}
	if ref, ok := s["$ref"].(string); ok {
		return t.reference(ref, l, depth)
	}
	if value, ok := s["const"]; ok {
		return tsType{text: literal(value)}
	}
	if values, ok := s["enum"].([]any); ok {
		return union(values, func(value any) tsType { return tsType{text: literal(value)} })
	}
	inner := func(child any) tsType { return t.render(child, l, depth+1) }
	parts := []tsType{t.named(s, l, depth)}
	for _, keyword := range []string{"oneOf", "anyOf"} {
		if alternatives, ok := s[keyword].([]any); ok {
			parts = append(parts, union(alternatives, inner))
		}
	}
	if all, _ := s["allOf"].([]any); len(all) <= maxAlternatives {
		for _, part := range all {
			parts = append(parts, inner(part))
		}
	}
	return join(slices.DeleteFunc(parts, func(p tsType) bool { return p.text == unknown }), " & ", unknown)
}

func (t *typer) reference(ref string, l layout, depth int) tsType {
	pointer, err := url.PathUnescape(ref)
	if err != nil || !strings.HasPrefix(pointer, "#/") || slices.Contains(t.open, pointer) {
		return tsType{text: unknown}
	}
	t.open = append(t.open, pointer)
	defer func() { t.open = t.open[:len(t.open)-1] }()
	return t.render(schema.At(t.root, pointer[1:]), l, depth)
}

// named renders what "type" says, or what the other keywords imply without it.
func (t *typer) named(s object, l layout, depth int) tsType {
	names, ok := s["type"].([]any)
	switch {
	case ok:
	case s["type"] != nil:
		names = []any{s["type"]}
	case s["properties"] != nil:
		names = []any{"object"}
	default:
		return tsType{text: unknown}
	}
	if s["nullable"] == true {
		names = append(slices.Clip(names), "null")
	}
	return union(names, func(name any) tsType {
		switch name {
		case "integer", "number":
			return tsType{text: "number"}
		case "string", "boolean", "null":
			return tsType{text: name.(string)}
		case "array":
			if s["prefixItems"] != nil {
				return tsType{text: "readonly unknown[]"}
			}
			item := t.render(s["items"], l, depth+1)
			item.compound = item.compound || strings.HasPrefix(item.text, "readonly ")
			return tsType{text: "readonly " + item.operand() + "[]"}
		case "object":
			return tsType{text: t.object(s, l, depth)}
		}
		return tsType{text: unknown}
	})
}

func (t *typer) object(s object, l layout, depth int) string {
	properties, _ := s["properties"].(object)
	if len(properties) > maxProperties || l.level >= t.levels {
		return unknown
	}
	required, _ := s["required"].([]any)
	inside := layout{oneLine: l.oneLine, indent: l.indent + "  ", level: l.level + 1}
	var b strings.Builder
	member := func(note, name, typ string) {
		if l.oneLine {
			b.WriteString(" readonly " + name + ": " + typ + ";")
			return
		}
		if strings.TrimSpace(note) != "" {
			b.WriteString(comment(inside.indent, Cut(note, maxPropertyComment)))
		}
		b.WriteString(inside.indent + "readonly " + name + ": " + typ + ";\n")
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		optional := "?"
		if slices.Contains(required, any(name)) {
			optional = ""
		}
		property, _ := properties[name].(object)
		note, _ := property["description"].(string)
		member(note, key(name)+optional, t.render(properties[name], inside, depth+1).text)
	}
	switch others := s["additionalProperties"]; {
	case len(properties) == 0 && s["patternProperties"] == nil:
		member("", "[key: string]", t.render(others, inside, depth+1).text)
	case others != false || s["patternProperties"] != nil:
		member("", "[key: string]", unknown) // an index signature must cover the named members too
	}
	if l.oneLine {
		return "{" + b.String() + " }"
	}
	return "{\n" + b.String() + l.indent + "}"
}

func union(members []any, render func(any) tsType) tsType {
	if len(members) > maxAlternatives {
		return tsType{text: unknown}
	}
	var parts []tsType
	for _, member := range members {
		part := render(member)
		if part.text == unknown {
			return part
		}
		if !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return join(parts, " | ", "never")
}

func join(parts []tsType, operator, empty string) tsType {
	switch len(parts) {
	case 0:
		return tsType{text: empty}
	case 1:
		return parts[0]
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.operand()
	}
	return tsType{text: strings.Join(texts, operator), compound: true}
}

// literal writes a JSON value, which TypeScript also reads as the type of just that value.
func literal(value any) string { return string(rawjson.Of(value)) }

func key(name string) string {
	if isIdentifier(name) {
		return name
	}
	return literal(name)
}

func isIdentifier(name string) bool {
	for i, r := range name {
		letter := r == '_' || r == '$' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		if !letter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return name != ""
}
