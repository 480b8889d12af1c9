package core

import (
	"context"
	"strings"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/tool"
)

// Approval asks whether a tool call may run, or whether a command that is running may do something.
type Approval struct {
	Call tool.Call
	// Subject is the command, path or URL, if the tool has one.
	Subject string
	// Waiting is set when the command is already running in the sandbox, and says what it waits to do,
	// such as "write /etc/hosts" or "connect to example.com:443".
	Waiting string
	// Reason says why the question is asked, where the call alone does not: a gate's doubt, for one.
	Reason string
	// Diff is a unified diff of what would change, if that is known.
	Diff string
	// Rules are what [Always] and [ForSession] would add. With none, neither is on offer.
	Rules []string
}

// Verdict answers an [Approval].
type Verdict int

// The verdicts.
const (
	Refuse Verdict = iota
	Once
	// Always saves the rules for the project.
	Always
	// ForSession keeps the rules until the session closes.
	ForSession
	// Redirect refuses the call, and skips those that follow it in the model's reply. A front end gives
	// it after [Session.Steer], with which it has passed on what the person wants instead.
	Redirect
)

// Allows reports whether v lets the call go ahead. It is for kcode's own modules, and may change in any release.
func (v Verdict) Allows() bool { return v == Once || v == Always || v == ForSession }

// Approve asks the person, and adds the rules that they choose to keep. With nobody there, it refuses.
//
// recheck, which may be nil, is called when the mode or the rules may have changed. If it reports that
// they now decide the matter, the question is withdrawn and its verdict is returned.
//
// It is for kcode's own modules, and may change in any release.
func (h *Host) Approve(ctx context.Context, a Approval, recheck func() (verdict Verdict, decided bool)) Verdict {
	sc := scopeOf(ctx)
	ui := h.ui(sc)
	if ui == nil {
		return Refuse
	}
	h.announceWaiting(ctx, a)
	defer sc.beginAsking()()
	asking, withdraw := context.WithCancel(ctx)
	defer withdraw()
	decided := h.watchDecision(asking, recheck, withdraw)
	verdict, err := ui.Approve(asking, a)
	withdraw()
	byRules := <-decided
	if err != nil {
		return byRules
	}
	switch {
	case verdict == Always:
		err = h.saved.Add(a.Rules...)
	case verdict == ForSession && sc.session != nil:
		err = sc.session.AllowedRules().Add(a.Rules...)
	case verdict == Redirect && sc.turn != nil:
		sc.turn.redirected.Store(true)
	}
	if err != nil {
		h.Warn(ctx, "the rule was not saved: %v", err)
		return verdict
	}
	switch {
	case sc.session == nil:
	case verdict == Always:
		sc.session.changed(ctx, "rules", "", strings.Join(a.Rules, ", "))
	case verdict == ForSession:
		sc.session.changed(ctx, "session_rules", "", strings.Join(a.Rules, ", "))
	}
	return verdict
}

// watchDecision calls withdraw once recheck has decided. The channel then gives that verdict, or else
// Refuse when ctx has ended.
func (h *Host) watchDecision(ctx context.Context, recheck func() (Verdict, bool), withdraw func()) <-chan Verdict {
	decided := make(chan Verdict, 1)
	if recheck == nil {
		decided <- Refuse
		return decided
	}
	changed := make(chan struct{}, 1)
	unsubscribe := h.bus.Subscribe(func(e event.Event) {
		if e.Kind == event.SessionChanged {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	})
	go func() {
		defer close(decided)
		defer unsubscribe()
		for {
			select {
			case <-ctx.Done():
				return
			case <-changed:
			}
			if verdict, ok := recheck(); ok {
				decided <- verdict
				withdraw()
				return
			}
		}
	}()
	return decided
}
