// Package tomlfile reads the TOML files that people write, with errors that name the line and the fix.
package tomlfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sort"
	"strings"

	"github.com/BurntSushi/toml"

	"kcode.invalid/kcode.git/core/support/textfile"
)

// MaxSize is the largest file that is read, in bytes.
const MaxSize = 1 << 20

// File is a parsed document.
type File struct {
	// Name is the path, or whatever else tells the user where the values came from.
	Name string
	Root map[string]any
	text string
}

// Read parses the file at path. A missing one gives an error that wraps [os.ErrNotExist].
func Read(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse parses data, which came from the named file.
func Parse(name string, data []byte) (*File, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB", name)
	}
	text, err := textfile.Decode(name, data)
	if err != nil {
		return nil, err
	}
	f := &File{Name: name, text: string(text)}
	_, err = toml.Decode(f.text, &f.Root)
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		message := strings.Replace(syntax.Message, `got '\x00'`, "got the end of the file", 1)
		return nil, fmt.Errorf("%s:%d: %s%s", name, syntax.Position.Line, message, advice(syntax.Message))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

func advice(message string) string {
	switch {
	case strings.HasPrefix(message, "expected value but found"):
		return `; text needs straight quotes, as in key = "text", and true and false are lower case`
	case strings.Contains(message, "escape") || strings.Contains(message, "hexadecimal digits"):
		return `; put text with backslashes in single quotes, as in 'C:\Users'`
	case strings.HasSuffix(message, "has already been defined."):
		return " Keep only one of the two; for a table, put all its keys under one heading"
	}
	return ""
}

// Where returns FILE:LINE of the value that the keys and list indexes lead to, or of the nearest
// enclosing one that exists. It parses the file several times, so it is for messages only.
func (f *File) Where(path ...any) string {
	for len(path) > 0 && !holds(f.Root, path) {
		path = path[:len(path)-1]
	}
	if f.text == "" || len(path) == 0 {
		return f.Name
	}
	// The value starts on the first line at which a beginning of the file, continued until it parses, holds it.
	lines := strings.SplitAfter(f.text, "\n")
	first := sort.Search(len(lines), func(n int) bool {
		for end := n + 1; end < len(lines); end++ {
			if end > n+1 && !MayEndValue(lines[end-1]) {
				continue
			}
			var root map[string]any
			if _, err := toml.Decode(strings.Join(lines[:end], ""), &root); err == nil {
				return holds(root, path)
			}
		}
		return true
	})
	return fmt.Sprintf("%s:%d", f.Name, first+1)
}

func holds(value any, path []any) bool {
	if len(path) == 0 {
		return true
	}
	if index, ok := path[0].(int); ok {
		items, _ := list(value)
		return index < len(items) && holds(items[index], path[1:])
	}
	table, _ := value.(map[string]any)
	for key, child := range table {
		if strings.EqualFold(key, fmt.Sprint(path[0])) && holds(child, path[1:]) {
			return true
		}
	}
	return false
}

// list evens out the two types that the parser has for lists.
func list(value any) ([]any, bool) {
	tables, ok := value.([]map[string]any)
	if !ok {
		items, ok := value.([]any)
		return items, ok
	}
	items := make([]any, len(tables))
	for i, table := range tables {
		items[i] = table
	}
	return items, true
}

// MayEndValue reports whether a line may be the last of a value that takes several. That spares a long list
// a parse for each of its lines.
func MayEndValue(line string) bool {
	return strings.ContainsAny(line, "]}") || strings.Contains(line, `"""`) || strings.Contains(line, "'''")
}
