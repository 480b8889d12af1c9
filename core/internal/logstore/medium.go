package logstore

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/internal/jsonl"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// medium is where a store's files are: on disk, or in memory.
type medium interface {
	// list returns the logs in dir, in any order, with their ID, path and time.
	list(dir string) ([]sessionlog.Info, error)
	// scan is [jsonl.Scan].
	scan(path string, visit func(number int, line []byte) bool) error
	writer(path string) writer
	// remove deletes a log that has no writer, and all that lies in the folders.
	remove(path string, folders ...string) error
}

// writer has the methods of [jsonl.Writer].
type writer interface {
	Lock() error
	Append(line []byte)
	Flush() error
	Sync() error
	Close() error
}

type disk struct{}

func (disk) list(dir string) ([]sessionlog.Info, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	infos := []sessionlog.Info{}
	for _, entry := range entries {
		id, isLog := strings.CutSuffix(entry.Name(), logExt)
		if !isLog {
			continue
		}
		if stat, err := entry.Info(); err == nil {
			infos = append(infos, sessionlog.Info{ID: id, Updated: stat.ModTime(), Path: filepath.Join(dir, entry.Name())})
		}
	}
	return infos, nil
}

func (disk) scan(path string, visit func(int, []byte) bool) error { return jsonl.Scan(path, visit) }

func (disk) writer(path string) writer { return jsonl.NewWriter(path) }

func (disk) remove(path string, folders ...string) error {
	if err := jsonl.Remove(path); err != nil {
		return err
	}
	return removeFolders(folders)
}

func removeFolders(folders []string) (err error) {
	for _, folder := range folders {
		err = errors.Join(err, os.RemoveAll(folder))
	}
	return err
}

// memory keeps logs by the paths that they would have on disk.
type memory struct {
	mu     sync.Mutex
	logs   map[string]memoryLog
	locked map[string]bool
}

type memoryLog struct {
	lines   [][]byte
	updated time.Time
}

func (m *memory) list(dir string) ([]sessionlog.Info, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	infos := []sessionlog.Info{}
	for path, log := range m.logs {
		if filepath.Dir(path) == dir {
			infos = append(infos, sessionlog.Info{ID: strings.TrimSuffix(filepath.Base(path), logExt), Updated: log.updated, Path: path})
		}
	}
	return infos, nil
}

func (m *memory) scan(path string, visit func(int, []byte) bool) error {
	m.mu.Lock()
	log, exists := m.logs[path]
	m.mu.Unlock()
	if !exists {
		return sessionlog.ErrNotFound
	}
	for i, line := range log.lines {
		if !visit(i+1, line) {
			break
		}
	}
	return nil
}

func (m *memory) writer(path string) writer { return &memoryWriter{memory: m, path: path} }

func (m *memory) remove(path string, folders ...string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.locked[path] {
		return sessionlog.ErrInUse
	}
	delete(m.logs, path)
	for _, folder := range folders {
		for other := range m.logs {
			if filepath.Dir(other) == folder {
				delete(m.logs, other)
			}
		}
	}
	return removeFolders(folders) // undo's copies of files are on disk all the same
}

type memoryWriter struct {
	memory    *memory
	path      string
	holdsLock bool
	unwritten [][]byte
}

func (w *memoryWriter) Lock() error {
	w.memory.mu.Lock()
	defer w.memory.mu.Unlock()
	if w.memory.locked[w.path] && !w.holdsLock {
		return sessionlog.ErrInUse
	}
	w.memory.locked[w.path] = true
	w.holdsLock = true
	return nil
}

func (w *memoryWriter) Append(line []byte) { w.unwritten = append(w.unwritten, bytes.Clone(line)) }

func (w *memoryWriter) Flush() error {
	if err := w.Lock(); err != nil || len(w.unwritten) == 0 {
		return err
	}
	w.memory.mu.Lock()
	defer w.memory.mu.Unlock()
	w.memory.logs[w.path] = memoryLog{lines: append(w.memory.logs[w.path].lines, w.unwritten...), updated: time.Now()}
	w.unwritten = nil
	return nil
}

func (w *memoryWriter) Sync() error { return nil }

func (w *memoryWriter) Close() error {
	w.memory.mu.Lock()
	defer w.memory.mu.Unlock()
	if w.holdsLock {
		delete(w.memory.locked, w.path)
		w.holdsLock = false
	}
	return nil
}
