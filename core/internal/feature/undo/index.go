package undo

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/natefinch/atomic"
)

// The index is a folder's last snapshot, which spares the next process from reading every file. It is
// only a cache, and lies among the contents so that it expires as they do.

// worthAnIndex is how many files must have been read before remembering them is cheaper than reading them again.
const worthAnIndex = 100

func (t *tracker) indexFile() string {
	return filepath.Join(t.dir, "index-"+nameOf([]byte(t.root))[:12])
}

func (t *tracker) readIndex() snapshot {
	data, _ := os.ReadFile(t.indexFile())
	return decodeIndex(string(data))
}

func (t *tracker) writeIndex() {
	if os.MkdirAll(t.dir, 0o700) == nil {
		_ = atomic.WriteFile(t.indexFile(), bytes.NewReader(encodeIndex(t.last)))
	}
}

// save stores a snapshot as a content of its own, for the case that a session's turn is killed. It
// returns the name, or "" if that failed.
func (t *tracker) save(s snapshot, session string) string {
	data := append(encodeIndex(s), session...) // so that no other session discards it
	if name := nameOf(data); t.put(name, data) == nil {
		return name
	}
	return ""
}

func (t *tracker) discard(saved string) {
	if saved != "" {
		os.Remove(filepath.Join(t.dir, saved)) // else it expires
	}
}

// since returns how the files differ from a saved snapshot, if that can still be told.
func (t *tracker) since(ctx context.Context, saved string) (changes []change, known bool) {
	if saved == "" {
		return nil, false
	}
	data, err := t.get(ctx, saved)
	if err != nil {
		return nil, false
	}
	before := decodeIndex(string(data))
	now, err := t.take(ctx, before)
	return between(before, now), err == nil
}

// encodeIndex writes each file's mode, size, time, content and path, with tabs between and a NUL after.
func encodeIndex(s snapshot) (data []byte) {
	for path, f := range s {
		data = fmt.Appendf(data, "%d\t%d\t%d\t%s\t%s\x00", uint32(f.Mode), f.Size, f.Time, f.Content, path)
	}
	return data
}

// decodeIndex takes a number that it cannot read for zero, which only makes that file seem changed.
func decodeIndex(text string) snapshot {
	s := make(snapshot, strings.Count(text, "\x00"))
	for {
		line, rest, whole := strings.Cut(text, "\x00")
		fields := strings.SplitN(line, "\t", 5)
		text = rest
		if !whole || len(fields) < 5 {
			return s
		}
		number := func(i int) int64 {
			n, _ := strconv.ParseInt(fields[i], 10, 64)
			return n
		}
		s[fields[4]] = seen{Mode: fs.FileMode(number(0)), Size: number(1), Time: number(2), Content: fields[3]}
	}
}
