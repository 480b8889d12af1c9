// Package jsonfile reads and edits JSON as people write it: with comments, trailing commas and a BOM.
// An edit leaves the rest of the file as it was.
package jsonfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/tailscale/hujson"

	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/support/textfile"
)

// MaxSize is the most bytes in a file.
const MaxSize = 1 << 20

// maxOpeners bounds the depth to which the parser can recurse.
const maxOpeners = 20_000

// ReadText is [Read] for a file that is not written back, and so can be decoded at once.
func ReadText(path string) ([]byte, error) {
	data, err := Read(path)
	if err != nil {
		return nil, err
	}
	return textfile.Decode(path, data)
}

// Read returns the content of a regular file of at most [MaxSize] bytes.
func Read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s is larger than 1 MiB", path)
	}
	return data, err
}

// File is a parsed file whose top level is an object.
type File struct {
	path  string
	value hujson.Value
	// prefix, newline and indent are the file's own habits.
	prefix, newline, indent string
}

// Parse parses the content of the file at path. A blank file is an empty object.
func Parse(path string, data []byte) (*File, error) {
	f := &File{path: path, newline: "\n", indent: "  "}
	if bytes.HasPrefix(data, []byte(textfile.BOM)) {
		f.prefix = textfile.BOM
	}
	data, err := textfile.Decode(path, data)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(data, []byte("\r\n")) {
		f.newline = "\r\n"
	}
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		data = []byte("{}" + f.newline)
	case bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxOpeners:
		return nil, fmt.Errorf("%s has more than %d objects and lists", path, maxOpeners)
	case !bytes.HasSuffix(data, []byte("\n")):
		data = slices.Concat(data, []byte(f.newline)) // The parser wants a last comment ended.
	}
	if f.value, err = hujson.Parse(data); err != nil {
		return nil, fmt.Errorf("%s: %s", path, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	root, ok := f.value.Value.(*hujson.Object)
	if !ok {
		return nil, fmt.Errorf("%s must hold a JSON object", path)
	}
	if len(root.Members) > 0 {
		before := root.Members[0].Name.BeforeExtra
		if at := bytes.LastIndexByte(before, '\n'); at >= 0 && len(bytes.TrimSpace(before[at:])) == 0 {
			f.indent = string(before[at+1:])
		}
	}
	return f, nil
}

// Members returns the members of the top-level object as standard JSON.
func (f *File) Members() (members map[string]json.RawMessage, err error) {
	clean := f.value.Clone()
	clean.Standardize()
	if err := json.Unmarshal(clean.Pack(), &members); err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	return members, nil
}

// Add appends a member to the object under the key parent, which it makes if need be. An empty
// parent is the top level.
func (f *File) Add(parent, name string, value any) error {
	object, depth := f.object(parent), 2
	if parent == "" {
		depth = 1
	} else if object == nil {
		f.Remove("", parent) // It can only be null.
		return f.Add("", parent, map[string]any{name: value})
	}
	margin := strings.Repeat(f.indent, depth)
	text, err := rawjson.MarshalIndent(value, margin, f.indent)
	if err != nil {
		return err
	}
	parsed, err := hujson.Parse([]byte(" " + strings.ReplaceAll(string(text), "\n", f.newline)))
	if err != nil {
		return err
	}
	// A comment before the closing brace stays with the member that it followed.
	before := string(bytes.TrimRight(object.AfterExtra, " \t\r\n")) + f.newline + margin
	object.Members = append(object.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: []byte(before), Value: hujson.String(name)},
		Value: parsed})
	object.AfterExtra = []byte(f.newline + strings.Repeat(f.indent, depth-1))
	return nil
}

// Remove takes a member out of the object under the key parent, and reports whether it was there.
func (f *File) Remove(parent, name string) (found bool) {
	object := f.object(parent)
	for object != nil {
		at := slices.IndexFunc(object.Members, named(name))
		if at < 0 {
			break
		}
		found = true
		// What precedes the member may be a comment on the one before, so it is kept.
		comments := bytes.TrimRight(object.Members[at].Name.BeforeExtra, " \t\r\n")
		object.Members = slices.Delete(object.Members, at, at+1)
		next := &object.AfterExtra
		if at < len(object.Members) {
			next = &object.Members[at].Name.BeforeExtra
		} else if at == 0 && len(comments)+len(bytes.TrimSpace(*next)) == 0 {
			*next = nil
		}
		if len(comments) > 0 && !bytes.HasPrefix(*next, []byte(f.newline)) {
			comments = slices.Concat(comments, []byte(f.newline))
		}
		*next = slices.Concat(comments, *next)
	}
	return found
}

func (f *File) object(key string) *hujson.Object {
	root := f.value.Value.(*hujson.Object)
	if key == "" {
		return root
	}
	for _, member := range slices.Backward(root.Members) { // The last of two wins, as in decoding.
		if named(key)(member) {
			object, _ := member.Value.Value.(*hujson.Object)
			return object
		}
	}
	return nil
}

func named(name string) func(hujson.ObjectMember) bool {
	return func(m hujson.ObjectMember) bool { return m.Name.Value.(hujson.Literal).String() == name }
}

// Bytes returns the file's text.
func (f *File) Bytes() []byte { return append([]byte(f.prefix), f.value.Pack()...) }

// Save replaces the file atomically, through a symbolic link. A new file is private to its owner.
func (f *File) Save() error {
	path := f.path
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(f.Bytes()))
}

// Decode is [json.Unmarshal] with errors in the terms of JSON, not of Go.
func Decode(data []byte, v any) error {
	err := json.Unmarshal(data, v)
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	want := "a number"
	switch wrong.Type.Kind() {
	case reflect.String:
		want = "a string"
	case reflect.Bool:
		want = "true or false"
	case reflect.Slice:
		want = "a list"
	case reflect.Map, reflect.Struct:
		want = "an object"
	}
	where := "it"
	if wrong.Field != "" {
		where = fmt.Sprintf("%q", wrong.Field)
	}
	return fmt.Errorf("%s has a JSON %s where %s belongs", where, wrong.Value, want)
}
