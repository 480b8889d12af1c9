package engine

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"kcode.invalid/kcode.git/runtime-wasm/internal/wat"
)

const (
	importSection    = 2
	tableSection     = 4
	globalSection    = 6
	exportSection    = 7
	elemSection      = 9
	dataCountSection = 12
)

type section struct {
	id      byte
	content []byte
}

// readSections splits a module. It names the faults that wazero would report as "EOF", as "invalid",
// or without the name of what is wrong, and leaves all others to wazero.
func readSections(module []byte) (sections []section, err error) {
	cut := fmt.Errorf("the module is cut short after %d bytes: build or copy it again", len(module))
	rest, ok := bytes.CutPrefix(module, []byte(wat.Header))
	switch {
	case len(module) < len(wat.Header):
		return nil, cut
	case bytes.HasPrefix(module, []byte("\x00asm\x0d\x00\x01\x00")):
		return nil, errors.New("this is a component, and kcode runs core modules: build for wasm32-wasip1 or wasm32-unknown-unknown")
	case !ok:
		return nil, fmt.Errorf("this is not a Wasm module: it starts with %q", module[:len(wat.Header)])
	}
	for len(rest) > 0 {
		s := section{id: rest[0]}
		if s.content, rest, ok = cutVector(rest[1:]); !ok {
			return nil, cut
		}
		if len(s.content) == 0 { // every section starts with a count or a name
			return nil, fmt.Errorf("the module is damaged: it has an empty section before byte %d", len(module)-len(rest))
		}
		if s.id == importSection {
			if err := onlyFunctions(s.content); err != nil {
				return nil, err
			}
		}
		sections = append(sections, s)
	}
	return sections, nil
}

// onlyFunctions refuses the first import that is a table, a memory or a global.
func onlyFunctions(imports []byte) error {
	for rest := skipNumber(imports); ; rest = skipNumber(rest[1:]) {
		var from, name []byte
		from, rest, _ = cutVector(rest)
		if name, rest, _ = cutVector(rest); len(rest) == 0 {
			return nil
		}
		if rest[0] != 0 {
			return fmt.Errorf("unknown import %q %q: kcode offers functions only, so a plugin defines its own memory, tables and globals",
				from, name)
		}
	}
}

func cutVector(data []byte) (vector, rest []byte, ok bool) {
	size, n := binary.Uvarint(data)
	if n <= 0 || size > uint64(len(data)-n) {
		return nil, nil, false
	}
	return data[n:][:size], data[n:][size:], true
}

func skipNumber(data []byte) []byte {
	if _, n := binary.Uvarint(data); n > 0 {
		return data[n:]
	}
	return nil
}
