package tomledit

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"kcode.invalid/kcode.git/core/internal/tomlfile"
)

// The parser alone decides where a statement, a key or a comment ends: each is found by trying where
// the text still parses. So this file need not follow TOML's quoting.

// statement is a header, a key with its value, or a line with neither.
type statement struct {
	// text is whole lines.
	text   string
	header bool
	// table is the header that it stands under, or that it is. key is nil unless it has a value.
	table, key []string
	// inArray says that the table is an element of an array, or lies in one.
	inArray bool
}

func (s statement) path() []string { return slices.Concat(s.table, s.key) }

func parse(text string) (root map[string]any, keys []toml.Key, err error) {
	meta, err := toml.Decode(text, &root)
	return root, meta.Keys(), err
}

// split cuts a valid document, which ends in a line break, into its statements.
func split(document string) []statement {
	var statements []statement
	var table []string
	var arrays [][]string
	start, end := 0, 0
	for line := range strings.Lines(document) {
		continues := end > start
		end += len(line)
		if continues && !tomlfile.MayEndValue(line) {
			continue
		}
		pending := document[start:end]
		_, keys, err := parse(pending)
		if err != nil {
			continue // a value of several lines
		}
		s := statement{text: pending, header: strings.HasPrefix(strings.TrimSpace(pending), "[")}
		start = end
		if s.header {
			table = keys[0]
			if strings.HasPrefix(strings.TrimSpace(s.text), "[[") {
				arrays = append(arrays, table)
			}
		} else if len(keys) > 0 {
			s.key, _ = keyOf(s.text)
		}
		s.table = table
		s.inArray = slices.ContainsFunc(arrays, func(array []string) bool { return hasPrefix(table, array) })
		statements = append(statements, s)
	}
	return statements
}

// keyOf returns the key of an assignment, and the offset just past its equals sign.
func keyOf(text string) (key []string, end int) {
	for i, c := range text {
		if c != '=' {
			continue
		}
		if _, keys, err := parse(text[:i] + "=0"); err == nil && len(keys) == 1 {
			return keys[0], i + 1
		}
	}
	return nil, 0
}

// ParseKey reads a dotted key as TOML writes it, such as models."a.b".context_window.
func ParseKey(text string) ([]string, error) {
	key, end := keyOf(text + "=")
	if end != len(text)+1 || strings.ContainsAny(text, "\r\n") {
		return nil, fmt.Errorf("%q is no key", text)
	}
	return key, nil
}

// comments returns the comment of each line of an assignment that has one, with the space before it, and
// says whether the last of them is on its last line.
func comments(text string) (found []string, endsInOne bool) {
	want, _, _ := parse(text)
	at := 0
	for line := range strings.Lines(text) {
		endsInOne = false
		body := strings.TrimRight(line, "\r\n")
		for i, c := range body {
			if c != '#' {
				continue
			}
			if got, _, err := parse(text[:at+i] + text[at+len(body):]); err == nil && reflect.DeepEqual(got, want) {
				found = append(found, body[len(strings.TrimRight(body[:i], " \t")):])
				endsInOne = true
				break
			}
		}
		at += len(line)
	}
	return found, endsInOne
}

// hasPrefix ignores letter case, as the reader of settings does.
func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.EqualFunc(path[:len(prefix)], prefix, strings.EqualFold)
}
