package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/logstore"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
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
		store = h.store.Children(above.id)
	}
	var err error
	if o.Agent != nil && o.Agent.Mode != "" && o.Mode == "" {
		if o.Mode, err = permission.ParseMode(o.Agent.Mode); err != nil {
			return nil, fmt.Errorf("agent %s: %w", o.Agent.Name, err)
		}
	}
	if o.Agent != nil && o.Parent != nil {
		agent := *o.Agent
		agent.Model = o.Parent.ModelFor(context.Background(), "the agent "+agent.Name, agent.Model, agent.UsersOwn)
		o.Agent = &agent
	}
	s := h.createSession(store, &o)
	if o.Title = plain.Line(o.Title); o.Title != "" {
		if _, err := s.appendLocked(sessionlog.Entry{Type: sessionlog.SettingEntry, Kind: "title", Text: o.Title}); err != nil {
			return nil, err
		}
	}
	return s, h.register(s)
}

func (h *Host) createSession(store logstore.Store, o *SessionOptions) *Session {
	s := h.sessionFor(o)
	s.log = store.Create(s.root)
	s.id = s.log.ID()
	return s
}

// storedSession returns the session of a log that was read, and reports any damage to that as a warning.
func (h *Host) storedSession(log *logstore.Log) (*Session, error) {
	s := h.sessionFor(&SessionOptions{})
	s.log, s.id = log, log.ID()
	if err := log.Damage(); err != nil {
		h.Warn(context.Background(), "%v", err)
	}
	if err := s.returnToFolder(); err != nil {
		return nil, errors.Join(err, log.Abandon())
	}
	return s, nil
}

// sessionFor returns a session that has no log yet.
func (h *Host) sessionFor(o *SessionOptions) *Session {
	s := &Session{host: h, parent: o.Parent, agent: o.Agent, mode: o.Mode, turnLock: make(chan struct{}, 1)}
	s.root, s.dir = h.Project().Root, h.Project().Dir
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
// [sessionlog.ErrInUse] while another process has it. Damage to the log is reported as a warning.
// It is for kcode's own modules, and may change in any release.
func (h *Host) OpenSession(id string) (*Session, error) {
	h.opening.Lock()
	defer h.opening.Unlock()
	return h.openSession(id)
}

func (h *Host) openSession(id string) (*Session, error) {
	if s := h.LiveSession(id); s != nil {
		return s, nil
	}
	id, err := h.store.Find(id)
	if err != nil {
		return nil, err
	}
	if s := h.LiveSession(id); s != nil {
		return s, nil
	}
	log, err := h.store.Open(id)
	if err != nil {
		return nil, err
	}
	s, err := h.storedSession(log)
	if err != nil {
		return nil, err
	}
	s.restoreReadHashes()
	return s, h.register(s)
}

// ForkSession opens a copy of a stored session, which another process may be writing.
// It is for kcode's own modules, and may change in any release.
func (h *Host) ForkSession(id string) (*Session, error) {
	id, err := h.store.Find(id)
	if err != nil {
		return nil, err
	}
	log, err := h.store.Peek(id)
	if err != nil {
		return nil, err
	}
	original, err := h.storedSession(log)
	if err != nil {
		return nil, err
	}
	return original.Fork()
}

// Titled returns the session with that title, and makes one if there is none. It fails with
// [sessionlog.ErrInUse] while another process has that session, even one that it has not stored yet.
// It is for kcode's own modules, and may change in any release.
func (h *Host) Titled(title string) (*Session, error) {
	if plain.Line(title) == "" {
		return nil, errEmptyTitle
	}
	h.opening.Lock()
	defer h.opening.Unlock()
	if s := h.findLive(func(s *Session) bool { return s.parent == nil && logstore.SameTitle(s.setting("title"), title) }); s != nil {
		return s, nil
	}
	id, err := h.store.Titled(title)
	if errors.Is(err, sessionlog.ErrNotFound) {
		s, err := h.NewTitled(title, nil)
		if !errors.Is(err, sessionlog.ErrTitleTaken) {
			return s, err
		}
		// Another process has just made it.
	}
	if id == "" {
		id, err = h.store.Titled(title)
	}
	if err != nil {
		return nil, err
	}
	return h.openSession(id)
}

// NewTitled is [Host.NewSession] for a title that no other session may have. It fails with
// [sessionlog.ErrTitleTaken] or [sessionlog.ErrInUse] if one has.
//
// It is for kcode's own modules, and may change in any release.
func (h *Host) NewTitled(title string, opts *SessionOptions) (*Session, error) {
	s := h.createSession(h.store, cmp.Or(opts, &SessionOptions{}))
	title = plain.Line(title)
	if err := s.log.ClaimTitle(title); err != nil {
		return nil, err
	}
	if _, err := s.appendLocked(sessionlog.Entry{Type: sessionlog.SettingEntry, Kind: "title", Text: title}); err != nil {
		return nil, errors.Join(err, s.log.Abandon())
	}
	return s, h.register(s)
}

// Active returns the session that the user is in, else the latest stored one that is not in a worktree, else a new one.
// It is for kcode's own modules, and may change in any release.
func (h *Host) Active() (*Session, error) {
	h.opening.Lock()
	defer h.opening.Unlock()
	if s := h.current(); s != nil {
		return s, nil
	}
	id, err := h.store.LatestAtRoot()
	if err == nil {
		return h.openSession(id)
	}
	if !errors.Is(err, sessionlog.ErrNotFound) {
		return nil, err
	}
	s, err := h.NewSession(nil)
	if err == nil {
		h.SetActive(s)
	}
	return s, err
}

// SetActive says which session the user is in. Whatever the user submits says so too.
// It is for kcode's own modules, and may change in any release.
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
// It is for kcode's own modules, and may change in any release.
func (h *Host) Live() []*Session {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.live)
}

// LiveSession returns the open session with that ID, or nil. It is for kcode's own modules, and may change in any release.
func (h *Host) LiveSession(id string) *Session {
	return h.findLive(func(s *Session) bool { return s.id == id })
}

func (h *Host) findLive(match func(*Session) bool) *Session {
	live := h.Live()
	if i := slices.IndexFunc(live, match); i >= 0 {
		return live[i]
	}
	return nil
}

func (h *Host) register(s *Session) error {
	h.mu.Lock()
	if h.life.Err() != nil {
		h.mu.Unlock()
		return errors.Join(errors.New("the host is closed"), s.log.Abandon())
	}
	h.live = append(h.live, s)
	h.mu.Unlock()
	s.emit(context.Background(), event.SessionOpenedData{Parent: s.parentID()})
	return nil
}

// unregister forgets a session that has closed, and announces that once.
func (h *Host) unregister(s *Session) {
	h.mu.Lock()
	registered := slices.Contains(h.live, s)
	h.live = slices.DeleteFunc(h.live, func(other *Session) bool { return other == s })
	if h.active == s {
		h.active = nil
	}
	h.mu.Unlock()
	if registered {
		s.emit(context.Background(), event.SessionClosedData{})
	}
}

// Sessions returns a project's saved sessions, for a program that has no host. It reads nothing yet.
// It is for kcode's own modules, and may change in any release.
func Sessions(p *project.Project) sessionlog.Store { return logstore.NewStore(p) }
