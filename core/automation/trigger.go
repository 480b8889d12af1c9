package automation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/internal/record"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/suggest"
)

const (
	maxText       = 256 << 10
	ticketVersion = 1
	// maxAge is how long a trigger waits for the next host.
	maxAge = 24 * time.Hour
)

// Trigger fires the hooks that are on "webhook:NAME".
type Trigger struct {
	Name string `json:"name"`
	// Text reaches the model marked as data. It may have up to 256 KiB.
	Text string `json:"text,omitempty"`
	// Session is the title of a session to use in place of the hooks' own.
	Session string `json:"session,omitempty"`
}

// ticket is an accepted trigger, for one hook, as it is stored.
type ticket struct {
	Version  int       `json:"version"`
	Hook     string    `json:"hook"`
	Accepted time.Time `json:"accepted"`
	Trigger
}

func (t Trigger) check() error {
	if len(t.Text) > maxText {
		return fmt.Errorf("the trigger's text is over the limit of %d KiB; save it to a file and name that", maxText>>10)
	}
	return nil
}

// on accepts the name as the settings spell it too.
func (t Trigger) on() string { return onTrigger + strings.TrimPrefix(plain.Line(t.Name), onTrigger) }

func (t Trigger) firing() *firing {
	return &firing{text: strings.ToValidUTF8(t.Text, "\ufffd"), title: plain.Line(t.Session)}
}

func unhandled(t Trigger, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("no hook handles the trigger %q, or any other; add one with on = %q", t.Name, t.on())
	}
	return fmt.Errorf("no hook handles the trigger %q%s; the known ones are %s", t.Name, suggest.Hint(t.Name, known), strings.Join(known, ", "))
}

// triggers returns the names that the hooks answer to.
func (s *Service) triggers() (names []string) {
	for _, h := range *s.hooks.Load() {
		if name, ok := strings.CutPrefix(h.On, onTrigger); ok && h.works() {
			names = append(names, name)
		}
	}
	return union(names, nil)
}

// Fire runs a trigger's hooks from this host, after any triggers that an earlier host left, and waits.
// It returns the hooks' replies, also beside an error.
func (s *Service) Fire(ctx context.Context, t Trigger) (replies []string, _ error) {
	hooks := s.listening(t.on())
	if len(hooks) == 0 {
		return nil, unhandled(t, s.triggers())
	}
	if err := t.check(); err != nil {
		return nil, err
	}
	s.adopt()
	if err := s.host.Wait(ctx); err != nil {
		return nil, err
	}
	var failures []error
	for _, h := range hooks {
		out, err := s.runAndWait(ctx, h, t.firing())
		if reply := cmp.Or(out.Text, out.Output); reply != "" {
			replies = append(replies, reply)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("hook %q: %w", h.Name, err))
		}
	}
	return replies, errors.Join(failures...)
}

func (s *Service) runAndWait(ctx context.Context, h *hook, f *firing) (outcome, error) {
	var out outcome
	ended := make(chan error, 1)
	f.ended = func(o outcome, err error) { out = o; ended <- err }
	if err := cmp.Or(context.Cause(ctx), s.life.Err()); err != nil {
		return outcome{}, err
	}
	s.fire(h, f)
	select {
	case err := <-ended:
		return out, err
	case <-s.life.Done():
		return outcome{}, errClosing
	case <-ctx.Done():
		return outcome{}, context.Cause(ctx)
	}
}

// accept stores a trigger for each of its hooks and queues it. It returns the hooks that took it, and
// why the others did not.
func (s *Service) accept(t Trigger) (took []string, _ error) {
	s.adopt() // a host may have ended since this one started
	var refusals []error
	for _, h := range s.listening(t.on()) {
		if err := s.acceptFor(h, t); err != nil {
			refusals = append(refusals, fmt.Errorf("hook %q dropped the trigger: %w", h.Name, err))
		} else {
			took = append(took, h.Name)
		}
	}
	return took, errors.Join(refusals...)
}

// acceptFor refuses now what would be dropped later, while the sender can still be told.
func (s *Service) acceptFor(h *hook, t Trigger) error {
	err := cmp.Or(t.check(), s.vouch(h), s.ledger.afford(h))
	if err != nil {
		return err
	}
	f := t.firing()
	if f.ticket, err = s.spool.Put(ticket{ticketVersion, h.Name, time.Now(), t}); err != nil {
		return err
	}
	if err = s.offer(h, f); err != nil {
		f.ticket.Done()
	}
	return err
}

// adopt runs the triggers that ended hosts had accepted. One that had begun is reported instead: it may
// have deployed or posted something already.
func (s *Service) adopt() {
	tickets, err := s.spool.Adopt()
	if err != nil {
		s.host.Warn(s.life, "cannot take over the triggers of an earlier kcode: %v", err)
	}
	for _, stored := range tickets {
		var t ticket
		if err := record.Read(stored.Path(), ticketVersion, &t); err != nil {
			s.host.Warn(s.life, "a trigger from before was not run: %v", err)
			continue
		}
		f, hooks := t.firing(), s.listening(t.on())
		f.ticket, f.hook = stored, &hook{}
		f.hook.Name = t.Hook
		switch i := slices.IndexFunc(hooks, func(h *hook) bool { return h.Name == t.Hook }); {
		case stored.Started():
			s.conclude(f, outcome{}, dropped{errors.New("kcode ended while it ran, and what it had done by then must not be done twice")})
		case time.Since(t.Accepted) > maxAge:
			s.conclude(f, outcome{}, dropped{errors.New("no kcode ran in the day after it was accepted")})
		case i < 0:
			s.conclude(f, outcome{}, dropped{errGone})
		default:
			s.fire(hooks[i], f)
		}
	}
}
