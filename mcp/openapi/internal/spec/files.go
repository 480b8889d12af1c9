package spec

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"kcode.invalid/kcode.git/core/support/schema"
)

const (
	// MaxBytes bounds a description, with all the files that it refers to.
	MaxBytes = 128 << 20
	maxFiles = 5000
	// maxHops bounds a chain of references that each lead to another.
	maxHops = 32
)

// files holds the files of one description, and follows references between them.
type files struct {
	read   Reader
	loaded map[string]*file
	size   int
	// broken holds the references that could not be followed, and firstBroken the cause for the first.
	broken      map[string]bool
	firstBroken error
}

type file struct {
	address *url.URL
	root    any
	err     error
}

func (fs *files) load(address *url.URL) *file {
	if f := fs.loaded[address.String()]; f != nil {
		return f
	}
	if len(fs.loaded) >= maxFiles || fs.size > MaxBytes {
		return &file{err: fmt.Errorf("the description is past the limit of %d files and %d MB", maxFiles, MaxBytes>>20)}
	}
	f := &file{address: address}
	fs.loaded[address.String()] = f
	text, err := fs.read(address)
	if err != nil {
		f.err = err
		return f
	}
	fs.size += len(text)
	f.root, f.err = decode(text)
	return f
}

// target is what a reference names.
type target struct {
	node
	// key is the same for all references to it, and name is the last word of its address.
	key, name string
}

// follow takes one step along a reference that stands in the file from.
func (fs *files) follow(from *file, ref string) (target, error) {
	name, fragment, _ := strings.Cut(ref, "#")
	in := from
	if name != "" {
		address, err := from.address.Parse(name)
		if err != nil {
			return target{}, fs.fail(ref, errors.New("it is no address"))
		}
		in = fs.load(address)
	}
	if in.err != nil {
		return target{}, fs.fail(ref, in.err)
	}
	if unescaped, err := url.PathUnescape(fragment); err == nil {
		fragment = unescaped
	}
	value := schema.At(in.root, fragment)
	if value == nil {
		return target{}, fs.fail(ref, errors.New("nothing is there"))
	}
	last := path.Base(strings.TrimSuffix(name, path.Ext(name)) + fragment)
	return target{node{value, in}, in.address.String() + "#" + fragment, schema.Unescape(last)}, nil
}

// resolve returns n itself, or what its "$ref" leads to in the end.
func (fs *files) resolve(n node) (node, error) {
	for range maxHops {
		ref := n.text("$ref")
		if ref == "" {
			return n, nil
		}
		next, err := fs.follow(n.file, ref)
		if err != nil {
			return node{}, err
		}
		n = next.node
	}
	return node{}, fs.fail(n.text("$ref"), errors.New("it leads round in a circle"))
}

func (fs *files) fail(ref string, cause error) error {
	err := fmt.Errorf("the reference %.200q cannot be followed: %w", ref, cause)
	if fs.broken == nil {
		fs.broken, fs.firstBroken = map[string]bool{}, err
	}
	fs.broken[ref] = true
	return err
}

// warnings tells of all broken references in one line.
func (fs *files) warnings() []string {
	switch len(fs.broken) {
	case 0:
		return nil
	case 1:
		return []string{fs.firstBroken.Error()}
	}
	return []string{fmt.Sprintf("%v; nor can %d more", fs.firstBroken, len(fs.broken)-1)}
}
