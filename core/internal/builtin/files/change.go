package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/internal/rewrite"
	"kcode.invalid/kcode.git/core/support/textfile"
	"kcode.invalid/kcode.git/core/tool"
)

// A diff is for a person to read, and working one out takes many times a file's size in memory.
const maxDiff, maxDiffed = 256 << 10, 4 << 20

// state is a file at one moment.
type state struct {
	exists bool
	bytes  string
	// mode is for a file that is made. The umask narrows it.
	mode fs.FileMode
	// movedFrom, if set, is the file whose metadata one that is made takes over.
	movedFrom string
}

func holding(bytes string) state { return state{exists: true, bytes: bytes, mode: 0o666} }

func (s state) equal(other state) bool { return s.exists == other.exists && s.bytes == other.bytes }

// text is for showing.
func (s state) text() string {
	if textfile.UTF16([]byte(s.bytes[:min(len(s.bytes), 2)])) != nil {
		return textfile.Lossy([]byte(s.bytes))
	}
	return s.bytes
}

// change is what a call would do to a file.
type change struct {
	target
	before, after state
	summary       string
}

func (c change) diff() string {
	label := func(prefix string, s state) string {
		if !s.exists {
			return "/dev/null"
		}
		return prefix + strings.TrimPrefix(c.name, "/")
	}
	from, to := label("a/", c.before), label("b/", c.after)
	if before, after := len(c.before.bytes), len(c.after.bytes); max(before, after) > maxDiffed {
		return fmt.Sprintf("--- %s\n+++ %s\n[too large to compare: %d bytes before, %d after]\n", from, to, before, after)
	}
	before, after := c.before.text(), c.after.text()
	if cellsBefore, cellsAfter, ok := c.asCells(before, after); ok {
		before, after = cellsBefore, cellsAfter
	}
	diff := udiff.Unified(from, to, before, after)
	if len(diff) > maxDiff {
		diff = builtin.WithNote(diff[:strings.LastIndexByte(diff[:maxDiff], '\n')+1], "the rest of the diff is too long to show")
	}
	return readable(diff)
}

// planner works out what a call makes of a file, given c.target and c.before. It changes nothing.
type planner[Args any] func(ctx context.Context, call tool.Call, args Args, c change) (change, error)

// pathArgs are the arguments of a tool that changes one file.
type pathArgs interface{ path() string }

// changing completes a tool with a planner, whose change Preview shows and Run makes.
func changing[Args pathArgs](s *Set, t tool.Tool, plan planner[Args]) tool.Tool {
	preview := tool.Func(func(ctx context.Context, call tool.Call, args Args) (tool.Result, error) {
		c, err := s.load(call, args.path())
		if err == nil {
			c, err = plan(ctx, call, args, c)
		}
		return tool.Result{Diff: c.diff()}, err
	})
	t.Preview = func(ctx context.Context, call tool.Call) string {
		if res, err := preview(ctx, call); err == nil {
			return res.Diff
		}
		return ""
	}
	t.Run = tool.Func(func(ctx context.Context, call tool.Call, args Args) (tool.Result, error) {
		file, err := s.fileTarget(call, args.path())
		if err != nil {
			return tool.Result{}, err
		}
		c, err := file.update(ctx, call, func(c change) (change, error) { return plan(ctx, call, args, c) })
		if err != nil {
			return tool.Result{}, err
		}
		noteMade(ctx, c)
		return c.result(call)
	})
	t.Effects = s.pathEffect(tool.Write)
	t.OutputSchema = builtin.Object(`"path":{"type":"string"},"created":{"type":"boolean"}`, "path", "created")
	return t
}

func (s *Set) fileTarget(call tool.Call, path string) (target, error) {
	if strings.HasSuffix(path, "/") {
		return target{}, fmt.Errorf("%s names a folder; give a file's path, and its folders are made", path)
	}
	return s.target(call, path)
}

// load starts a change that is not going to be made, so it takes no lock.
func (s *Set) load(call tool.Call, path string) (c change, err error) {
	if c.target, err = s.fileTarget(call, path); err != nil {
		return c, err
	}
	info, err := c.statToChange()
	if info == nil {
		return c, err
	}
	data, err := os.ReadFile(c.path)
	if err != nil {
		return c, c.fail("read", err)
	}
	c.before = state{exists: true, bytes: string(data), mode: info.Mode().Perm()}
	return c, nil
}

// statToChange returns neither a result nor an error for a file that does not exist.
func (t target) statToChange() (fs.FileInfo, error) {
	info, err := t.stat()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case info.Size() > maxFile:
		return nil, fmt.Errorf("%s is larger than %d MB; change it with bash", t.name, maxFile>>20)
	}
	return info, nil
}

// update locks the file, has the change planned from what it holds, and makes it.
func (t target) update(ctx context.Context, call tool.Call, plan func(change) (change, error)) (change, error) {
	c, err := t.tryUpdate(ctx, call, plan)
	if errors.Is(err, fs.ErrExist) { // another process made the file first
		return t.tryUpdate(ctx, call, plan)
	}
	return c, err
}

func (t target) tryUpdate(ctx context.Context, call tool.Call, plan func(change) (change, error)) (change, error) {
	c := change{target: t}
	info, err := t.statToChange()
	if err != nil {
		return c, err
	}
	var folder *os.Root
	var file *rewrite.File
	if info != nil {
		if folder, err = os.OpenRoot(filepath.Dir(t.path)); err != nil {
			return c, t.fail("write", err)
		}
		defer folder.Close()
		if file, err = rewrite.Open(ctx, folder, filepath.Base(t.path), maxFile); err != nil {
			return c, t.fail("write", err)
		}
		defer file.Close()
		c.before = state{exists: true, bytes: string(file.Content()), mode: info.Mode().Perm()}
	}
	if c, err = plan(c); err != nil || c.before.equal(c.after) {
		return c, err
	}
	if err := call.BeforeChange(t.path); err != nil {
		return c, fmt.Errorf("%s was not written: %w", t.name, err)
	}
	switch {
	case file == nil:
		err = t.create(c.after)
	case c.after.exists:
		err = file.Save([]byte(c.after.bytes))
	default:
		err = folder.Remove(filepath.Base(t.path))
	}
	if err != nil {
		return c, t.fail("write", err)
	}
	return c, nil
}

func (t target) create(s state) error {
	if err := os.MkdirAll(filepath.Dir(t.path), 0o777); err != nil {
		return err
	}
	folder, err := os.OpenRoot(filepath.Dir(t.path))
	if err != nil {
		return err
	}
	defer folder.Close()
	err = rewrite.Create(folder, filepath.Base(t.path), []byte(s.bytes), s.mode)
	if err == nil && s.movedFrom != "" {
		_ = rewrite.Resemble(t.path, s.movedFrom) // a file system without modes refuses, and the content is there
	}
	return err
}

// result reports a change that was made.
func (c change) result(call tool.Call) (tool.Result, error) {
	// An edit to one part of a file does not show the caller what others changed in the rest.
	if !c.stale(call) {
		call.ReadHashes.Set(c.path, digest(c.after.bytes))
	}
	res, err := builtin.Result(c.summary, map[string]any{"path": c.name, "created": !c.before.exists})
	if !c.before.equal(c.after) {
		res.Diff = c.diff()
		res.Changes = []tool.Change{{
			Path: c.path, Created: !c.before.exists, Removed: !c.after.exists, Before: c.before.text(), After: c.after.text(),
		}}
	}
	return res, err
}

// stale reports whether the caller has seen the file, and with other content.
func (c change) stale(call tool.Call) bool {
	last, seen := call.ReadHashes.Get(c.path)
	return c.before.exists && seen && last != digest(c.before.bytes)
}

func (c change) staleError() error {
	return fmt.Errorf("%s has changed since you last read it, and was not written; read it again, and keep those changes", c.name)
}

func (c change) unchanged(err error) error { return fmt.Errorf("%s was not changed: %w", c.name, err) }
