package undo

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/snapshot"
)

// snapshotFolder is the snapshot's own, inside the session's.
const snapshotFolder = "snapshot"

const notRecorded = "What commands did to files was not recorded, and stays: %v."

func (r *recorder) snapshotOptions() snapshot.Options {
	p := r.service.host.Project()
	opts := snapshot.Options{Root: r.root, Except: p.Home, Dir: filepath.Join(r.dir, snapshotFolder), Environ: r.service.host.Environ()}
	if r.root == p.Root {
		opts.HashCache = filepath.Join(p.Home, "cache", "undo", p.Key())
	}
	return opts
}

// commandRuns reports whether a call is running that needs a comparison.
func (r *recorder) commandRuns() bool {
	for _, compared := range r.calls {
		if compared {
			return true
		}
	}
	return false
}

// takeSnapshot notes a gap in the journal if it cannot.
func (r *recorder) takeSnapshot(ctx context.Context) error {
	switch {
	case r.closed:
		return nil
	case r.root == r.service.host.Project().UserHome:
		return r.noteGap(fmt.Sprintf(notRecorded, "this project is your home directory"))
	case r.tooManyFiles:
		return r.noteGap(fmt.Sprintf(notRecorded, snapshot.ErrTooManyFiles))
	case r.snapshot == nil:
		r.snapshot = snapshot.New(r.snapshotOptions())
	}
	var also []journal.Path
	for path := range r.written {
		if !strings.Contains("/"+string(path)+"/", "/.git/") {
			also = append(also, path)
		}
	}
	err := r.snapshot.Take(ctx, also)
	if err == nil {
		r.comparing = true
		r.service.beginOverlap(r)
		return nil
	}
	if ctx.Err() != nil {
		return nil // the command will not run either
	}
	r.tooManyFiles = errors.Is(err, snapshot.ErrTooManyFiles)
	// The copies so far are of no use, and may be what filled the disk.
	err = errors.Join(err, r.snapshot.Delete())
	r.snapshot = nil
	return errors.Join(fmt.Errorf("/undo will not cover this command: %w", err), r.noteGap(fmt.Sprintf(notRecorded, err)))
}

// compare is compareAs for a comparison that may have to be made between two commands.
func (r *recorder) compare(ctx context.Context) error {
	if r.commandRuns() {
		return r.compareAs(ctx, "")
	}
	return r.compareAs(ctx, journal.DuringJob)
}

// compareAs writes what has changed since the snapshot to the journal, if one awaits that.
func (r *recorder) compareAs(ctx context.Context, doubt journal.Doubt) error {
	if !r.comparing {
		return nil
	}
	r.comparing = false
	ctx = context.WithoutCancel(ctx)
	changes, err := r.snapshot.Compare(ctx)
	others := r.service.endOverlap(r)
	if err == nil {
		overwritten := r.snapshot.Overwritten(changes)
		changes = slices.DeleteFunc(changes, func(c journal.Change) bool { return r.open[c.Path] != nil || others.explains(c) })
		for i, c := range changes {
			if c.Doubt == "" && others.obscures(c) {
				changes[i].Doubt = journal.Shared
			}
		}
		err = errors.Join(r.store(ctx, r.snapshot, changes, doubt), r.noteOverwritten(overwritten))
	}
	if err != nil {
		err = errors.Join(fmt.Errorf("/undo will not cover all of this command: %w", err), r.noteGap(fmt.Sprintf(notRecorded, err)))
	}
	return errors.Join(err, r.snapshot.Release())
}

// noteOverwritten has undo name the ignored files that changed with no copy kept, each once in a journal.
func (r *recorder) noteOverwritten(paths []journal.Path) error {
	paths = slices.DeleteFunc(paths, func(path journal.Path) bool { return r.written[path] || r.overwritten[path] })
	if len(paths) == 0 {
		return nil
	}
	for _, path := range paths {
		r.overwritten[path] = true
	}
	return r.noteGap(shortList(paths, asCode) + " changed while a command ran, and no copy is kept of what git ignores.")
}

// store writes changes that a snapshot has found, with their earlier contents. Those with no doubt get the given one.
func (r *recorder) store(ctx context.Context, from *snapshot.Snapshot, changes []journal.Change, doubt journal.Doubt) error {
	if len(changes) == 0 {
		return nil
	}
	w, err := r.journal()
	if err != nil {
		return err
	}
	var uncopied []journal.Change
	for i, c := range changes {
		if c.Doubt == "" {
			changes[i].Doubt = doubt
		}
		if c.IsMove() {
			clear(r.latest)
			continue
		}
		if r.needsCopy(c.Path, c.Before) {
			uncopied = append(uncopied, c)
		}
		if !c.Before.IsUnread() && !c.Before.IsIgnored() {
			r.latest[c.Path] = c.After
		}
	}
	// Even with no room for the copies, the list lets undo name what is lost.
	return errors.Join(from.CopyEarlier(ctx, uncopied, w.Pack), w.Add(changes...))
}

// catchUp records what a command that is still running has done to a path, before another call changes it too.
func (r *recorder) catchUp(path journal.Path, now filestate.File) error {
	if !r.comparing {
		return nil
	}
	was, covered := r.snapshot.At(path)
	if !covered || now.Is(was.State) {
		return nil
	}
	var doubt journal.Doubt
	if !r.commandRuns() {
		doubt = journal.DuringJob
	}
	return r.store(context.Background(), r.snapshot, []journal.Change{{Path: path, Before: was.State, After: now.State}}, doubt)
}

// followJob has the comparison go on between calls, until the job or the turn ends.
func (r *recorder) followJob(ctx context.Context, job <-chan struct{}) {
	r.jobs = append(r.jobs, job)
	go func() {
		select {
		case <-job:
		case <-r.service.host.Context().Done():
			return
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if !slices.Contains(r.jobs, job) {
			return
		}
		r.jobs = slices.DeleteFunc(r.jobs, func(other <-chan struct{}) bool { return other == job })
		if len(r.jobs) == 0 {
			r.warn(ctx, r.endJobs(ctx))
		}
	}()
}

// endJobs is for when the last job has ended. What changed while they ran then counts like a command's work.
func (r *recorder) endJobs(ctx context.Context) error {
	var err error
	if !r.commandRuns() {
		err = r.compare(ctx)
	}
	if r.writer == nil {
		return err
	}
	return errors.Join(err, r.writer.JobsEnded())
}

// leaveJobs stops following the jobs. One that still runs is likely a server, beside which the user has been
// working, so what changed between the turn's calls stays in doubt.
func (r *recorder) leaveJobs(ctx context.Context) error {
	if len(r.jobs) == 0 {
		return nil
	}
	running := slices.ContainsFunc(r.jobs, func(job <-chan struct{}) bool {
		select {
		case <-job:
			return false
		default:
			return true
		}
	})
	r.jobs = nil
	if !running {
		return r.endJobs(ctx)
	}
	if r.commandRuns() {
		return nil
	}
	return r.compare(ctx)
}

// finishKilledComparison records all that has changed since a snapshot that a killed process left.
func (r *recorder) finishKilledComparison(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.checkedForKill || r.snapshot != nil {
		return nil
	}
	r.checkedForKill = true
	abandoned, err := snapshot.Abandoned(r.snapshotOptions())
	if abandoned == nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	changes, err := abandoned.Compare(ctx)
	if err != nil {
		err = r.noteGap(fmt.Sprintf(notRecorded, err))
	} else {
		err = r.store(ctx, abandoned, changes, journal.Killed)
	}
	if err = errors.Join(err, r.rotate(ctx)); err != nil {
		r.checkedForKill = false
		return fmt.Errorf("cannot record what a command did before kcode was killed: %w", err)
	}
	return abandoned.Delete()
}
