package snapshot

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
)

// A list's file is a sequence of records, each ended by a NUL. The first is the header. An entry has its
// fields between tabs, with the path last, and replaces any earlier entry for that path.
const (
	listHeader  = "kcode list 2\x00"
	entryFields = 11
	// beginPrefix, followed by a time, says that a command may change files from here on, and endRecord that
	// its changes have been stored.
	beginPrefix = "begin "
	endRecord   = "end"
)

// list is a snapshot's files on disk. Only differences are added, so a command costs no more than it changed.
type list struct {
	path string
	file *os.File
	// unwritten holds the differences that the next begin writes.
	unwritten []byte
}

func (l *list) note(before, after Files) {
	for path, f := range after {
		if before[path] != f {
			l.unwritten = appendEntry(l.unwritten, path, f)
		}
	}
	for path := range before {
		if _, stays := after[path]; !stays {
			l.unwritten = appendEntry(l.unwritten, path, filestate.File{})
		}
	}
}

// begin brings the file from before to after, marks it as awaiting a comparison, and returns the time.
func (l *list) begin(before, after Files) (time.Time, error) {
	if l.file == nil {
		if err := l.create(); err != nil {
			return time.Time{}, err
		}
		before, l.unwritten = nil, []byte(listHeader)
	}
	l.note(before, after)
	// The write gives the file a time. The system's clock for files lags behind the one that Go reads.
	err := l.append(append(l.unwritten, 0))
	l.unwritten = nil
	if err != nil {
		return time.Time{}, err
	}
	info, err := l.file.Stat()
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), l.append(fmt.Appendf(nil, "%s%d\x00", beginPrefix, info.ModTime().UnixNano()))
}

func (l *list) create() (err error) {
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return err
	}
	l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return err
}

func (l *list) end() error { return l.append([]byte(endRecord + "\x00")) }

// append gives the file up after an error, so that the next begin writes it anew.
func (l *list) append(records []byte) error {
	if l.file == nil {
		return nil
	}
	_, err := l.file.Write(records)
	if err != nil {
		_ = l.close() // the write's error says more
		os.Remove(l.path)
	}
	return err
}

func (l *list) close() error {
	file := l.file
	if file == nil {
		return nil
	}
	l.file = nil
	return file.Close()
}

func appendEntry(records []byte, path journal.Path, f filestate.File) []byte {
	for _, number := range [...]int64{int64(f.Mode), f.Size, f.ModTime, f.ChangeTime, int64(f.Inode), int64(f.UID), int64(f.GID)} {
		records = append(strconv.AppendInt(records, number, 10), '\t')
	}
	for _, text := range [...]string{f.Content, f.Staged, f.Head} {
		records = append(append(records, text...), '\t')
	}
	return append(append(records, path...), 0)
}

func writeList(path string, files Files) error {
	records := []byte(listHeader)
	for name, f := range files {
		if f.IsHashed() {
			records = appendEntry(records, name, f)
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(records))
}

// readList returns the files, and the time of a begin that has no end. A list that cannot be read is empty.
func readList(path string) (files Files, begun time.Time) {
	data, _ := os.ReadFile(path)
	return parseList(string(data))
}

func parseList(text string) (files Files, begun time.Time) {
	text, known := strings.CutPrefix(text, listHeader)
	if !known {
		return nil, begun
	}
	files = make(Files, strings.Count(text, "\x00"))
	for {
		record, rest, whole := strings.Cut(text, "\x00")
		text = rest
		fields := strings.SplitN(record, "\t", entryFields)
		switch {
		case !whole:
			return files, begun
		case len(fields) == entryFields:
			files.parseEntry(fields)
		case record == endRecord:
			begun = time.Time{}
		case strings.HasPrefix(record, beginPrefix):
			begun = time.Unix(0, cmp.Or(number(record[len(beginPrefix):]), 1))
		}
	}
}

func (files Files) parseEntry(fields []string) {
	path := journal.Path(fields[10])
	f := filestate.File{Size: number(fields[1]), ModTime: number(fields[2]), ChangeTime: number(fields[3])}
	f.State = filestate.State{
		Mode: fs.FileMode(number(fields[0])), Inode: uint64(number(fields[4])), UID: int(number(fields[5])), GID: int(number(fields[6])),
		Content: fields[7], Staged: fields[8], Head: fields[9],
	}
	if f.Exists() {
		files[path] = f
	} else {
		delete(files, path)
	}
}

// number takes what it cannot read for zero, which only makes a file seem touched.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
