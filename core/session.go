package core

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/oklog/ulid/v2"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/jsonl"
	"kcode.invalid/kcode.git/core/internal/readhash"
	"kcode.invalid/kcode.git/core/permission"
)

// ErrBusy says that something cannot be done while a turn runs. See [Session.WhenIdle].
var ErrBusy = errors.New("a turn is running; wait for it, or interrupt it")

var errClosed = errors.New("the session is closed")

// Session is one conversation. It is safe for concurrent use, and runs one turn at a time.
type Session struct {
	host   *Host
	id     string
	path   string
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
	mu   sync.Mutex
	tree *tree
	log  *jsonl.Writer
	// begun is false until there is more to store than settings, and no file exists until then.
	begun bool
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
func (s *Session) Entries() []Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tree.branch()
}

// Entry returns an entry of any branch.
func (s *Session) Entry(id string) (Entry, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at, ok := s.tree.index[id]; ok {
		return s.tree.entries[at], true
	}
	return Entry{}, false
}

// Custom returns the custom entries of one kind, from every branch, oldest first.
func (s *Session) Custom(kind string) []Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []Entry
	for _, e := range s.tree.entries {
		if e.Type == CustomEntry && e.Kind == kind {
			found = append(found, e)
		}
	}
	return found
}

// AppendCustom stores an extension's own entry, and returns its ID. Front ends do not show the kinds
// that start with "core.".
func (s *Session) AppendCustom(kind string, data json.RawMessage) (string, error) {
	return s.append(context.Background(), Entry{Type: CustomEntry, Kind: kind, Data: data})
}

func (s *Session) window() []Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tree.window()
}

// append stores e, after its Parent or else the last entry, and then announces it.
func (s *Session) append(ctx context.Context, e Entry) (id string, err error) {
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
func (s *Session) appendLocked(e Entry) (string, error) {
	if s.closed {
		return "", errClosed
	}
	e.ID, e.Time = nextID(s.tree.last()), time.Now().Truncate(time.Millisecond)
	if e.Parent == "" {
		e.Parent = s.tree.last()
	}
	if e.Type == MessageEntry {
		e.Seen = s.readHashes.TakeUnsaved()
	}
	if err := s.put(e); err != nil {
		return "", err
	}
	s.begun = s.begun || e.Type != SettingEntry
	return e.ID, s.flush()
}

func (s *Session) put(e Entry) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false) // or a call's arguments would be other bytes after a resume
	err := encoder.Encode(e)
	if err == nil {
		s.tree.add(e)
		s.log.Append(bytes.TrimSpace(line.Bytes()))
	}
	return err
}

func (s *Session) flush() error {
	if !s.begun {
		return nil
	}
	if err := s.log.Flush(); err != nil {
		return fmt.Errorf("cannot save the session: %w; make room or mend that, and it is saved whole with its next entry", err)
	}
	return nil
}

// nextID returns a ULID above last, even if the clock was set back.
func nextID(last string) string {
	id := ulid.Make()
	if previous, err := ulid.Parse(last); err == nil && id.Compare(previous) <= 0 {
		_ = id.SetTime(previous.Time() + 1) // fails only past the year 10000
	}
	return id.String()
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
	_, err := s.append(context.Background(), Entry{Type: branchEntry, Parent: entryID})
	s.recallFiles()
	s.emit(context.Background(), event.SessionBranchedData{ID: entryID})
	return err
}

// recallFiles tells the file tools what the model has seen of files in the conversation as it now stands.
func (s *Session) recallFiles() {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := map[string]string{}
	for _, at := range s.tree.path {
		maps.Copy(seen, s.tree.entries[at].Seen)
	}
	s.readHashes.Restore(seen)
}

// Fork opens a new session with a copy of the conversation and the settings, but for the title.
func (s *Session) Fork() (*Session, error) {
	status := s.Status()
	fork := s.host.newSession(s.host.store, &SessionOptions{Dir: s.dir, Root: s.root, Mode: status.Mode})
	s.mu.Lock()
	entries, settings := s.tree.branch(), make([]Entry, 0, 3)
	for _, kind := range []string{"model", "effort", "style"} {
		if value, ok := s.tree.settings[kind]; ok {
			settings = append(settings, Entry{Type: SettingEntry, Kind: kind, Text: value})
		}
	}
	s.mu.Unlock()
	var err error
	for _, e := range entries {
		if !slices.Contains([]EntryType{HeaderEntry, SettingEntry, queuedEntry}, e.Type) {
			e.Parent = fork.tree.last()
			fork.begun, err = true, errors.Join(err, fork.put(e))
		}
	}
	for _, e := range settings {
		_, failed := fork.appendLocked(e)
		err = errors.Join(err, failed)
	}
	if err = errors.Join(err, fork.flush()); err != nil {
		return nil, errors.Join(err, fork.log.Close())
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
		s.closed, err = true, errors.Join(s.flush(), s.log.Close())
	}
	s.mu.Unlock()
	<-s.slot
	if !again {
		s.host.dismiss(s)
	}
	return err
}
