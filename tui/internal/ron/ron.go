// Package ron reads Rusty Object Notation into a tree that remembers line numbers.
//
// JSON's objects, arrays, strings and numbers are RON's maps, lists, strings and numbers, so one parser
// reads both and reports faults in both the same way.
package ron

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// MaxDepth is how deeply values may nest.
const MaxDepth = 64

// Kind says which fields of a [Value] are set.
type Kind int

// The kinds.
const (
	Word   Kind = iota // Text: a number, a boolean or a bare name
	String             // Text
	List               // Items, of a list or a tuple
	Map                // Items with their Keys, of a struct or a map
)

// Value is one node of a document. The names of structs are dropped, and Some(x) is x.
type Value struct {
	Kind  Kind
	Line  int
	Key   string
	Text  string
	Items []Value
}

// Error is a fault at a line of a document.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Message) }

// Errorf returns an [*Error] at the value's line.
func (v Value) Errorf(format string, args ...any) error {
	return &Error{v.Line, fmt.Sprintf(format, args...)}
}

// Parse reads a document. Its error is an [*Error].
func Parse(text string) (Value, error) {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	p := &parser{rest: text, line: 1}
	for p.skip(); strings.HasPrefix(p.rest, "#!["); p.skip() { // an attribute, such as #![enable(implicit_some)]
		p.advance(max(strings.IndexByte(p.rest, ']')+1, 1))
	}
	v := p.value(0)
	p.skip()
	if p.rest != "" {
		p.expected("the end of the file")
	}
	if p.err != nil {
		return Value{}, p.err
	}
	return v, nil
}

// parser keeps its first fault and then sees no more input, which ends every loop.
type parser struct {
	rest string
	line int
	err  *Error
}

func (p *parser) fail(line int, format string, args ...any) {
	if p.err == nil {
		p.err = &Error{line, fmt.Sprintf(format, args...)}
	}
	p.rest = ""
}

func (p *parser) expected(what string) {
	found := "the end of the file"
	if words := strings.Fields(p.rest[:min(len(p.rest), 24)]); len(words) > 0 {
		found = "`" + words[0] + "`"
	}
	p.fail(p.line, "expected %s, found %s", what, found)
}

func (p *parser) advance(n int) string {
	taken := p.rest[:n]
	p.rest, p.line = p.rest[n:], p.line+strings.Count(taken, "\n")
	return taken
}

// skip passes over white space and comments.
func (p *parser) skip() {
	for {
		p.advance(len(p.rest) - len(strings.TrimLeft(p.rest, " \t\r\n")))
		switch {
		case strings.HasPrefix(p.rest, "//"):
			comment, _, _ := strings.Cut(p.rest, "\n")
			p.advance(len(comment))
		case strings.HasPrefix(p.rest, "/*"):
			p.blockComment()
		default:
			return
		}
	}
}

func (p *parser) blockComment() {
	for i, depth := 0, 0; i+1 < len(p.rest); i++ {
		switch p.rest[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			depth, i = depth-1, i+1
			if depth == 0 {
				p.advance(i + 1)
				return
			}
		}
	}
	p.fail(p.line, "this comment is never closed; add */")
}

func (p *parser) take(token string) bool {
	p.skip()
	rest, ok := strings.CutPrefix(p.rest, token)
	p.rest = rest
	return ok
}

func (p *parser) value(depth int) Value {
	p.skip()
	v := Value{Line: p.line}
	switch {
	case depth > MaxDepth:
		p.fail(p.line, "values nest more than %d deep", MaxDepth)
	case p.take("("):
		p.items(&v, ")", depth)
	case p.take("["):
		p.items(&v, "]", depth)
	case p.take("{"):
		p.items(&v, "}", depth)
	case strings.HasPrefix(p.rest, `"`), strings.HasPrefix(p.rest, "'"):
		v.Kind, v.Text = String, p.quoted()
	case strings.HasPrefix(p.rest, "r") && strings.HasPrefix(strings.TrimLeft(p.rest[1:], "#"), `"`):
		v.Kind, v.Text = String, p.raw()
	default:
		const wordBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-"
		v.Text = p.advance(len(p.rest) - len(strings.TrimLeft(p.rest, wordBytes)))
		if v.Text == "" {
			p.expected("a value")
		} else if p.take("(") {
			some := v.Text == "Some"
			v.Text = ""
			p.items(&v, ")", depth)
			if some && v.Kind == List && len(v.Items) == 1 {
				return v.Items[0]
			}
		}
	}
	return v
}

// items reads up to a closing bracket. In round brackets, the first item tells a struct from a tuple.
func (p *parser) items(v *Value, closer string, depth int) {
	v.Kind = Map
	if closer == "]" {
		v.Kind = List
	}
	for p.err == nil && !p.take(closer) {
		item := p.value(depth + 1)
		if closer == ")" && len(v.Items) == 0 {
			p.skip()
			if !strings.HasPrefix(p.rest, ":") {
				v.Kind = List
			}
		}
		if v.Kind == Map {
			if !p.take(":") {
				p.expected("`:`")
			}
			key := item.Text
			item = p.value(depth + 1)
			item.Key = key
		}
		v.Items = append(v.Items, item)
		if !p.take(",") && !strings.HasPrefix(p.rest, closer) {
			p.expected(fmt.Sprintf("`,` or the `%s` that closes line %d", closer, v.Line))
		}
	}
}

// escapes matches one escape of RON or JSON, or a run of JSON's, since a pair may make one character.
var escapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\\u\{[[:xdigit:]]{1,6}\}|(\\u[[:xdigit:]]{4})+|\\x[[:xdigit:]]{2}|\\.`)
})

func (p *parser) quoted() string {
	line := p.line
	for i := 1; i < len(p.rest) && p.rest[i] != '\n'; i++ {
		switch p.rest[i] {
		case '\\':
			i++
		case p.rest[0]:
			body := p.advance(i + 1)[1:i]
			if !strings.Contains(body, `\`) {
				return body
			}
			return escapes().ReplaceAllStringFunc(body, func(escape string) string { return p.unescape(escape, line) })
		}
	}
	p.fail(line, "this string is not closed on its line; add the missing quote")
	return ""
}

func (p *parser) unescape(escape string, line int) (text string) {
	switch {
	case escape == `\'`:
		return "'"
	case escape == `\0`:
		return "\x00"
	case len(escape) > 2 && (escape[1] == 'x' || escape[2] == '{'):
		n, _ := strconv.ParseUint(strings.Trim(escape[2:], "{}"), 16, 32) // the pattern admits only digits
		return string(rune(n))
	case json.Unmarshal([]byte(`"`+escape+`"`), &text) != nil:
		p.fail(line, "unknown escape `%s`; write a backslash as `\\\\`", escape)
	}
	return text
}

func (p *parser) raw() string {
	open := strings.IndexByte(p.rest, '"') + 1
	closer := `"` + p.rest[1:open-1]
	body, _, closed := strings.Cut(p.rest[open:], closer)
	if !closed {
		p.fail(p.line, "this string is never closed; add %s", closer)
		return ""
	}
	p.advance(open + len(body) + len(closer))
	return body
}
