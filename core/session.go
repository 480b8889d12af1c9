package core

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/readhash"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// ErrBusy says that something cannot be done while a turn runs. See [Session.WhenIdle].
var ErrBusy = errors.New("a turn is running; wait for it, or interrupt it")

var errClosed = errors.New("the session is closed")

// Session is one conversation. It is safe for concurrent use, and runs one turn at a time.
type Session struct {
	host   *Host
	id     string
	parent *Session
	agent  *Agent
	// root and dir are those of its tool calls.
	root, dir  string
	readHashes readhash.Table
	// slot is held by whatever extends the conversation: a turn, a summary or a change of branch.
	slot chan struct{}
	// ending is held from just before a turn frees the slot until its last event is out. So the session
	// is idle for whoever hears that event, and yet the slot's next holder comes after it.
	ending sync.Mutex

	// No event is raised while mu is held, so a listener may ask for the status.
	mu  sync.Mutex
	log *sessionlog.Log
	// started says that the SessionStart hooks have run, and the SessionEnd hooks have not.
	started bool
	closed  bool
	mode    permission.Mode
	// rules are those that the user has allowed for this session.
	rules permission.Rules
	// toldMode is the mode that the model last heard of.
	toldMode     permission.Mode
	instructions *instructions
	// interrupt ends what holds the slot. steerable says that this is a turn which will look at the queue again.
	interrupt context.CancelCauseFunc
	steerable bool
	// startNotes is what the SessionStart hooks returned, until a prompt carries it. The slot guards it.
	startNotes []string
	woken      []time.Time
}

// ID returns the session's ULID.
func (s *Session) ID() string { return s.id }

// Host returns the host that the session is open in.
func (s *Session) Host() *Host { return s.host }

// Entries returns the conversation: the entries from the header to the last one, without other branches.
func (s *Session) Entries() []sessionlog.Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Conversation()
}

// Entry returns an entry of any branch.
func (s *Session) Entry(id string) (sessionlog.Entry, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Entry(id)
}

// Custom returns the custom entries of one kind, from every branch, oldest first.
func (s *Session) Custom(kind string) []sessionlog.Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Custom(kind)
}

// AppendCustom stores an extension's own entry, and returns its ID. Front ends do not show the kinds
// that start with "core.".
func (s *Session) AppendCustom(kind string, data json.RawMessage) (string, error) {
	return s.append(context.Background(), sessionlog.Entry{Type: sessionlog.CustomEntry, Kind: kind, Data: data})
}

func (s *Session) window() sessionlog.Window {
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
// return to it. It fails with [ErrBusy] during a turn.
func (s *Session) Branch(entryID string) error {
	if _, ok := s.Entry(entryID); !ok {
		return fmt.Errorf("the session has no entry %q", entryID)
	}
	select {
	case s.slot <- struct{}{}:
		defer func() { <-s.slot }()
	default:
		return ErrBusy
	}
	s.mu.Lock()
	s.toldMode = ""
	s.mu.Unlock()
	_, err := s.append(context.Background(), sessionlog.Entry{Type: sessionlog.BranchEntry, Parent: entryID})
	s.recallFiles()
	s.emit(context.Background(), event.SessionBranchedData{ID: entryID})
	return err
}

// recallFiles tells the file tools what the model has seen of files in the conversation as it now stands.
func (s *Session) recallFiles() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readHashes.Restore(s.log.ReadHashes())
}

// Fork opens a new session with a copy of the conversation and the settings, but for the title.
func (s *Session) Fork() (*Session, error) {
	fork := s.host.createSession(s.host.store, &SessionOptions{Dir: s.dir, Root: s.root, Mode: s.currentMode()})
	s.mu.Lock()
	err := fork.log.CopyFrom(s.log)
	s.mu.Unlock()
	if err != nil {
		return nil, errors.Join(err, fork.log.Abandon())
	}
	fork.recallFiles()
	return fork, s.host.admit(fork)
}

// Close interrupts the turn, waits for it, and frees the session for other processes.
func (s *Session) Close() error {
	for waiting := true; waiting; {
		s.Interrupt()
		select {
		case s.slot <- struct{}{}:
			waiting = false
			s.awaitEnding()
		case <-time.After(50 * time.Millisecond): // the next in line took the slot, or the turn is slow to end
		}
	}
	s.end()
	s.mu.Lock()
	again := s.closed
	var err error
	if !again {
		s.closed = true
		err = s.log.Close()
	}
	s.mu.Unlock()
	<-s.slot
	if !again {
		s.host.dismiss(s)
	}
	return err
}
