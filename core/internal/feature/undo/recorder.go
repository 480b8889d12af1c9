package undo

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/oklog/ulid/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/snapshot"
)

// recorder writes the journals of one session and its subagents.
type recorder struct {
	service *Service
	session *core.Session
	// root is the folder that the session works in, and dir the one that holds its journals.
	root, dir string

	// mu guards the rest. The methods that hooks call take it, and those that they call in turn expect it held.
	mu     sync.Mutex
	closed bool
	// writer is the current journal. It is nil until there is something to write.
	writer *journal.Writer
	// gaps holds the sentences that the journal has about what went unrecorded.
	gaps []string
	// overwritten holds the ignored files that those name.
	overwritten map[journal.Path]bool
	// calls holds the running calls that may change files, and says of each whether it needs a comparison.
	calls map[string]bool

	// open holds the announced changes whose outcome is not noted yet, and opened counts all so far.
	open   map[journal.Path]*openChange
	opened int
	// openedBeforeMove is what opened was at the latest rename.
	openedBeforeMove int
	// moves holds the announced renames that are not yet known to have been made.
	moves []openMove
	// latest holds, for each path that the journal can take back, the state that its last change left.
	latest map[journal.Path]filestate.State
	// written holds all that was announced, which snapshots cover even if it is ignored.
	written map[journal.Path]bool
	output  output
	// jobTimer notes the outcome of changes that no running call has made.
	jobTimer *time.Timer

	snapshot *snapshot.Snapshot
	// comparing says that a snapshot was taken and awaits its comparison.
	comparing bool
	// jobs holds a channel for each unconfined command that this turn has left running, until that is closed.
	jobs []<-chan struct{}
	// tooManyFiles says that no snapshot can be taken, and checkedForKill that none is left of an earlier process.
	tooManyFiles, checkedForKill bool
}

type openChange struct {
	// call is the one that announced it last, or empty if that had already returned.
	call   string
	before filestate.State
	// number gives the order of announcements.
	number int
	// uncopied says that undo will not be able to restore it.
	uncopied bool
}

type openMove struct {
	call     string
	from, to journal.Path
	inode    uint64
}

func newRecorder(u *Service, s *core.Session) *recorder {
	root, _ := s.Folders()
	return &recorder{
		service: u, session: s, root: root, dir: u.host.Store().UndoDir(s.ID()),
		calls:       map[string]bool{},
		open:        map[journal.Path]*openChange{},
		latest:      map[journal.Path]filestate.State{},
		written:     map[journal.Path]bool{},
		overwritten: map[journal.Path]bool{},
		output:      newOutput(),
	}
}

// journal returns the current journal. A new one is named in the session's log before anything relies on it.
func (r *recorder) journal() (*journal.Writer, error) {
	if r.writer != nil {
		return r.writer, nil
	}
	id := ulid.Make().String()
	w := journal.NewWriter(r.dir, id)
	if err := w.Add(); err != nil {
		w.Discard()
		return nil, err
	}
	if err := appendEntry(r.session, checkpointKind, checkpoint{Version: formatVersion, Journal: id}); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	r.writer = w
	return w, nil
}

// noteGap writes, once in a journal, that some changes go unrecorded.
func (r *recorder) noteGap(sentence string) error {
	if slices.Contains(r.gaps, sentence) {
		return nil
	}
	w, err := r.journal()
	if err != nil {
		return err
	}
	r.gaps = append(r.gaps, sentence)
	return w.Gap(sentence)
}

func (r *recorder) startCall(ctx context.Context, id string, compare bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !compare || r.commandRuns() {
		r.calls[id] = compare
		return nil
	}
	err := r.compare(ctx) // what a job has done since the last command
	r.calls[id] = true
	return errors.Join(err, r.takeSnapshot(ctx))
}

// endCall notes the outcome of a call. job, if set, is closed when what the call left running has ended.
func (r *recorder) endCall(ctx context.Context, id string, job <-chan struct{}) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	compared, started := r.calls[id]
	if !started {
		return nil
	}
	delete(r.calls, id)
	r.output.endCall()
	err := errors.Join(
		r.settleMoves(func(m openMove) bool { return m.call == id }),
		r.settle(func(_ journal.Path, c *openChange) bool { return c.call == id }),
	)
	if compared && job != nil {
		r.followJob(ctx, job)
	}
	if !compared || r.commandRuns() {
		return err
	}
	err = errors.Join(err, r.compareAs(ctx, ""))
	if len(r.jobs) > 0 {
		err = errors.Join(err, r.takeSnapshot(ctx))
	}
	return err
}

// endJournal closes the current journal, so that later changes are tied to a later place in the conversation.
func (r *recorder) endJournal(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.writer == nil {
		return nil
	}
	return r.rotate(ctx)
}

// endTurn is endJournal, and also stops following the turn's jobs.
func (r *recorder) endTurn(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return errors.Join(r.leaveJobs(ctx), r.rotate(ctx))
}

// rotate notes all that is under way in the current journal, closes it, and carries on with what still runs.
func (r *recorder) rotate(ctx context.Context) error {
	underWay := map[journal.Path]string{}
	for path, c := range r.open {
		if c.call != "" {
			underWay[path] = c.call
		}
	}
	wasComparing := r.comparing
	err := errors.Join(r.settleMoves(func(m openMove) bool { return m.call == "" }), r.settle(nil), r.compare(ctx), r.closeJournal())
	if r.closed {
		return err
	}
	clear(r.output.added)
	maps.DeleteFunc(r.output.kept, func(path journal.Path, _ bool) bool { return underWay[path] == "" })
	for path, call := range underWay {
		err = errors.Join(err, r.begin(call, path))
	}
	if wasComparing {
		err = errors.Join(err, r.takeSnapshot(ctx))
	}
	return err
}

func (r *recorder) closeJournal() error {
	w := r.writer
	if w == nil {
		return nil
	}
	r.writer, r.gaps, r.moves = nil, nil, nil
	clear(r.latest)
	clear(r.overwritten)
	r.service.countStored(w.Size())
	return errors.Join(w.Sync(), w.Close())
}

// close ends the recording, and deletes the snapshot, which is of no use without a next command.
func (r *recorder) close(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	if r.jobTimer != nil {
		r.jobTimer.Stop()
	}
	err := errors.Join(r.leaveJobs(ctx), r.rotate(ctx))
	if r.snapshot != nil {
		err = errors.Join(err, r.snapshot.Delete())
		r.snapshot = nil
	}
	removeIfEmpty(r.dir)
	return err
}
