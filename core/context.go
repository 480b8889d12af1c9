package core

import (
	"context"
	"slices"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/logstore"
	"kcode.invalid/kcode.git/core/tool"
)

// scope is what a context knows about the work that it belongs to. It follows that work through
// plugins, scripts and subagents, so that a nested call is judged as a part of it.
//
// What is inherited this way only ever narrows what a call may do, with one exception: the allow rules
// of one input, which end at the next session that is no subagent. An approval is never inherited: that the
// user typed a call is an argument of that call alone.
type scope struct {
	// source and intent mark the events that the work raises.
	source, intent string
	session        *Session
	turn           *turn
	// call is the innermost running call, and depth counts it and those around it.
	call  *tool.Call
	depth int
	// made collects the calls that the innermost one makes.
	made *logstore.InnerCalls
	// readOnly marks work under a read-only tool, which may call no other kind.
	readOnly bool
	// unattended marks work that nobody is there to approve.
	unattended bool
	// allow holds the rules that apply to this work only.
	allow access.Rules
	// pasted holds the mentions of a slash command's line that the user did not see, as they lie inside a paste.
	pasted []string
	// starting marks start-up work, which must not wait for start-up to end.
	starting bool
	// asking is told of each wait for a person. See [WithAsking].
	asking func() (done func())
}

// forTurn returns the scope of a turn that begins under s. It lists what the turn inherits, so that a new
// field is not inherited by mistake. A subagent's turn stays a part of the call that started it.
func (s scope) forTurn(t *turn) scope {
	next := scope{
		source: s.source, intent: s.intent, session: t.Session, turn: t,
		made: s.made, unattended: s.unattended, allow: s.allow, asking: s.asking,
	}
	if t.parent != nil {
		next.call, next.depth, next.readOnly = s.call, s.depth, s.readOnly
	}
	return next
}

type scopeKey struct{}

func scopeOf(ctx context.Context) scope {
	s, _ := ctx.Value(scopeKey{}).(scope)
	return s
}

func (s scope) in(ctx context.Context) context.Context { return context.WithValue(ctx, scopeKey{}, s) }

// SessionFrom returns the session that ctx belongs to, or nil. It is for kcode's own modules, and may change in any release.
func SessionFrom(ctx context.Context) *Session { return scopeOf(ctx).session }

// Context returns ctx as a part of the session: calls under it are judged by the session's mode, and
// its events name the session. It is for kcode's own modules, and may change in any release.
func (s *Session) Context(ctx context.Context) context.Context {
	sc := scopeOf(ctx)
	sc.session = s
	return sc.in(ctx)
}

// WithOrigin sets the source and the intent of the events raised under ctx. An empty one stays as it was.
// It is for kcode's own modules, and may change in any release.
func WithOrigin(ctx context.Context, source, intent string) context.Context {
	s := scopeOf(ctx)
	if source != "" {
		s.source = source
	}
	if intent != "" {
		s.intent = intent
	}
	return s.in(ctx)
}

// WithRules adds allow rules for the calls under ctx. It is for kcode's own modules, and may change in any release.
func WithRules(ctx context.Context, allow access.Rules) context.Context {
	s := scopeOf(ctx)
	s.allow = slices.Concat(s.allow, allow)
	return s.in(ctx)
}

// ReadOnly reports whether ctx belongs to a call of a read-only tool, under which nothing may be changed.
// It is for kcode's own modules, and may change in any release.
func ReadOnly(ctx context.Context) bool { return scopeOf(ctx).readOnly }

// WithAsking has begin called whenever work under ctx starts to wait for a person, and what it returns
// when the wait is over. Several waits may overlap. It is for kcode's own modules, and may change in any release.
func WithAsking(ctx context.Context, begin func() (done func())) context.Context {
	s := scopeOf(ctx)
	outer := s.beginAsking
	s.asking = func() func() {
		a, b := outer(), begin()
		return func() { b(); a() }
	}
	return s.in(ctx)
}

func (s scope) beginAsking() (done func()) {
	if s.asking == nil {
		return func() {}
	}
	return s.asking()
}

// insideCall returns ctx for the hooks of a call. They run as a part of it, so that one which calls a tool
// cannot recurse without end.
func insideCall(ctx context.Context, call tool.Call) context.Context {
	sc := scopeOf(ctx)
	sc.call = &tool.Call{ID: call.ID}
	sc.depth++
	return sc.in(ctx)
}
