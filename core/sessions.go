package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/jsonl"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/plain"
)

// SessionOptions set up a new [Session].
type SessionOptions struct {
	Title string
	// Mode defaults to the agent's, else the parent's, else the configured one.
	Mode permission.Mode
	// Parent makes it a subagent's session. That has its parent's model, folders and tools unless told
	// otherwise, never a freer mode, and none of its conversation; what it spends counts for the parent too.
	Parent *Session
	// Agent sets the prompt, and narrows the tools.
	Agent *Agent
	// Root, such as a git worktree, takes the place of the project's folder. Dir defaults to it.
	Root, Dir string
}

// NewSession opens an empty session. Nothing is stored until it has a message.
func (h *Host) NewSession(opts *SessionOptions) (*Session, error) {
	var o SessionOptions
	if opts != nil {
		o = *opts
	}
	store := h.store
	for above := o.Parent; above != nil; above = above.parent {
		store = h.store.children(above.id)
	}
	var err error
	if o.Agent != nil && o.Agent.Mode != "" && o.Mode == "" {
		if o.Mode, err = permission.ParseMode(o.Agent.Mode); err != nil {
			return nil, fmt.Errorf("agent %s: %w", o.Agent.Name, err)
		}
	}
	if o.Agent != nil && o.Agent.Model != "" && h.CheckModel(o.Agent.Model) != nil {
		agent := *o.Agent
		h.Warn(context.Background(), "the agent %s asks for the model %s, which is not set up here, so it gets the session's", agent.Name, agent.Model)
		agent.Model, o.Agent = "", &agent
	}
	s := h.newSession(store, &o)
	if o.Title = plain.Line(o.Title); o.Title != "" {
		_, err = s.appendLocked(Entry{Type: SettingEntry, Kind: "title", Text: o.Title})
	}
	return s, cmp.Or(err, h.admit(s))
}

func (h *Host) newSession(store Store, o *SessionOptions) *Session {
	s := h.session(store, nextID(""), o)
	header := Entry{Type: HeaderEntry, ID: s.id, Time: time.Now().Truncate(time.Millisecond), Version: sessionVersion, Text: s.root}
	_ = s.put(header) // it holds nothing that JSON cannot
	return s
}

func (h *Host) session(store Store, id string, o *SessionOptions) *Session {
	s := &Session{host: h, id: id, path: store.path(id), parent: o.Parent, agent: o.Agent, mode: o.Mode, tree: newTree(), slot: make(chan struct{}, 1)}
	s.log, s.root, s.dir = jsonl.NewWriter(s.path), h.Project().Root, h.Project().Dir
	if o.Parent != nil {
		s.root, s.dir = o.Parent.root, o.Parent.dir
	}
	if o.Root != "" {
		s.root, s.dir = o.Root, o.Root
	}
	s.dir = cmp.Or(o.Dir, s.dir)
	return s
}

// OpenSession returns a stored session, or the one that is already open under that ID. It fails with
// [ErrSessionInUse] while another process has it. Damage to the log is reported as a warning.
func (h *Host) OpenSession(id string) (*Session, error) {
	h.opening.Lock()
	defer h.opening.Unlock()
	return h.openSession(id)
}

func (h *Host) openSession(id string) (*Session, error) {
	if s := h.findLive(func(s *Session) bool { return s.id == id }); s != nil {
		return s, nil
	}
	id, err := h.store.find(id)
	if err != nil {
		return nil, err
	}
	if s := h.findLive(func(s *Session) bool { return s.id == id }); s != nil {
		return s, nil
	}
	s := h.session(h.store, id, &SessionOptions{})
	if err := s.log.Lock(); errors.Is(err, ErrSessionInUse) {
		return nil, fmt.Errorf("session %s is %w; leave it there first, or go on from a copy with --fork", id, err)
	} else if err != nil {
		return nil, err
	}
	if err := s.read(); err != nil {
		return nil, errors.Join(err, s.log.Close())
	}
	s.recallFiles()
	return s, h.admit(s)
}

func (s *Session) read() error {
	t, damage, err := readTree(s.path)
	if err != nil {
		return err
	}
	s.tree, s.begun = t, true
	if err := damage.report(s.path); err != nil {
		s.host.Warn(context.Background(), "%v", err)
	}
	s.returnToWorktree()
	if damage.torn {
		// It reaches the file with the next entry, so that reading a session changes nothing.
		return s.put(Entry{Type: repairEntry, Kind: "torn", ID: nextID(t.last()), Parent: t.last(), Time: time.Now()})
	}
	return nil
}

// returnToWorktree puts a session that was read back in the folder that it began in.
func (s *Session) returnToWorktree() {
	if len(s.tree.entries) == 0 {
		return
	}
	header := s.tree.entries[0]
	if header.Type != HeaderEntry || header.Text == s.root || !strings.Contains(filepath.ToSlash(header.Text), "/worktrees/"+s.host.Project().Key()+"/") {
		return
	}
	if _, err := os.Stat(header.Text); err != nil {
		s.host.Warn(context.Background(), "this session's worktree %s is gone, so it goes on in %s", header.Text, s.root)
		return
	}
	s.root, s.dir = header.Text, header.Text
}

// ForkSession opens a copy of a stored session, which another process may be writing.
func (h *Host) ForkSession(id string) (*Session, error) {
	id, err := h.store.find(id)
	if err != nil {
		return nil, err
	}
	original := h.session(h.store, id, &SessionOptions{})
	if err := original.read(); err != nil {
		return nil, err
	}
	return original.Fork()
}

// Titled returns the session with that title, and makes one if there is none.
func (h *Host) Titled(title string) (*Session, error) {
	if plain.Line(title) == "" {
		return nil, errEmptyTitle
	}
	h.opening.Lock()
	defer h.opening.Unlock()
	if s := h.findLive(func(s *Session) bool { return s.parent == nil && sameTitle(s.setting("title"), title) }); s != nil {
		return s, nil
	}
	id, err := h.store.Titled(title)
	if errors.Is(err, ErrNoSession) {
		return h.NewSession(&SessionOptions{Title: title})
	}
	if err != nil {
		return nil, err
	}
	return h.openSession(id)
}

// Active returns the session that the user is in, else the latest stored one, else a new one.
func (h *Host) Active() (*Session, error) {
	h.opening.Lock()
	defer h.opening.Unlock()
	if s := h.current(); s != nil {
		return s, nil
	}
	id, err := h.store.Latest()
	if err == nil {
		return h.openSession(id)
	}
	if !errors.Is(err, ErrNoSession) {
		return nil, err
	}
	s, err := h.NewSession(nil)
	if err == nil {
		h.SetActive(s)
	}
	return s, err
}

// SetActive says which session the user is in. Whatever the user submits says so too.
func (h *Host) SetActive(s *Session) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.active = s
}

func (h *Host) current() *Session {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.active
}

// Live returns the open sessions, subagents' too, oldest first.
func (h *Host) Live() []*Session {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.live)
}

func (h *Host) findLive(match func(*Session) bool) *Session {
	live := h.Live()
	if i := slices.IndexFunc(live, match); i >= 0 {
		return live[i]
	}
	return nil
}

func (h *Host) admit(s *Session) error {
	h.mu.Lock()
	if h.life.Err() != nil {
		h.mu.Unlock()
		return errors.Join(errors.New("the host is closed"), s.log.Close())
	}
	h.live = append(h.live, s)
	h.mu.Unlock()
	s.emit(context.Background(), event.SessionOpenedData{Parent: s.Status().Parent})
	return nil
}

func (h *Host) dismiss(s *Session) {
	h.mu.Lock()
	h.live = slices.DeleteFunc(h.live, func(other *Session) bool { return other == s })
	if h.active == s {
		h.active = nil
	}
	h.mu.Unlock()
	s.emit(context.Background(), event.SessionClosedData{})
}
