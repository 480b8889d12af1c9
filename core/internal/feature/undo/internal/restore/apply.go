package restore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/view"
)

// Job is a plan's steps, and what it takes to carry them out.
type Job struct {
	Root  string
	Steps []journal.Change
	// Done is how many of the steps an earlier attempt had finished with, and Resumed says that there was one.
	Done    int
	Resumed bool
	// Contents holds what the steps write, and what they replace.
	Contents *journal.Packs
	// Progress stores a new value for Done. It is called around each rename, after which paths mean other files.
	Progress func(done int) error
	// GiveUp makes a file that the system refuses to change a problem, where it would otherwise be an error.
	GiveUp bool
	// Planner, if set, made the plan, and spares reading the files again.
	Planner *Planner
}

// Apply takes the steps, but for those whose file is no longer as the plan found it. It returns the files
// that trying again would not restore. After an error the job is unfinished, and can be resumed.
func Apply(ctx context.Context, job Job) ([]Problem, error) {
	a := &applier{Job: job, project: view.New(job.Root)}
	if job.Planner != nil {
		a.project = job.Planner.project
	}
	for done := job.Done; done < len(job.Steps); {
		a.project.ForgetFolders()
		rest := job.Steps[done:]
		count := slices.IndexFunc(rest, journal.Change.IsMove)
		switch {
		case count == 0:
			count = 1
			a.attempt(ctx, &step{Change: rest[0]}, a.move)
		case count < 0:
			count = len(rest)
			fallthrough
		default:
			a.change(ctx, rest[:count])
		}
		if a.failure != nil {
			return nil, a.failure
		}
		done += count
		if done < len(job.Steps) {
			if err := job.Progress(done); err != nil {
				return nil, err
			}
		}
	}
	return a.problems, nil
}

type applier struct {
	Job
	project  *view.View
	problems []Problem
	// failure is the first error that another attempt may get past, and stopped says that nothing more is tried.
	failure error
	stopped bool
}

type step struct {
	journal.Change
	// dropped says that the step failed, and is left out of the later passes.
	dropped bool
}

// FileError is the system's refusal to change one file.
type FileError struct{ Problem }

func (e *FileError) Error() string { return string(e.Path) + ": " + e.Err.Error() }
func (e *FileError) Unwrap() error { return e.Err }

func (a *applier) attempt(ctx context.Context, s *step, do func(journal.Change) error) {
	if s.dropped || a.stopped {
		return
	}
	if ctx.Err() != nil {
		a.failure, a.stopped = context.Cause(ctx), true
		return
	}
	err := do(s.Change)
	if err == nil {
		return
	}
	s.dropped = true
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	lasting := slices.Contains([]error{view.ErrInTheWay, errGone, errMeanwhile, journal.ErrNotKept}, err)
	if lasting || a.GiveUp {
		a.problems = append(a.problems, Problem{s.Path, err})
		return
	}
	if a.failure == nil {
		a.failure = &FileError{Problem{s.Path, err}}
	}
	a.stopped = errors.Is(err, syscall.ENOSPC)
}

func (a *applier) move(c journal.Change) error {
	source, err := a.project.Stat(c.MovedFrom)
	if err != nil {
		return err
	}
	target, err := a.project.Stat(c.Path)
	switch {
	case err != nil:
		return err
	case !source.Exists() && target.Exists():
		return nil
	case !source.Exists():
		return errGone
	case target.Exists():
		return view.ErrInTheWay
	}
	if err := a.project.MakeParents(c.Path); err != nil {
		return err
	}
	return os.Rename(c.MovedFrom.Abs(a.Root), c.Path.Abs(a.Root))
}

// change takes steps among which there is no rename. A folder sorts before what it holds, so removals go
// backwards, and so do the folders' modes, which may forbid writing.
func (a *applier) change(ctx context.Context, changes []journal.Change) {
	steps := make([]*step, len(changes))
	for i, c := range changes {
		steps[i] = &step{Change: c}
	}
	slices.SortFunc(steps, func(x, y *step) int { return strings.Compare(string(x.Path), string(y.Path)) })
	defer a.unlockParents(steps)()
	for _, s := range steps {
		if s.Before.IsFolder() && s.Before.Mode&0o700 != 0o700 {
			a.attempt(ctx, s, a.unlock)
		}
	}
	for _, s := range slices.Backward(steps) {
		if needsRemoval(s.Change) {
			a.attempt(ctx, s, a.remove)
		}
	}
	a.project.ForgetFolders()
	for _, s := range steps {
		if s.After.Exists() {
			a.attempt(ctx, s, a.create)
		}
	}
	for _, s := range slices.Backward(steps) {
		if s.After.IsFolder() {
			a.attempt(ctx, s, a.setFolderMode)
		}
	}
}

// needsRemoval is false where what is there can be changed in place.
func needsRemoval(c journal.Change) bool {
	return c.Before.Exists() && (!c.After.Exists() || c.Before.Mode.Type() != c.After.Mode.Type() || c.Before.IsLink())
}

// unlockParents does what unlock does for the read-only folders that are not among the steps, until relock is called.
func (a *applier) unlockParents(steps []*step) (relock func()) {
	seen := map[journal.Path]bool{}
	for _, s := range steps {
		seen[s.Path] = true
	}
	locked := map[string]fs.FileMode{}
	for _, s := range steps {
		parent, below := s.Path.Parent()
		if !below || seen[parent] {
			continue
		}
		seen[parent] = true
		folder, _ := a.project.Stat(parent) // the step reports whatever stands in its way
		if path := parent.Abs(a.Root); folder.IsFolder() && folder.Mode&0o200 == 0 && os.Chmod(path, folder.Mode|0o200) == nil {
			locked[path] = folder.Mode
		}
	}
	return func() {
		for path, mode := range locked {
			_ = os.Chmod(path, mode) // it could be changed a moment ago
		}
	}
}

// unlock lets the owner change what a folder holds.
func (a *applier) unlock(c journal.Change) error {
	now, err := a.project.Stat(c.Path)
	if err != nil || !now.IsFolder() {
		return err
	}
	return os.Chmod(c.Path.Abs(a.Root), now.Mode|0o700)
}

func (a *applier) remove(c journal.Change) error {
	now, _, err := a.project.Inspect(c.Path)
	switch {
	case err != nil || !now.Exists():
		return err
	case now.IsFolder() && c.Before.IsFolder():
		return a.removeFolder(c)
	case now.Is(c.Before):
		return os.Remove(c.Path.Abs(a.Root))
	case c.After.Exists():
		return nil // an earlier attempt may have got further; create looks into that
	}
	return errMeanwhile
}

// removeFolder leaves a folder that holds something else, such as the user's files or ignored ones.
func (a *applier) removeFolder(c journal.Change) error {
	path := c.Path.Abs(a.Root)
	err := os.Remove(path)
	if err == nil {
		return nil
	}
	if entries, _ := os.ReadDir(path); len(entries) == 0 {
		return err
	}
	if c.After.Exists() && a.failure == nil {
		return view.ErrInTheWay
	}
	return nil
}

func (a *applier) create(c journal.Change) error {
	if err := a.project.MakeParents(c.Path); err != nil {
		return err
	}
	path := c.Path.Abs(a.Root)
	now, _, err := a.project.Inspect(c.Path)
	switch {
	case err != nil || now.Is(c.After) || now.IsFolder() && c.After.IsFolder():
		return err
	case c.After.IsFolder() && !now.Exists():
		return os.Mkdir(path, c.After.Mode.Perm()|0o700)
	case now.Content == c.After.Content && now.Mode.IsRegular() && c.After.Mode.IsRegular():
		return os.Chmod(path, c.After.Mode)
	case !c.After.IsHashed():
		return errMeanwhile
	}
	content, err := a.Contents.Get(c.After.Content)
	if err != nil {
		return err
	}
	expected := now.Is(c.Before) || !now.Exists() && (needsRemoval(c) || a.Resumed)
	if !expected && !a.isHalfWritten(c, now, content) {
		return errMeanwhile
	}
	if err := write(path, now, c.After, content); err != nil || c.After.Written == 0 || c.After.IsLink() {
		return err
	}
	return os.Chtimes(path, time.Time{}, time.Unix(0, c.After.Written))
}

// isHalfWritten reports whether a file is what an earlier attempt left of it: the start of its new content,
// and perhaps the rest of its old one.
func (a *applier) isHalfWritten(c journal.Change, now filestate.File, target []byte) bool {
	if !a.Resumed || !now.Mode.IsRegular() || !now.IsHashed() {
		return false
	}
	reread, content := now.Unread().Read(c.Path.Abs(a.Root))
	written := 0
	for written < min(len(content), len(target)) && content[written] == target[written] {
		written++
	}
	if written == len(content) {
		return reread.IsHashed()
	}
	old, err := a.Contents.Get(c.Before.Content)
	return err == nil && len(old) == len(content) && string(old[written:]) == string(content[written:])
}

func (a *applier) setFolderMode(c journal.Change) error {
	path := c.Path.Abs(a.Root)
	if !c.Before.IsFolder() {
		restoreOwner(path, c.After)
		c.After.WriteAttributes(path)
	}
	return os.Chmod(path, c.After.Mode)
}
