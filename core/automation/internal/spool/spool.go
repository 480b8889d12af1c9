// Package spool keeps accepted work on disk until it is done, so that the work of a process that ends
// passes to the next.
//
// Each process has a folder, and holds a lock beside it for as long as it lives.
package spool

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
	"github.com/oklog/ulid/v2"
)

const waiting, started = ".json", ".started"

// Spool is one process's work. It is safe for concurrent use, and touches nothing until it is used.
type Spool struct {
	dir, own string

	mu   sync.Mutex
	lock *flock.Flock
}

// New returns a spool in dir, which all processes share.
func New(dir string) *Spool {
	own := filepath.Join(dir, ulid.Make().String())
	return &Spool{dir: dir, own: own, lock: flock.New(own + ".lock")}
}

// Ticket is one piece of work. The methods of a nil one do nothing.
type Ticket struct{ stem, state string }

// Path returns the ticket's file.
func (t *Ticket) Path() string { return t.stem + t.state }

// Started reports whether [Ticket.Start] was called, in any process.
func (t *Ticket) Started() bool { return t.state == started }

// Start notes that the work may have had effects from now on.
func (t *Ticket) Start() {
	if t != nil && os.Rename(t.Path(), t.stem+started) == nil {
		t.state = started
	}
}

// Done removes the ticket.
func (t *Ticket) Done() {
	if t != nil {
		os.Remove(t.Path()) // if it stays, it is reported as cut short
	}
}

// open takes the lock before it makes the folder, so a folder without a holder is always an orphan.
func (s *Spool) open() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	if err := s.lock.Lock(); err != nil {
		return err
	}
	return os.MkdirAll(s.own, 0o700)
}

// Put stores work as JSON, and returns once that would outlast a crash.
func (s *Spool) Put(work any) (*Ticket, error) {
	data, err := json.Marshal(work)
	if err == nil {
		err = s.open()
	}
	if err != nil {
		return nil, err
	}
	t := &Ticket{filepath.Join(s.own, ulid.Make().String()), waiting}
	return t, atomic.WriteFile(t.Path(), bytes.NewReader(data))
}

// Adopt takes over the tickets of the processes that have ended, and returns them oldest first.
func (s *Spool) Adopt() (tickets []*Ticket, failure error) {
	owners, _ := os.ReadDir(s.dir) // there is none before the first Put
	for _, owner := range owners {
		if dir := filepath.Join(s.dir, owner.Name()); owner.IsDir() && dir != s.own {
			taken, err := s.take(dir)
			tickets, failure = append(tickets, taken...), errors.Join(failure, err)
		}
	}
	slices.SortFunc(tickets, func(a, b *Ticket) int { return strings.Compare(a.stem, b.stem) })
	return tickets, failure
}

func (s *Spool) take(dir string) (tickets []*Ticket, _ error) {
	lock := flock.New(dir + ".lock")
	if free, err := lock.TryLock(); !free {
		return nil, err
	}
	defer os.Remove(lock.Path())
	defer lock.Close()
	files, _ := os.ReadDir(dir) // another process may have taken it meanwhile
	for _, file := range files {
		state := filepath.Ext(file.Name())
		if state != waiting && state != started {
			continue // half written, and so never accepted
		}
		t := &Ticket{filepath.Join(s.own, strings.TrimSuffix(file.Name(), state)), state}
		if err := errors.Join(s.open(), os.Rename(filepath.Join(dir, file.Name()), t.Path())); err != nil {
			return tickets, err
		}
		tickets = append(tickets, t)
	}
	return tickets, os.RemoveAll(dir)
}

// Close leaves the tickets that are not done to the next process.
func (s *Spool) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lock.Locked() {
		empty := os.Remove(s.own) == nil
		s.lock.Close()
		if empty {
			os.Remove(s.lock.Path())
		}
	}
}
