package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/view"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	// maxTurnCopies bounds what one journal keeps for announced changes.
	maxTurnCopies = 512 << 20
	// jobRest is how long after a job's last announcement the outcome of its changes is noted.
	jobRest = time.Second
)

// announce keeps what is at a path that a call is about to change.
func (r *recorder) announce(call tool.Call, path journal.Path) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil
	}
	if err := r.settleMovesAround(path); err != nil {
		return cannotKeep(path, err)
	}
	return r.beginWithParents(r.owner(call), path)
}

// announceMove records a rename. An ordinary file's is a change of both paths. A folder, or a file that is too
// large to copy or has other names, is moved back as it is.
func (r *recorder) announceMove(call tool.Call, from, to journal.Path) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	source, err := filestate.Stat(from.Abs(r.root))
	if err != nil || !source.Exists() || r.closed || from == to {
		return err
	}
	if err := errors.Join(r.settleMovesAround(from), r.settleMovesAround(to)); err != nil {
		return cannotKeep(from, err)
	}
	owner := r.owner(call)
	replacing := r.beginWithParents(owner, to)
	if replacing != nil && !errors.Is(replacing, tool.ErrTooLargeToKeep) {
		return replacing
	}
	if !source.IsFolder() && source.Links <= 1 && r.hasRoomFor(source) {
		return errors.Join(replacing, r.begin(owner, from))
	}
	// From here on these paths mean other files.
	if err := r.settle(func(path journal.Path, _ *openChange) bool { return path.Within(from) || path.Within(to) }); err != nil {
		return err
	}
	target, _, err := filestate.Inspect(to.Abs(r.root))
	if err != nil {
		return err
	}
	if err := r.writer.BeginMove(from, to, source.State, target.State); err != nil {
		return cannotKeep(from, err)
	}
	r.moves = append(r.moves, openMove{call: owner, from: from, to: to, inode: source.Inode})
	r.openedBeforeMove = r.opened
	clear(r.latest)
	r.service.noteMove(r.root)
	return replacing
}

// settleMoves forgets the announced renames that have been made. Of the others, those that isOver picks have failed.
func (r *recorder) settleMoves(isOver func(openMove) bool) (failure error) {
	r.moves = slices.DeleteFunc(r.moves, func(m openMove) bool {
		source, err := view.New(r.root).Stat(m.from)
		if err != nil || !source.Exists() || source.Inode != m.inode {
			return true
		}
		if !isOver(m) {
			return false
		}
		failure = errors.Join(failure, r.writer.FailMove(m.to))
		return true
	})
	return failure
}

// settleMovesAround takes a rename for over once a change is announced at, above or below one of its paths.
func (r *recorder) settleMovesAround(path journal.Path) error {
	return r.settleMoves(func(m openMove) bool {
		return path.Within(m.from) || path.Within(m.to) || m.from.Within(path) || m.to.Within(path)
	})
}

// owner returns the running call at whose end a change is complete. A job's changes have none, and are noted
// once it rests.
func (r *recorder) owner(call tool.Call) string {
	for _, id := range []string{call.ID, call.Parent} {
		if _, running := r.calls[id]; running {
			return id
		}
	}
	if r.jobTimer == nil {
		r.jobTimer = time.AfterFunc(jobRest, r.settleJobs)
	}
	r.jobTimer.Reset(jobRest)
	return ""
}

// beginWithParents also covers the folders that the change will make.
func (r *recorder) beginWithParents(owner string, path journal.Path) error {
	if parent, below := path.Parent(); below && r.open[path] == nil {
		if f, err := filestate.Stat(parent.Abs(r.root)); err == nil && !f.Exists() {
			if err := r.beginWithParents(owner, parent); err != nil {
				return err
			}
		}
	}
	delete(r.output.kept, path)
	return r.begin(owner, path)
}

func (r *recorder) hasRoomFor(f filestate.File) bool {
	return f.Size <= filestate.MaxSize && (r.writer == nil || r.writer.Pack.Size()+f.Size <= maxTurnCopies)
}

// begin writes a path's state and content to the journal. If it can keep no copy it still writes the state,
// so that undo can name the file, and returns [tool.ErrTooLargeToKeep].
func (r *recorder) begin(owner string, path journal.Path) error {
	switch c := r.open[path]; {
	case c != nil && c.number > r.openedBeforeMove:
		c.call = owner
		return refuseUncopied(path, c)
	case c != nil:
		// Changes on either side of a rename are taken back apart, each in its turn.
		if err := r.end([]journal.Path{path}); err != nil {
			return cannotKeep(path, err)
		}
		delete(r.latest, path)
	}
	w, err := r.journal()
	if err != nil {
		return cannotKeep(path, err)
	}
	f, err := filestate.Stat(path.Abs(r.root))
	if err != nil {
		return cannotKeep(path, err)
	}
	_, again := r.latest[path]
	var content []byte
	if again || r.hasRoomFor(f) {
		f, content = f.Read(path.Abs(r.root))
	}
	if err := r.catchUp(path, f); err != nil {
		return cannotKeep(path, err)
	}
	needsCopy := r.needsCopy(path, f.State)
	if f.IsHashed() && needsCopy {
		if err := w.Pack.Put(f.Content, content); err != nil {
			return cannotKeep(path, err)
		}
	}
	if f.Exists() {
		f.Attributes = filestate.ReadAttributes(path.Abs(r.root))
	}
	r.output.mark(path, &f)
	if err := w.Begin(path, f.State); err != nil {
		return cannotKeep(path, err)
	}
	r.opened++
	change := &openChange{call: owner, before: f.State, number: r.opened, uncopied: needsCopy && f.IsUnread()}
	r.open[path] = change
	if !f.Output {
		r.written[path] = true
	}
	if !change.uncopied {
		r.latest[path] = f.State
	}
	r.service.noteAnnounced(r, path, nil)
	return refuseUncopied(path, change)
}

// needsCopy is false for a state that the journal's own changes have led to, as undo goes back past it.
func (r *recorder) needsCopy(path journal.Path, s filestate.State) bool {
	latest, known := r.latest[path]
	return !known || !latest.Equal(s)
}

func refuseUncopied(path journal.Path, c *openChange) error {
	if !c.uncopied {
		return nil
	}
	return fmt.Errorf("%s is unreadable or %w: the limits are %d MiB for a file, and %d MiB for a turn",
		path, tool.ErrTooLargeToKeep, filestate.MaxSize>>20, maxTurnCopies>>20)
}

func cannotKeep(path journal.Path, err error) error {
	return fmt.Errorf("%s was not changed, as no copy of it can be kept: %w", path, err)
}

// settle notes the outcome of the open changes that pick chooses, or of all if that is nil.
func (r *recorder) settle(pick func(journal.Path, *openChange) bool) error {
	var picked []journal.Path
	for path, c := range r.open {
		if pick == nil || pick(path, c) {
			picked = append(picked, path)
		}
	}
	if len(picked) == 0 {
		return nil
	}
	// A snapshot must hear of a folder before it hears of the files in it.
	slices.SortFunc(picked, func(a, b journal.Path) int { return cmp.Compare(r.open[a].number, r.open[b].number) })
	return r.end(picked)
}

func (r *recorder) end(picked []journal.Path) error {
	var ended []journal.Change
	var failure error
	project := view.New(r.root)
	for _, path := range picked {
		delete(r.open, path)
		f, content, err := project.Inspect(path)
		if err != nil {
			continue // with no end, undo asks about it
		}
		ended = append(ended, journal.Change{Path: path, After: f.State})
		if _, copied := r.latest[path]; copied {
			r.latest[path] = f.State
		}
		r.service.noteAnnounced(r, path, &f.State)
		if r.comparing && failure == nil {
			failure = r.snapshot.Set(path, f, content)
		}
	}
	return errors.Join(failure, r.writer.End(ended...))
}

// settleJobs leaves open a change that has not been made yet.
func (r *recorder) settleJobs() {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.settle(func(path journal.Path, c *openChange) bool {
		if c.call != "" {
			return false
		}
		f, _, _ := view.New(r.root).Inspect(path) // settle looks again
		return !f.Is(c.before)
	})
	r.warn(context.Background(), errors.Join(err, r.settleMoves(func(m openMove) bool { return m.call == "" })))
}

func (r *recorder) warn(ctx context.Context, err error) {
	if err != nil {
		r.service.host.Warn(r.session.Context(ctx), "/undo may miss some of what a background job changed: %v", err)
	}
}
