// Package spill keeps long output within bounds: its start and its end stay in memory, and the whole
// of it goes to a file.
package spill

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	// MaxFile is the most that is saved of one output, in bytes.
	MaxFile   = 64 << 20
	maxFolder = 8 * MaxFile
	keepFor   = 7 * 24 * time.Hour
	pattern   = "output-*.txt"
	// noteRoom is what the note on the omitted part may take, besides the folder's name.
	noteRoom = 300
)

// Dir returns the folder for the saved outputs of a project.
func Dir(p *project.Project) string { return filepath.Join(p.StateDir(), "output") }

// Bound returns text if it fits in [tool.MaxText]. Otherwise it saves it in dir, and returns its
// start and its end around a note that names the file.
func Bound(dir, text string) string { return BoundTo(dir, text, tool.MaxText) }

// BoundTo is [Bound] with another limit.
func BoundTo(dir, text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	b := Buffer{Dir: dir, Limit: limit}
	_, _ = b.Write([]byte(text))
	return b.Finish()
}

// Save writes text to a new file in dir, which is pruned like any saved output, and returns its path.
func Save(dir, text string) (string, error) {
	b := Buffer{Dir: dir}
	b.create()
	if b.err != nil {
		return "", b.err
	}
	if b.file == nil {
		return "", errors.New("there is no folder for output")
	}
	_, err := b.file.WriteString(text)
	return b.file.Name(), errors.Join(err, b.file.Close())
}

// Buffer collects output in constant memory. It is not safe for concurrent use.
type Buffer struct {
	// Dir is where output past Limit is saved; it is made on demand. Empty: nothing is saved.
	Dir string
	// Limit is the most bytes that Finish returns. It should be a few thousand at least.
	Limit int
	// MostlyEnd gives the start only a quarter of that, in place of two fifths.
	MostlyEnd bool

	// head is the first Limit bytes. tail is a ring of the last ones, once there are more.
	head, tail []byte
	total      int64
	file       *os.File
	saved      int64
	err        error
}

// Write adds output. It never fails: a file that cannot be written is reported by Finish.
func (b *Buffer) Write(p []byte) (int, error) {
	if b.total+int64(len(p)) <= int64(b.Limit) {
		b.head = append(b.head, p...)
		b.total += int64(len(p))
		return len(p), nil
	}
	if b.tail == nil {
		b.tail, b.total = make([]byte, b.Limit), 0
		b.create()
		b.add(b.head)
		b.head = append(b.head, p[:b.Limit-len(b.head)]...)
	}
	b.add(p)
	return len(p), nil
}

func (b *Buffer) add(p []byte) {
	if b.file != nil && b.err == nil && b.saved < MaxFile {
		var n int
		n, b.err = b.file.Write(p[:min(int64(len(p)), MaxFile-b.saved)])
		b.saved += int64(n)
	}
	b.total += int64(len(p))
	p = p[max(0, len(p)-b.Limit):]
	at := (b.total - int64(len(p))) % int64(b.Limit)
	copy(b.tail, p[copy(b.tail[at:], p):])
}

func (b *Buffer) create() {
	if b.Dir == "" {
		return
	}
	if b.err = os.MkdirAll(b.Dir, 0o700); b.err == nil {
		Prune(b.Dir)
		b.file, b.err = os.CreateTemp(b.Dir, pattern)
	}
}

// Prune removes the outputs that are old, and then the oldest of those that do not fit. One that
// cannot be removed costs only space.
func Prune(dir string) {
	entries, _ := os.ReadDir(dir)
	var saved []fs.FileInfo
	for _, entry := range entries {
		ours, _ := filepath.Match(pattern, entry.Name())
		if info, err := entry.Info(); ours && err == nil {
			saved = append(saved, info)
		}
	}
	slices.SortFunc(saved, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, info := range saved {
		total += info.Size()
		if total > maxFolder || time.Since(info.ModTime()) > keepFor {
			_ = os.Remove(filepath.Join(dir, info.Name()))
		}
	}
}

// Finish closes the file, empties the buffer and returns the output, shortened if it is past Limit.
func (b *Buffer) Finish() string {
	defer func() { *b = Buffer{Dir: b.Dir, Limit: b.Limit, MostlyEnd: b.MostlyEnd} }()
	if b.tail == nil {
		return string(b.head)
	}
	room := max(b.Limit-noteRoom-len(b.Dir), 0)
	at := b.total % int64(b.Limit)
	last := append(bytes.Clone(b.tail[at:]), b.tail[:at]...)
	// The end gets more room: that is where a build says how it went.
	startRoom := room * 2 / 5
	if b.MostlyEnd {
		startRoom = room / 4
	}
	start, end := tidyStart(b.head[:startRoom]), tidyEnd(last[len(last)-(room-startRoom):])
	omitted := b.total - int64(len(start)+len(end))
	return fmt.Sprintf("%s\n[%d of %d bytes left out%s]\n%s", strings.TrimSuffix(start, "\n"), omitted, b.total, b.whereabouts(), end)
}

func (b *Buffer) whereabouts() string {
	if b.file != nil {
		if err := b.file.Close(); b.err == nil {
			b.err = err
		}
	}
	switch {
	case b.err != nil:
		return fmt.Sprintf("; they could not be saved: %.150s", b.err)
	case b.file == nil:
		return ""
	case b.saved < b.total:
		return fmt.Sprintf("; use grep or fs_read on the first %d MB, saved in %s", MaxFile>>20, b.file.Name())
	}
	return "; use grep or fs_read on the whole, saved in " + b.file.Name()
}

// nearby is how much is given up to cut at the end of a line.
const nearby = 500

func tidyStart(p []byte) string {
	if i := bytes.LastIndexByte(p, '\n'); i >= 0 && i >= len(p)-nearby {
		return string(p[:i+1])
	}
	return string(WholeRunes(p))
}

func tidyEnd(p []byte) string {
	if i := bytes.IndexByte(p, '\n'); i >= 0 && i < nearby {
		return string(p[i+1:])
	}
	for i := 1; i < utf8.UTFMax && len(p) > 0 && !utf8.RuneStart(p[0]); i++ {
		p = p[1:]
	}
	return string(p)
}

// WholeRunes returns p without the incomplete character that it may end in.
func WholeRunes(p []byte) []byte {
	for i := len(p) - 1; i >= 0 && i > len(p)-utf8.UTFMax; i-- {
		if utf8.RuneStart(p[i]) && !utf8.FullRune(p[i:]) {
			return p[:i]
		}
	}
	return p
}
