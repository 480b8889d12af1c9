// Package readhash remembers what a conversation last saw of each file, so that a write loses nobody's change.
package readhash

import (
	"maps"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/tool"
)

// Table holds the hashes of one session. The zero value is empty, and it is safe for concurrent use.
type Table struct {
	mu     sync.Mutex
	hashes map[key]string
	// unsaved holds, by path, the model's hashes that are not in the session's log yet.
	unsaved map[string]string
}

// key keeps plugins apart: what one of them has read, the model has not. The model's plugin is empty.
type key struct{ plugin, path string }

// For returns the part of the table that belongs to a caller of tools.
func (t *Table) For(caller string) tool.ReadHashes {
	if strings.HasPrefix(caller, "plugin:") {
		return view{t, caller}
	}
	return view{t, ""}
}

// TakeUnsaved returns, by path, the hashes of the files that the model has seen since the last call.
func (t *Table) TakeUnsaved() map[string]string {
	t.mu.Lock()
	defer t.mu.Unlock()
	unsaved := t.unsaved
	t.unsaved = nil
	return unsaved
}

// Restore replaces what the model has seen with the sum of what [Table.TakeUnsaved] gave.
func (t *Table) Restore(hashes map[string]string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unsaved = nil
	maps.DeleteFunc(t.hashes, func(at key, _ string) bool { return at.plugin == "" })
	for path, hash := range hashes {
		t.put(key{"", path}, hash)
	}
}

func (t *Table) put(at key, hash string) {
	if t.hashes == nil {
		t.hashes = map[key]string{}
	}
	t.hashes[at] = hash
}

type view struct {
	table  *Table
	plugin string
}

func (v view) Get(path string) (string, bool) {
	v.table.mu.Lock()
	defer v.table.mu.Unlock()
	hash, ok := v.table.hashes[key{v.plugin, path}]
	return hash, ok
}

func (v view) Set(path, hash string) {
	t := v.table
	t.mu.Lock()
	defer t.mu.Unlock()
	at := key{v.plugin, path}
	if t.hashes[at] == hash {
		return
	}
	t.put(at, hash)
	if v.plugin != "" {
		return
	}
	if t.unsaved == nil {
		t.unsaved = map[string]string{}
	}
	t.unsaved[path] = hash
}
