package core

import (
	"errors"

	"kcode.invalid/kcode.git/core/support/plain"
)

// NewLike opens an empty session with the folders, mode, model, effort and style of s. The title may be empty.
//
// It is for kcode's own modules, and may change in any release.
func (s *Session) NewLike(title string) (next *Session, err error) {
	was := s.Status()
	opts := &SessionOptions{Mode: was.Mode, Root: was.Root, Dir: was.Dir}
	if plain.Line(title) == "" {
		next, err = s.host.NewSession(opts)
	} else {
		next, err = s.host.NewTitled(title, opts)
	}
	if err != nil {
		return nil, err
	}
	next.follows = true
	now := next.Status()
	if was.Model != now.Model && was.Model != "" {
		err = next.SetModel(was.Model)
	}
	if was.Effort != now.Effort {
		err = errors.Join(err, next.SetEffort(was.Effort))
	}
	if was.Style != now.Style {
		err = errors.Join(err, next.SetStyle(was.Style))
	}
	if err != nil {
		s.host.Warn(next.Context(s.host.life), "the new session has the default in place of a setting of the last one: %v", err)
	}
	return next, nil
}
