package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/automation/internal/control"
	"kcode.invalid/kcode.git/core/automation/internal/delivery"
	"kcode.invalid/kcode.git/core/automation/internal/hook"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/record"
	"kcode.invalid/kcode.git/core/support/suggest"
)

const (
	ticketVersion = 1
	// maxTicketAge is how long a trigger waits for the next host.
	maxTicketAge = 24 * time.Hour
)

// ticket is an accepted trigger, for one hook, as it is stored.
type ticket struct {
	Version  int       `json:"version"`
	Hook     string    `json:"hook"`
	Accepted time.Time `json:"accepted"`
	control.Trigger
}

func triggerRun(h *hook.Hook, t control.Trigger) *run {
	return &run{hook: h, text: strings.ToValidUTF8(t.Text, "\ufffd"), title: plain.Line(t.Session)}
}

// hooksFor returns the hooks that handle a trigger. That there is none is an error.
func (r *Runner) hooksFor(t control.Trigger) (hook.Set, error) {
	all, source := r.Hooks(), hook.TriggerSource(t.Name)
	if hooks := all.On(source); len(hooks) > 0 {
		return hooks, t.Check()
	}
	known := all.Triggers()
	if len(known) == 0 {
		return nil, fmt.Errorf("no hook handles the trigger %q, or any other; add one with on = %q", t.Name, source)
	}
	hint := suggest.Hint(t.Name, known)
	return nil, fmt.Errorf("no hook handles the trigger %q%s; the known ones are %s", t.Name, hint, strings.Join(known, ", "))
}

// FireAndWait runs a trigger's hooks, after any triggers that an earlier host left. It returns the hooks'
// replies, also beside an error.
func (r *Runner) FireAndWait(ctx context.Context, t control.Trigger) (replies []string, _ error) {
	hooks, err := r.hooksFor(t)
	if err != nil {
		return nil, err
	}
	r.AdoptTriggers()
	if err := r.host.Wait(ctx); err != nil {
		return nil, err
	}
	var failures []error
	for _, h := range hooks {
		out, err := r.await(ctx, triggerRun(h, t))
		if reply := cmp.Or(out.Text, out.Output); reply != "" {
			replies = append(replies, reply)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("hook %q: %w", h.Name, err))
		}
	}
	return replies, errors.Join(failures...)
}

func (r *Runner) await(ctx context.Context, n *run) (control.Outcome, error) {
	if err := context.Cause(ctx); err != nil {
		return control.Outcome{}, err
	}
	var out control.Outcome
	ended := make(chan error, 1)
	n.onEnded = func(o control.Outcome, err error) {
		out = o
		ended <- err
	}
	r.fire(n)
	select {
	case err := <-ended:
		return out, err
	case <-r.life.Done():
		return control.Outcome{}, ErrClosing
	case <-ctx.Done():
		return control.Outcome{}, context.Cause(ctx)
	}
}

// Accept stores a trigger for each of its hooks and queues it. It returns the hooks that took it, and
// why the others did not.
func (r *Runner) Accept(t control.Trigger) (took []string, _ error) {
	r.AdoptTriggers() // a host may have ended since this one started
	hooks, err := r.hooksFor(t)
	if err != nil {
		return nil, err
	}
	var refusals []error
	for _, h := range hooks {
		if err := r.acceptFor(h, t); err != nil {
			refusals = append(refusals, fmt.Errorf("hook %q dropped the trigger: %w", h.Name, err))
			continue
		}
		took = append(took, h.Name)
	}
	return took, errors.Join(refusals...)
}

// acceptFor refuses now what would be dropped later, while the sender can still be told.
func (r *Runner) acceptFor(h *hook.Hook, t control.Trigger) (err error) {
	if err := r.checkTrust(h); err != nil {
		return err
	}
	if err := r.state.afford(h); err != nil {
		return err
	}
	n := triggerRun(h, t)
	if n.ticket, err = r.spool.Put(ticket{ticketVersion, h.Name, time.Now(), t}); err != nil {
		return err
	}
	if err := r.enqueue(n); err != nil {
		n.ticket.Done()
		return err
	}
	return nil
}

// AdoptTriggers runs those that ended hosts had accepted. One that had begun is reported instead: it may
// have deployed or posted something already.
func (r *Runner) AdoptTriggers() {
	tickets, err := r.spool.Adopt()
	if err != nil {
		r.host.Warn(r.life, "cannot take over the triggers of an earlier kcode: %v", err)
	}
	for _, stored := range tickets {
		var t ticket
		if err := record.Read(stored.Path(), ticketVersion, &t); err != nil {
			r.host.Warn(r.life, "a trigger from before was not run: %v", err)
			continue
		}
		h := r.Hooks().On(hook.TriggerSource(t.Name)).Named(t.Hook)
		n := triggerRun(cmp.Or(h, &hook.Hook{Hook: config.Hook{Name: t.Hook}}), t.Trigger)
		n.ticket = stored
		var why error
		switch {
		case stored.Started():
			why = errors.New("kcode ended while it ran, and what it had done by then must not be done twice")
		case time.Since(t.Accepted) > maxTicketAge:
			why = errors.New("no kcode ran in the day after it was accepted")
		case h == nil:
			why = errHookGone
		default:
			r.fire(n)
			continue
		}
		r.conclude(n, control.Outcome{}, delivery.Dropped(why))
	}
}
