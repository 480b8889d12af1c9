// Package tomledit changes one value in a TOML document, and leaves the rest as its author wrote it:
// comments, order, spacing and line endings.
package tomledit

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// Get returns the value at a path of a parsed document, or nil.
func Get(root map[string]any, path []string) any {
	var value any = root
	for _, name := range path {
		table, _ := value.(map[string]any)
		value = table[spelling(table, name)]
	}
	return value
}

// spelling returns a name as a table has it.
func spelling(table map[string]any, name string) string {
	if _, ok := table[name]; !ok {
		for key := range table {
			if strings.EqualFold(key, name) {
				return key
			}
		}
	}
	return name
}

// with returns a copy of a table that has a value at a path.
func with(table map[string]any, path []string, value any) map[string]any {
	changed := map[string]any{}
	maps.Copy(changed, table)
	name := spelling(table, path[0])
	if len(path) > 1 {
		inner, _ := table[name].(map[string]any)
		value = with(inner, path[1:], value)
	}
	changed[name] = value
	return changed
}

// Set returns the document with a value at a path. It fails unless the result differs in that value alone.
func Set(document string, path []string, value any) (string, error) {
	root, _, err := parse(document)
	if err != nil {
		return "", err
	}
	path = slices.Clone(path)
	for i := range path {
		table, _ := Get(root, path[:i]).(map[string]any)
		path[i] = spelling(table, path[i])
	}
	e := editor{path: path, root: with(root, path, value), newline: "\n"}
	if strings.Contains(document, "\r\n") {
		e.newline = "\r\n"
	}
	if document != "" && !strings.HasSuffix(document, "\n") {
		document += e.newline
	}
	e.statements = split(document)
	for _, edited := range e.candidates() {
		if got, _, err := parse(edited); err == nil && inline(got) == inline(e.root) {
			return edited, nil
		}
	}
	return "", errors.New("the file has that key in a form which cannot be changed safely; edit it by hand")
}

// editor is a document, and what it should come to hold.
type editor struct {
	statements []statement
	path       []string
	root       map[string]any
	newline    string
}

// candidates returns the ways to make the change, the most natural first. Which are valid depends on how
// the document defines the tables around the key.
func (e editor) candidates() []string {
	// The key itself, or an inline table that holds it.
	holds := func(s statement) bool { return s.key != nil && !s.inArray && hasPrefix(e.path, s.path()) }
	if i := slices.IndexFunc(e.statements, holds); i >= 0 {
		return []string{e.splice(i, 1, e.reassign(e.statements[i]))}
	}
	parent := e.path[:len(e.path)-1]
	var nearest []string
	for _, s := range e.statements {
		if s.header && !s.inArray && len(s.table) > len(nearest) && hasPrefix(parent, s.table) {
			nearest = s.table
		}
	}
	under := e.splice(e.endOf(nearest), 0, e.assignment(nearest))
	if len(nearest) == len(parent) {
		return []string{under}
	}
	section := "[" + toml.Key(parent).String() + "]" + e.newline + e.assignment(parent)
	if len(e.statements) > 0 {
		section = e.newline + section
	}
	dottedKeysDefineIt := slices.ContainsFunc(e.statements, func(s statement) bool {
		return s.key != nil && len(s.table) < len(parent) && hasPrefix(s.path(), parent)
	})
	if dottedKeysDefineIt {
		return []string{under}
	}
	return []string{e.splice(len(e.statements), 0, section), under}
}

// endOf returns where a new key of a table goes: after its last one, or else right at its start.
func (e editor) endOf(table []string) int {
	end := 0
	for i, s := range e.statements {
		if (s.header || s.key != nil) && !s.inArray && slices.Equal(s.table, table) {
			end = i + 1
		}
	}
	return end
}

// assignment returns the line that sets the key, under a table's header.
func (e editor) assignment(table []string) string {
	return toml.Key(e.path[len(table):]).String() + " = " + inline(Get(e.root, e.path)) + e.newline
}

// reassign gives a statement its new value. The comments inside a value of several lines move above it.
func (e editor) reassign(s statement) string {
	_, end := keyOf(s.text)
	found, endsInOne := comments(s.text)
	above, beside := "", ""
	for i, comment := range found {
		if endsInOne && i == len(found)-1 {
			beside = comment
		} else {
			above += strings.TrimSpace(comment) + e.newline
		}
	}
	return above + s.text[:end] + " " + inline(Get(e.root, s.path())) + beside + e.newline
}

// splice returns the document with text in place of n statements.
func (e editor) splice(at, n int, text string) string {
	var b strings.Builder
	for _, s := range e.statements[:at] {
		b.WriteString(s.text)
	}
	b.WriteString(text)
	for _, s := range e.statements[at+n:] {
		b.WriteString(s.text)
	}
	return b.String()
}

// inline writes a value on one line. Equal values give equal text.
func inline(value any) string {
	var parts []string
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, toml.Key{key}.String()+" = "+inline(value[key]))
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	case []map[string]any:
		for _, item := range value {
			parts = append(parts, inline(item))
		}
	case []any:
		for _, item := range value {
			parts = append(parts, inline(item))
		}
	default:
		text, err := toml.Marshal(map[string]any{"v": value})
		if err != nil {
			return fmt.Sprintf("<%v>", err) // which does not parse, so that Set fails
		}
		return strings.TrimSpace(strings.TrimPrefix(string(text), "v = "))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
