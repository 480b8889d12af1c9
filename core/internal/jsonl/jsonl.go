// Package jsonl is an append-only file of lines that has one writer and survives a crash or a full disk.
package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrLocked says that another writer has the file open.
var ErrLocked = errors.New("in use by another process")

// Scan calls visit with each line that is not blank, and its number, until visit returns false.
// The line is valid during the call only. NUL bytes around it, which a crash can leave, are removed,
// so a line of nothing else is visited as empty.
func Scan(path string, visit func(number int, line []byte) bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 64<<10), math.MaxInt)
	for number := 1; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) > 0 && !visit(number, bytes.Trim(line, "\x00")) {
			break
		}
	}
	return lines.Err()
}

// Writer appends to one file. It is not safe for concurrent use.
type Writer struct {
	path string
	lock *flock.Flock
	file io.WriteCloser
	// unwritten is what has been appended but has not reached the file.
	unwritten [][]byte
}

// NewWriter returns a writer that touches nothing until it is locked or flushed.
func NewWriter(path string) *Writer { return &Writer{path: path, lock: flock.New(path + ".lock")} }

// Lock makes w the file's only writer, or returns [ErrLocked]. The system frees the lock of a process that dies.
func (w *Writer) Lock() error {
	if err := os.MkdirAll(filepath.Dir(w.path), 0o700); err != nil {
		return err
	}
	for {
		locked, err := w.lock.TryLock()
		if err != nil {
			return err
		}
		if !locked {
			return ErrLocked
		}
		// The last writer removes the lock's file, and a lock on one that is gone keeps nobody out.
		held, err := w.lock.Stat()
		if named, _ := os.Stat(w.lock.Path()); err != nil || os.SameFile(held, named) {
			return err
		}
		if err := w.lock.Close(); err != nil {
			return err
		}
	}
}

// Append queues a line for the next [Writer.Flush]. The line becomes the writer's, so that a long one needs no copy.
func (w *Writer) Append(line []byte) { w.unwritten = append(w.unwritten, append(line, '\n')) }

// Flush hands the queued lines to the system. After an error the rest stays queued, and the next call
// goes on from the very byte at which this one stopped.
func (w *Writer) Flush() error {
	if w.file == nil {
		if err := w.open(); err != nil {
			return err
		}
	}
	for len(w.unwritten) > 0 {
		n, err := w.file.Write(w.unwritten[0])
		if err != nil {
			w.unwritten[0] = w.unwritten[0][n:]
			return err
		}
		w.unwritten = w.unwritten[1:]
	}
	w.unwritten = nil
	return nil
}

func (w *Writer) open() error {
	if err := w.Lock(); err != nil {
		return err
	}
	file, err := os.OpenFile(w.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	w.file = file
	var last [1]byte
	if size, _ := file.Seek(0, io.SeekEnd); size > 0 {
		if _, err := file.ReadAt(last[:], size-1); err != nil || last[0] != '\n' {
			w.unwritten = append([][]byte{{'\n'}}, w.unwritten...)
		}
	}
	return nil
}

// Sync waits until what was flushed would outlast a power cut.
func (w *Writer) Sync() error {
	if file, ok := w.file.(*os.File); ok {
		return file.Sync()
	}
	return nil
}

// Close frees the file for another writer. It does not flush.
func (w *Writer) Close() error {
	var err error
	if w.file != nil {
		err = w.file.Close()
	}
	if w.lock.Locked() && os.Remove(w.lock.Path()) != nil {
		defer os.Remove(w.lock.Path()) // Windows removes only a file that nobody has open
	}
	return errors.Join(err, w.lock.Close())
}

// Remove deletes the file, unless it has a writer.
func Remove(path string) error {
	w := NewWriter(path)
	if err := w.Lock(); err != nil {
		return err
	}
	return errors.Join(os.Remove(path), w.Close())
}
