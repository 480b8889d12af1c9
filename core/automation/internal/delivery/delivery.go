// Package delivery gives a job to its session. A session has one writer, so if another of the project's
// processes has it open, the job is sent there. It also opens the sessions that jobs need, and closes them again.
package delivery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/automation/internal/control"
	"kcode.invalid/kcode.git/core/automation/internal/socket"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
)

// A `-p` run has no socket, so its session can only be waited for.
const (
	sessionTimeout = 30 * time.Minute
	sessionPoll    = 500 * time.Millisecond
	// pollsBeforeWarning is when the user hears of such a wait.
	pollsBeforeWarning = 10
)

// DroppedError says why a job did not run at all.
type DroppedError struct{ error }

// Dropped marks an error as the reason why a job did not run at all.
func Dropped(why error) error { return DroppedError{why} }

func (d DroppedError) Unwrap() error { return d.error }

// Self describes this process as its peers see it. Both are zero if it does not listen.
type Self func() (socket string, lastUsed time.Time)

// Deliverer is one host's. It is safe for concurrent use.
type Deliverer struct {
	Sessions *Pool
	host     *core.Host
	self     Self
}

// New returns a deliverer. The host must mount the hooks that [AddHooks] sets.
func New(host *core.Host, self Self) *Deliverer {
	return &Deliverer{Sessions: newPool(host), host: host, self: self}
}

// Inject gives a note to the active session. If another host has that session, the note goes there.
func (d *Deliverer) Inject(in core.Input) error {
	ctx, cancel := context.WithTimeout(d.host.Context(), control.AnswerTimeout)
	defer cancel()
	note := control.Job{Note: true, Source: in.Source, Text: in.Text, Typed: in.Typed}
	_, err := d.RunHere(ctx, note, nil)
	if errors.Is(err, sessionlog.ErrInUse) {
		_, err = d.attempt(ctx, note, func(control.Progress) {})
	}
	return err
}

// Deliver runs a job to its end, once its session can be had. report must be safe for concurrent use, and may
// be called after Deliver has returned, for a command that the job left running.
func (d *Deliverer) Deliver(ctx context.Context, job control.Job, report func(control.Progress)) (control.Outcome, error) {
	for polls := 1; ; polls++ {
		out, err := d.attempt(ctx, job, report)
		switch {
		case !errors.Is(err, sessionlog.ErrInUse):
			return out, err
		case polls > int(sessionTimeout/sessionPoll):
			return out, Dropped(fmt.Errorf("another process has kept its session for %v", sessionTimeout))
		case polls == pollsBeforeWarning:
			d.host.Warn(ctx, "%s waits for its session, which another process has", job.Source)
		}
		select {
		case <-time.After(sessionPoll):
		case <-ctx.Done():
			return out, context.Cause(ctx)
		}
	}
}

func (d *Deliverer) attempt(ctx context.Context, job control.Job, report func(control.Progress)) (control.Outcome, error) {
	if owner := d.findOwner(ctx, &job.Target); owner != "" {
		return forward(ctx, owner, job, report)
	}
	return d.RunHere(ctx, job, report)
}

// StoredID returns the ID of the stored session that a target names, or "". It makes none.
func (d *Deliverer) StoredID(t control.Target) (id string) {
	switch {
	case t.Title != "":
		id, _ = d.host.Store().Titled(t.Title) // there may be none
	case t == control.Target{}:
		id, _ = d.host.Store().LatestAtRoot()
	default:
		id = t.ID
	}
	return id
}

// findOwner returns the socket of the other host that has the session, or "". It may narrow the target to an ID.
func (d *Deliverer) findOwner(ctx context.Context, t *control.Target) string {
	if t.New || t.Worktree != "" || d.host.LiveSession(t.ID) != nil {
		return ""
	}
	ownSocket, lastUsed := d.self()
	peers := control.Peers(ctx, d.host.Project(), ownSocket, false)
	if len(peers) == 0 {
		return ""
	}
	if t.ID == "" && t.Title == "" {
		// The active session is the one on screen wherever the user was last.
		latest := slices.MaxFunc(peers, func(a, b control.Peer) int { return a.Used.Compare(b.Used) })
		if latest.Used.After(lastUsed) {
			return latest.Socket
		}
		if d.host.Attended(d.host.Context()) {
			return ""
		}
	}
	id := d.StoredID(*t)
	for _, peer := range peers {
		if open := peer.Find(id, t.Title); open != "" {
			*t = control.Target{ID: open}
			return peer.Socket
		}
	}
	return ""
}

// forward reports a host that ended before the job began as a session in use, which is tried again.
func forward(ctx context.Context, owner string, job control.Job, report func(control.Progress)) (control.Outcome, error) {
	began := false
	answer, err := control.Ask(ctx, owner, control.Request{Op: control.OpJob, Job: &job}, func(p control.Progress) {
		began = true
		report(p)
	})
	if !began && ctx.Err() == nil && (answer.Again || errors.Is(err, socket.ErrGone)) {
		err = fmt.Errorf("the session is %w", sessionlog.ErrInUse)
	}
	return answer.Outcome, err
}

// RunHere runs a job in this process. It fails with [sessionlog.ErrInUse] if another has the session.
func (d *Deliverer) RunHere(ctx context.Context, job control.Job, report func(control.Progress)) (control.Outcome, error) {
	if !job.Note { // which a plugin may send while it loads
		if err := d.host.Ready(ctx); err != nil {
			return control.Outcome{}, err
		}
	}
	session, release, err := d.Sessions.acquire(ctx, job.Target)
	if err != nil {
		return control.Outcome{}, err
	}
	defer release()
	in := core.Input{
		Text: job.Text, Typed: job.Typed, Context: job.Context, Allow: job.Allow, MaxRounds: job.MaxRounds, MaxCost: job.MaxCost,
		Source: job.Source, Intent: event.Automation, Unattended: !job.Note,
	}
	if job.Note {
		session.Inject(in)
		return control.Outcome{Session: session.ID()}, nil
	}
	if err := session.WhenIdle(ctx); err != nil {
		return control.Outcome{}, err
	}
	if err := context.Cause(ctx); err != nil {
		return control.Outcome{}, err
	}
	id := session.Top().ID()
	report(control.Progress{Session: id})
	ctx, stop := reportWrites(ctx, d.host.Project().Root, report)
	defer stop()
	submit := session.Prompt
	if job.Command {
		submit = session.Submit
	}
	result, err := submit(ctx, in)
	return outcomeOf(id, result), err
}

func outcomeOf(session string, result *core.Result) control.Outcome {
	out := control.Outcome{Session: session, Text: result.Text, Output: result.Output.Text, Denied: len(result.Denials)}
	if out.Denied == 0 {
		return out
	}
	first := result.Denials[0]
	out.Denial = first.Tool + ": " + plain.Clip(first.Reason, 200)
	if len(first.Rules) > 0 {
		out.Denial += "; to allow it, add " + strings.Join(first.Rules, " and ") + " to the hook's allow list"
	}
	return out
}
