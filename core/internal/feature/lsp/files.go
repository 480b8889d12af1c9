package lsp

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"kcode.invalid/kcode.git/core/internal/ignore"
	"kcode.invalid/kcode.git/core/support/textfile"
)

const (
	// maxFileSize is the largest file that is given to a server, in bytes. Larger ones are generated.
	maxFileSize = 2 << 20
	// maxKept bounds the text that a tree keeps, in bytes.
	maxKept = 64 << 20
	// maxEntries is the most files and folders that one look at a checkout goes through.
	maxEntries = 200_000
)

// change is what happened to one file.
type change struct {
	// before is nil if the file is new or its text is not known, and after if it is gone or too large.
	before, after *string
	created       bool
}

// then returns the sum of two changes.
func (c change) then(next change) change {
	c.after = next.after
	return c
}

// merge adds later changes to those of a map.
func merge(changes, later map[string]change) {
	for path, next := range later {
		if first, ok := changes[path]; ok {
			next = first.then(next)
		}
		changes[path] = next
	}
}

// readText returns a source file's text as an editor would give it to a server, or nil.
func readText(path string) *string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil
	}
	return new(string(text))
}

func sameText(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

// tree remembers a checkout's files of one language. With that it finds the changes that nobody announced:
// the user's, and those of a command outside the sandbox. It is not safe for concurrent use.
type tree struct {
	root    string
	environ []string
	belongs func(path string) bool
	// files is nil until the first look.
	files map[string]seenFile
	kept  int
}

type seenFile struct {
	size     int64
	modified time.Time
	// text is nil once maxKept is reached.
	text *string
}

// look returns what has changed since the last look, which for the first is nothing.
func (t *tree) look(ctx context.Context) map[string]change {
	changes, now := map[string]change{}, make(map[string]seenFile, len(t.files))
	began, budget := time.Now(), maxEntries
	t.walk(ctx, ignore.NewCache(t.root, t.environ), t.root, &budget, func(path string, info fs.FileInfo) {
		old, known := t.files[path]
		file := seenFile{info.Size(), info.ModTime(), old.text}
		if !known || file.size != old.size || !file.modified.Equal(old.modified) {
			file.text = t.reread(path, old.text)
			if t.files != nil && (file.text == nil || !sameText(old.text, file.text)) {
				ch := change{before: old.text, after: file.text, created: !known}
				if ch.after == nil { // there may have been no room to keep it
					ch.after = readText(path)
				}
				changes[path] = ch
			}
			// A file can change again within the tick of its time stamp, so a fresh one is read again next time.
			if file.text != nil && began.Sub(file.modified).Abs() < 2*time.Second {
				file.modified = time.Time{}
			}
		}
		now[path] = file
	})
	for path, old := range t.files {
		if _, found := now[path]; found {
			continue
		}
		if _, err := os.Lstat(path); err == nil { // the walk was cut short, or the folder has become ignored
			now[path] = old
			continue
		}
		changes[path] = change{before: old.text}
		t.reread(path, old.text)
	}
	t.files = now
	return changes
}

// reread returns a file's text if there is room to keep it in place of old.
func (t *tree) reread(path string, old *string) *string {
	if old != nil {
		t.kept -= len(*old)
	}
	if t.kept > maxKept {
		return nil
	}
	text := readText(path)
	if text != nil {
		t.kept += len(*text)
	}
	return text
}

// walk passes over ignored folders but not ignored files, since generated code is often one.
func (t *tree) walk(ctx context.Context, rules *ignore.Cache, dir string, budget *int, visit func(string, fs.FileInfo)) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read has nothing to report
	*budget -= len(entries)
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			path := filepath.Join(dir, name)
			if *budget > 0 && ctx.Err() == nil && name[0] != '.' && name != "node_modules" && !rules.Ignored(path, true) {
				t.walk(ctx, rules, path, budget, visit)
			}
		} else if entry.Type().IsRegular() && t.belongs(name) {
			if info, err := entry.Info(); err == nil {
				visit(filepath.Join(dir, name), info)
			}
		}
	}
}
