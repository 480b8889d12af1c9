package engine

import (
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/tetratelabs/wazero/api"
	"kcode.invalid/kcode.git/runtime-wasm/internal/wat"
)

// snapshot is all the state of a small instance once it has registered. Putting it back gives a fresh
// instance, several times faster than making one.
type snapshot struct {
	memory  []byte
	globals []api.MutableGlobal
	values  []uint64
}

func globalExport(index int) string { return "kcode:global:" + strconv.Itoa(index) }

// exposeState exports every global of a module whose only other state is its memory. It returns false,
// and the module as it is, if there are tables or segments that code could change.
func exposeState(module []byte, sections []section) ([]byte, bool) {
	const mostGlobals = 64
	var globals uint64
	for _, s := range sections {
		if s.id == globalSection {
			globals, _ = binary.Uvarint(s.content)
		}
		if s.id == tableSection || s.id == elemSection || s.id == dataCountSection || globals > mostGlobals {
			return module, false
		}
	}
	out := append(make([]byte, 0, len(module)+1024), wat.Header...)
	for _, s := range sections {
		if s.id == exportSection {
			count, _ := binary.Uvarint(s.content)
			s.content = append(binary.AppendUvarint(nil, count+globals), skipNumber(s.content)...)
			for i := range int(globals) {
				name := globalExport(i)
				s.content = append(append(append(s.content, byte(len(name))), name...), api.ExternTypeGlobal, byte(i))
			}
		}
		out = append(binary.AppendUvarint(append(out, s.id), uint64(len(s.content))), s.content...)
	}
	return out, true
}

// takeSnapshot returns nil if copying the state would be slow, or would miss some.
func (in *instance) takeSnapshot() *snapshot {
	if !in.plugin.exposed || in.plugin.system || in.plugin.convention.reusable || len(in.memory.bytes) > smallMemory {
		return nil
	}
	s := &snapshot{memory: slices.Clone(in.memory.bytes)}
	for i := 0; ; i++ {
		switch global := in.module.ExportedGlobal(globalExport(i)).(type) {
		case nil:
			return s
		case api.MutableGlobal:
			if !slices.Contains([]api.ValueType{api.ValueTypeI32, api.ValueTypeI64, api.ValueTypeF32, api.ValueTypeF64}, global.Type()) {
				return nil
			}
			s.globals, s.values = append(s.globals, global), append(s.values, global.Get())
		}
	}
}

// rewind restores the snapshot, and reports whether it could: a memory that has grown cannot shrink.
func (in *instance) rewind() bool {
	s := in.snapshot
	if s == nil || len(in.memory.bytes) != len(s.memory) {
		return false
	}
	copy(in.memory.bytes, s.memory)
	for i, global := range s.globals {
		global.Set(s.values[i])
	}
	return true
}
