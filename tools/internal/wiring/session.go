package wiring

import (
	"context"
	"fmt"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/stock"
)

// SessionChoice names the session to work in. The zero value starts a new one.
// At most one of Latest, ID and Title may be set.
type SessionChoice struct {
	Latest bool
	// ID may be only the start of one, if that is unique.
	ID string
	// Title starts the session if there is none with that title.
	Title string
	// Fork goes on from a copy.
	Fork bool
	// Worktree gives a new session a git worktree of its own. When the host closes, WorktreeKept is
	// told where that is, if anything in it has changed.
	Worktree     bool
	WorktreeKept func(message string)
}

// Continues reports whether the choice may name a session that exists.
func (c SessionChoice) Continues() bool { return c.Latest || c.ID != "" || c.Title != "" }

// OpenSession opens the chosen session and makes it the active one. A model or an effort of the
// [Setup] replaces the session's own. The error holds [sessionlog.ErrNotFound] if there is no such session.
func (a *Agent) OpenSession(ctx context.Context, choice SessionChoice) (*core.Session, error) {
	s, err := a.findSession(ctx, choice)
	if err != nil {
		return nil, err
	}
	if a.setup.Model != "" {
		if err := s.SetModel(a.setup.Model); err != nil {
			return nil, &UsageError{err}
		}
	}
	if a.setup.Effort != "" {
		if err := s.SetEffort(a.setup.Effort); err != nil {
			return nil, &UsageError{err}
		}
	}
	a.Host.SetActive(s)
	return s, nil
}

func (a *Agent) findSession(ctx context.Context, choice SessionChoice) (_ *core.Session, err error) {
	host := a.Host
	if choice.Worktree {
		if _, err := host.Store().Titled(choice.Title); err != nil {
			return stock.InWorktree(ctx, host, choice.Title, choice.WorktreeKept)
		}
		return a.resumeInWorktree(choice.Title)
	}
	id := choice.ID
	switch {
	case choice.Latest:
		id, err = host.Store().Latest()
	case choice.Title != "" && choice.Fork:
		id, err = host.Store().Titled(choice.Title)
	case choice.Title != "":
		return host.Titled(choice.Title)
	case id == "":
		return host.NewSession(nil)
	}
	if err != nil {
		return nil, err
	}
	if choice.Fork {
		return host.ForkSession(id)
	}
	return host.OpenSession(id)
}

// resumeInWorktree refuses a session that would work in the user's own checkout.
func (a *Agent) resumeInWorktree(title string) (*core.Session, error) {
	s, err := a.Host.Titled(title)
	if err != nil {
		return nil, err
	}
	if root, _ := s.Folders(); root == a.Host.Project().Root {
		return nil, &UsageError{fmt.Errorf("the session %q has no worktree; leave --worktree out, or choose another title", title)}
	}
	return s, nil
}
