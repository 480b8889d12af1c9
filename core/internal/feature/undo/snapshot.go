package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/internal/bug"
	"kcode.invalid/kcode.git/core/internal/ignore"
	"kcode.invalid/kcode.git/core/project"
)

const (
	maxFiles    = 500_000
	maxFileSize = 32 << 20
	// maxCopied bounds the uncommitted content that one snapshot copies.
	maxCopied = 512 << 20
	// tooLarge stands for the content of a file past maxFileSize, with its size and time.
	tooLarge = "large:"
)

// version is a file's content and mode. The zero value is no file.
type version struct {
	Content string      `json:"content,omitempty"`
	Mode    fs.FileMode `json:"mode,omitempty"`
}

// seen is a version, and what tells without reading the file that it still is that.
type seen struct {
	Content    string
	Mode       fs.FileMode
	Size, Time int64
}

func (s seen) version() version { return version{s.Content, s.Mode} }

// snapshot maps relative paths, with slashes, to what was there. It is never changed.
type snapshot map[string]seen

// change is one file before and after.
type change struct {
	Path   string  `json:"path"`
	Before version `json:"before,omitzero"`
	After  version `json:"after,omitzero"`
}

// tracker takes snapshots of one folder. It reads only the files whose size or time has changed since
// the last, also one that an earlier process took.
type tracker struct {
	blobs
	// home is kcode's own folder, which is left out if it lies in the project.
	home string
	// prunes is set for the project's own folder. A worktree's tracker does not know what that still needs.
	prunes bool

	mu   sync.Mutex
	last snapshot
}

func newTracker(p *project.Project, root string, environ []string) *tracker {
	return &tracker{blobs: blobs{filepath.Join(p.StateDir(), "checkpoints", "v1"), root, environ}, home: p.Home, prunes: root == p.Root}
}

// take looks at every file that git does not ignore, and at those of earlier, so that one which has
// only become ignored does not pass for deleted.
func (t *tracker) take(ctx context.Context, earlier snapshot) (_ snapshot, err error) {
	defer bug.Catch(&err, "undo")
	t.mu.Lock()
	defer t.mu.Unlock()
	first := t.last == nil
	if first {
		t.last = t.readIndex()
	}
	s := t.newScan(ctx)
	err = ignore.Walk(ctx, t.root, t.root, func(e ignore.Entry) error {
		if e.Dir && e.Path == t.home {
			return fs.SkipDir
		}
		if e.Dir || ctx.Err() != nil {
			return ctx.Err()
		}
		return s.add(filepath.ToSlash(strings.TrimLeft(e.Path[len(t.root):], `/\`)))
	})
	for path := range earlier {
		if _, found := s.files[path]; !found && err == nil {
			err = s.add(path)
		}
	}
	if err != nil {
		return nil, err
	}
	t.last = s.files
	if s.read >= worthAnIndex {
		t.writeIndex()
	}
	if first && t.prunes {
		t.prune(s.files)
	}
	return s.files, nil
}

type scan struct {
	*tracker
	files     snapshot
	began     time.Time
	committed func() map[string]bool
	read      int
	copied    int
}

func (t *tracker) newScan(ctx context.Context) *scan {
	return &scan{tracker: t, files: make(snapshot, len(t.last)), began: time.Now(), committed: sync.OnceValue(func() map[string]bool { return t.committed(ctx) })}
}

// add passes over what is not a readable file or a link.
func (s *scan) add(path string) error {
	full := filepath.Join(s.root, path)
	info, err := os.Lstat(full)
	if err != nil || info.Mode().Type()&^fs.ModeSymlink != 0 {
		return nil
	}
	if len(s.files) == maxFiles {
		return fmt.Errorf("the project has more than the limit of %d files that git does not ignore", maxFiles)
	}
	now := seen{Mode: info.Mode() & (fs.ModePerm | fs.ModeSymlink), Size: info.Size(), Time: info.ModTime().UnixNano()}
	was := s.last[path]
	now.Content = was.Content
	if now == was {
		s.files[path] = now
		return nil
	}
	if now.Size > maxFileSize {
		now.Content = fmt.Sprint(tooLarge, now.Size, now.Time)
	} else if content, err := readFile(full, now.Mode); err != nil {
		now.Content = tooLarge // as good as that: it is there, and cannot be brought back
	} else if now.Content, err = s.keep(content, was.Content); err != nil {
		return err
	}
	// A file can change again within the tick of its time stamp, so a fresh one is read again next time.
	if s.began.Sub(info.ModTime()).Abs() < 2*time.Second {
		now.Time = 0
	}
	s.files[path] = now
	return nil
}

func (s *scan) keep(content []byte, known string) (string, error) {
	name := nameOf(content)
	// Asking git costs more than copying a few files.
	s.read++
	if name == known || s.read > 8 && s.committed()[name] {
		return name, nil
	}
	s.copied += len(content)
	if s.copied > maxCopied {
		return "", errors.New("the project has more than the limit of 512 MiB that is neither committed nor ignored")
	}
	return name, s.put(name, content)
}

func readFile(path string, mode fs.FileMode) ([]byte, error) {
	if mode&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		return []byte(target), err
	}
	return os.ReadFile(path)
}

// current returns what is at some paths now, and keeps its content.
func (t *tracker) current(ctx context.Context, changes []change) (snapshot, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.newScan(ctx)
	for _, c := range changes {
		if err := s.add(c.Path); err != nil {
			return nil, err
		}
	}
	return s.files, nil
}

// between returns what differs, by path.
func between(before, after snapshot) []change {
	var changes []change
	for path, was := range before {
		if is := after[path]; is.version() != was.version() {
			changes = append(changes, change{path, was.version(), is.version()})
		}
	}
	for path, is := range after {
		if _, existed := before[path]; !existed {
			changes = append(changes, change{Path: path, After: is.version()})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return strings.Compare(a.Path, b.Path) })
	return changes
}
