package core

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/allowlist"
	"kcode.invalid/kcode.git/core/internal/logstore"
	"kcode.invalid/kcode.git/core/internal/readhash"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// Session is one conversation. It is safe for concurrent use, and runs one turn at a time.
type Session struct {
	host   *Host
	id     string
	parent *Session
	agent  *Agent
	// follows says that it was opened in place of another, by [Session.NewLike], and forked that it is a copy of one.
	follows, forked bool
	// root and dir are those of its tool calls.
	root, dir  string
	readHashes readhash.Table
	// rules are those that the user has allowed for this session.
	rules allowlist.List
	// rounds is set by [Session.LimitRounds].
	rounds atomic.Pointer[sharedRounds]

	// turnLock is held by whatever extends the conversation: a turn, a summary or a change of branch.
	// It is a channel of one, so that a wait for it can be cancelled.
	turnLock chan struct{}
	// lastEvent is held from just before a turn frees the turn lock until its last event is out. So the
	// session is idle for whoever hears that event, and yet the next turn's events come after it.
	lastEvent sync.Mutex
	// startNotes is what the SessionStart hooks returned, until a prompt carries it. The turn lock guards it.
	startNotes []string
	closeOnce  sync.Once

	// mu guards the rest.
	mu  sync.Mutex
	log *logstore.Log
	// started says that the SessionStart hooks have run, and the SessionEnd hooks have not.
	started bool
	// closing keeps new turns from starting, and closed keeps new entries out.
	closing, closed bool
	mode            permission.Mode
	// toldMode is the mode that the model last heard of.
	toldMode     permission.Mode
	instructions *instructions
	refused      refusals
	folders      usedFolders
	disallowed   disallowed
	// denials holds those of its turns and its subagents'.
	denials []Denial
	// interrupt ends what holds the turn lock. It is nil while the session is idle.
	interrupt context.CancelCauseFunc
	// steerable says that a turn is running which will look at the queue again.
	steerable bool
	// wakes holds the times at which a note has lately started a turn.
	wakes []time.Time
}

// ID returns the session's ULID. It is for kcode's own modules, and may change in any release.
func (s *Session) ID() string { return s.id }

// Host returns the host that the session is open in. It is for kcode's own modules, and may change in any release.
func (s *Session) Host() *Host { return s.host }

// Lineage is where a session came from. It is for kcode's own modules, and may change in any release.
type Lineage struct {
	// Parent is the session whose subagent this is, and Agent the name of its kind, if it has one.
	Parent *Session
	Agent  string
	// Follows says that it was opened, empty, in place of another, and Forked that it was opened as a copy of one.
	Follows, Forked bool
}

// Lineage returns the session's. It is for kcode's own modules, and may change in any release.
func (s *Session) Lineage() Lineage {
	lineage := Lineage{Parent: s.parent, Follows: s.follows, Forked: s.forked}
	if s.agent != nil {
		lineage.Agent = s.agent.Name
	}
	return lineage
}

// Top returns the session that a subagent's works for, and any other as it is, nil too.
// It is for kcode's own modules, and may change in any release.
func (s *Session) Top() *Session {
	for s != nil && s.parent != nil {
		s = s.parent
	}
	return s
}

func (s *Session) parentID() string {
	if s.parent == nil {
		return ""
	}
	return s.parent.id
}

// Entries returns the conversation: the entries from the header to the last one, without other branches.
// It is for kcode's own modules, and may change in any release.
func (s *Session) Entries() []sessionlog.Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Conversation()
}

// Entry returns an entry of any branch. It is for kcode's own modules, and may change in any release.
func (s *Session) Entry(id string) (sessionlog.Entry, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Entry(id)
}

// Custom returns the custom entries of one kind, from every branch, oldest first.
// It is for kcode's own modules, and may change in any release.
func (s *Session) Custom(kind string) []sessionlog.Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Custom(kind)
}

// AppendCustom stores an extension's own entry, and returns its ID. Front ends do not show the kinds
// that start with "core.". It is for kcode's own modules, and may change in any release.
func (s *Session) AppendCustom(kind string, data json.RawMessage) (string, error) {
	return s.append(context.Background(), sessionlog.Entry{Type: sessionlog.CustomEntry, Kind: kind, Data: data})
}

func (s *Session) window() logstore.Window {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Window()
}

// append stores e, after its Parent or else the last entry, and then announces it.
func (s *Session) append(ctx context.Context, e sessionlog.Entry) (id string, err error) {
	s.mu.Lock()
	id, err = s.appendLocked(e)
	s.mu.Unlock()
	if id != "" {
		s.emit(ctx, event.EntryAddedData{ID: id, Type: string(e.Type)})
	}
	return id, err
}

// appendLocked returns an ID whenever the entry joined the conversation. If the disk refused it, it is
// written with the next one.
func (s *Session) appendLocked(e sessionlog.Entry) (string, error) {
	if s.closed {
		return "", errClosed
	}
	if e.Type == sessionlog.MessageEntry {
		e.Seen = s.readHashes.TakeUnsaved()
	}
	return s.log.Append(e)
}

func (s *Session) emit(ctx context.Context, data event.Data) { s.host.publish(ctx, s.id, data) }

// Branch makes the conversation end at an entry. What came after stays in the log, and Branch can
// return to it. It fails with [ErrBusy] during a turn. It is for kcode's own modules, and may change in any release.
func (s *Session) Branch(entryID string) error {
	select {
	case s.turnLock <- struct{}{}:
		defer func() { <-s.turnLock }()
	default:
		return ErrBusy
	}
	return s.branch(entryID)
}

// Exclusively waits until the session is idle, and runs work while no turn can start. [Session.Interrupt]
// ends work's context. branch is [Session.Branch] for work to call.
//
// It is for kcode's own modules, and may change in any release.
func (s *Session) Exclusively(ctx context.Context, work func(ctx context.Context, branch func(entryID string) error) error) error {
	ctx, release, err := s.acquire(ctx)
	if err != nil {
		return err
	}
	defer release()
	return work(ctx, s.branch)
}

func (s *Session) branch(entryID string) error {
	if _, ok := s.Entry(entryID); !ok {
		return fmt.Errorf("the session has no entry %q", entryID)
	}
	s.mu.Lock()
	s.toldMode = ""
	s.mu.Unlock()
	_, err := s.append(context.Background(), sessionlog.Entry{Type: sessionlog.BranchEntry, Parent: entryID})
	s.restoreReadHashes()
	s.emit(context.Background(), event.SessionBranchedData{ID: entryID})
	return err
}

// restoreReadHashes tells the file tools what the model has seen of files in the conversation as it now stands.
func (s *Session) restoreReadHashes() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readHashes.Restore(s.log.ReadHashes())
}

// Fork opens a new session with a copy of the conversation and the settings, but for the title.
// It is for kcode's own modules, and may change in any release.
func (s *Session) Fork() (*Session, error) {
	fork := s.host.createSession(s.host.store, &SessionOptions{Dir: s.dir, Root: s.root, Mode: s.currentMode()})
	s.mu.Lock()
	err := fork.log.CopyFrom(s.log)
	s.mu.Unlock()
	if err != nil {
		return nil, errors.Join(err, fork.log.Abandon())
	}
	fork.forked = true
	fork.restoreReadHashes()
	return fork, s.host.register(fork)
}
