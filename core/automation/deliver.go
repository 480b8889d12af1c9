package automation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/automation/internal/socket"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// A `-p` run has no socket, so its session can only be waited for.
const (
	sessionPatience = 30 * time.Minute
	sessionPoll     = 500 * time.Millisecond
)

// job is what a session is given. It can be sent to the process that has the session.
type job struct {
	Target target `json:"target"`
	Source string `json:"source"`
	Text   string `json:"text"`
	// Command says that Text is a slash command, and Note that it is for [core.Session.Inject].
	Command   bool     `json:"command,omitempty"`
	Note      bool     `json:"note,omitempty"`
	Typed     string   `json:"typed,omitempty"`
	Context   []string `json:"context,omitempty"`
	Allow     []string `json:"allow,omitempty"`
	MaxRounds int      `json:"max_rounds,omitempty"`
	MaxCost   float64  `json:"max_cost,omitempty"`
}

// target picks a session. The zero value is the active one.
type target struct {
	ID    string `json:"id,omitempty"`
	Title string `json:"title,omitempty"`
	New   bool   `json:"new,omitempty"`
	// tree is a worktree whose session is about to open in this host, for a subagent of asker if that is set.
	tree, asker string
}

// outcome is what a job came to.
type outcome struct {
	Session string `json:"session,omitempty"`
	// Text is the model's reply, and Output a command's.
	Text   string `json:"text,omitempty"`
	Output string `json:"output,omitempty"`
	// Denied counts the refused calls, and Denial describes the first.
	Denied int    `json:"denied,omitempty"`
	Denial string `json:"denial,omitempty"`
}

// progress says that a job has got its Session, or else that a call which can write has begun or ended.
type progress struct {
	Session string    `json:"session,omitempty"`
	Call    string    `json:"call,omitempty"`
	At      time.Time `json:"at,omitzero"`
	Ended   bool      `json:"ended,omitempty"`
	// Path is the one file that the call writes, from the project's root, or empty if it may write any.
	Path string `json:"path,omitempty"`
}

// Inject gives a note to the active session, as [core.Session.Inject] does. If another host has that
// session, the note goes there.
func (s *Service) Inject(in core.Input) error {
	ctx, cancel := context.WithTimeout(s.life, answerTime)
	defer cancel()
	note := job{Note: true, Source: in.Source, Text: in.Text, Typed: in.Typed}
	_, err := s.runHere(ctx, note, nil)
	if errors.Is(err, sessionlog.ErrInUse) {
		_, err = s.attempt(ctx, note, func(progress) {})
	}
	return err
}

// deliver runs a job to its end, once its session can be had.
func (s *Service) deliver(ctx context.Context, j job, tell func(progress)) (outcome, error) {
	for tries := 1; ; tries++ {
		out, err := s.attempt(ctx, j, tell)
		switch {
		case !errors.Is(err, sessionlog.ErrInUse):
			return out, err
		case tries > int(sessionPatience/sessionPoll):
			return out, dropped{fmt.Errorf("another process has kept its session for %v", sessionPatience)}
		case tries == 10:
			s.host.Warn(ctx, "%s waits for its session, which another process has", j.Source)
		}
		select {
		case <-time.After(sessionPoll):
		case <-ctx.Done():
			return out, context.Cause(ctx)
		}
	}
}

func (s *Service) attempt(ctx context.Context, j job, tell func(progress)) (outcome, error) {
	if owner := s.owner(ctx, &j.Target); owner != "" {
		return forward(ctx, owner, j, tell)
	}
	return s.runHere(ctx, j, tell)
}

// owner returns the socket of the other host that has the session, or "". It may pin the target down.
func (s *Service) owner(ctx context.Context, t *target) string {
	if t.New || t.tree != "" || s.sessions.live(t.ID) != nil {
		return ""
	}
	st := s.station.Load()
	others := survey(ctx, s.host.Project(), st.socket())
	if len(others) == 0 {
		return ""
	}
	id := t.ID
	if t.Title != "" {
		id, _ = s.host.Store().Titled(t.Title) // one with no message yet is not stored
	} else if id == "" {
		user := slices.MaxFunc(others, func(a, b peer) int { return a.used.Compare(b.used) })
		if user.used.After(st.lastUsed()) {
			return user.socket
		}
		if s.host.Attended(s.life) {
			return ""
		}
		id, _ = s.host.Store().Latest() // with none, one is made here
	}
	for _, other := range others {
		if open := other.find(id, t.Title); open != "" {
			*t = target{ID: open}
			return other.socket
		}
	}
	return ""
}

// forward reports a host that ended before the job began as a session in use, which is tried again.
func forward(ctx context.Context, owner string, j job, tell func(progress)) (outcome, error) {
	began := false
	last, err := ask(ctx, owner, request{Op: opJob, Job: &j}, func(p progress) {
		began = true
		tell(p)
	})
	if !began && ctx.Err() == nil && (last.Again || errors.Is(err, socket.ErrGone)) {
		err = fmt.Errorf("the session is %w", sessionlog.ErrInUse)
	}
	return last.Outcome, err
}

func (s *Service) runHere(ctx context.Context, j job, tell func(progress)) (outcome, error) {
	if !j.Note { // which a plugin may send while it loads
		if err := s.host.Ready(ctx); err != nil {
			return outcome{}, err
		}
	}
	session, leave, err := s.sessions.enter(ctx, j.Target)
	if err != nil {
		return outcome{}, err
	}
	defer leave()
	in := core.Input{
		Text: j.Text, Typed: j.Typed, Context: j.Context, Allow: j.Allow, MaxRounds: j.MaxRounds, MaxCost: j.MaxCost,
		Source: j.Source, Intent: event.Automation, Unattended: !j.Note,
	}
	if j.Note {
		session.Inject(in)
		return outcome{Session: session.ID()}, nil
	}
	if err := cmp.Or(session.WhenIdle(ctx), context.Cause(ctx)); err != nil {
		return outcome{}, err
	}
	id := s.sessions.top(session.ID())
	tell(progress{Session: id})
	defer s.followWrites(j.Source, tell)()
	submit := session.Prompt
	if j.Command {
		submit = session.Submit
	}
	result, err := submit(ctx, in)
	out := outcome{Session: id, Text: result.Text, Output: result.Output.Text, Denied: len(result.Denials)}
	if out.Denied > 0 {
		first := result.Denials[0]
		out.Denial = first.Tool + ": " + plain.Clip(first.Reason, 200)
		if len(first.Rules) > 0 {
			out.Denial += "; to allow it, add " + strings.Join(first.Rules, " and ") + " to the hook's allow list"
		}
	}
	return out, err
}
