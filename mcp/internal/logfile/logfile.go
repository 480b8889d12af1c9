// Package logfile keeps a server's log within a fixed size.
package logfile

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/support/plain"
)

// MaxSize is the size at which a log is renamed to NAME.1, in place of the one before.
const MaxSize = 2 << 20

// File is a log that is opened on its first write. It is safe for concurrent use.
type File struct {
	path string

	mu   sync.Mutex
	file *os.File
	size int64
}

// New returns the log at path. With an empty path it keeps nothing.
func New(path string) *File { return &File{path: path} }

// Write never fails, since a server must not die of a full disk under its log.
func (f *File) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.size >= MaxSize {
		f.close()
		_ = os.Rename(f.path, f.path+".1")
	}
	if f.file != nil || f.path != "" && f.open() {
		n, _ := f.file.Write(p)
		f.size += int64(n)
	}
	return len(p), nil
}

func (f *File) open() bool {
	_ = os.MkdirAll(filepath.Dir(f.path), 0o700)
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return false
	}
	f.file = file
	if info, err := file.Stat(); err == nil {
		f.size = info.Size()
	}
	return true
}

// Notef adds a dated line of kcode's own.
func (f *File) Notef(format string, args ...any) {
	fmt.Fprintf(f, "[kcode %s] %s\n", time.Now().Format(time.DateTime), fmt.Sprintf(format, args...))
}

// Close releases the file. A later write opens it again.
func (f *File) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.close()
}

func (f *File) close() {
	if f.file != nil {
		_ = f.file.Close()
	}
	f.file, f.size = nil, 0
}

// Tail remembers the end of what is written to it. It is safe for concurrent use.
type Tail struct {
	mu  sync.Mutex
	end []byte
}

const tailSize = 4096

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end = append(t.end, p[max(len(p)-tailSize, 0):]...)
	t.end = t.end[max(len(t.end)-tailSize, 0):]
	return len(p), nil
}

// Telling returns the line most likely to say what went wrong: the last unindented one that speaks
// of an error, else the last. Runtimes print a stack and their version after the cause.
func (t *Tail) Telling() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var last, cause []byte
	for line := range bytes.Lines(t.end) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		last = line
		if line[0] > ' ' && bytes.Contains(bytes.ToLower(line), []byte("error")) {
			cause = line
		}
	}
	if cause == nil {
		cause = last
	}
	return plain.Clip(string(cause), 300)
}
