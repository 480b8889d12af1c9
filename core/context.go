package core

import (
	"context"
	"slices"

	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/tool"
)

// scope is what a context knows about the work that it belongs to. It follows that work through
// plugins, scripts and subagents, so that a nested call is judged as a part of it.
type scope struct {
	source, intent string
	session        *Session
	turn           *turn
	// call is the innermost running call, and depth counts it and those around it.
	call     *tool.Call
	depth    int
	readOnly bool
	// made collects the calls that the innermost one makes.
	made *innerCalls
	// allow holds the rules that apply to this work only.
	allow permission.Rules
	// unattended marks work that nobody is there to approve.
	unattended bool
	// starting marks start-up work, which must not wait for start-up to end.
	starting bool
	asking   func() (done func())
}

type scopeKey struct{}

func scopeOf(ctx context.Context) scope {
	s, _ := ctx.Value(scopeKey{}).(scope)
	return s
}

func (s scope) in(ctx context.Context) context.Context { return context.WithValue(ctx, scopeKey{}, s) }

// SessionFrom returns the session that ctx belongs to, or nil.
func SessionFrom(ctx context.Context) *Session { return scopeOf(ctx).session }

// Context returns ctx as a part of the session: calls under it are judged by the session's mode, and
// its events name the session.
func (s *Session) Context(ctx context.Context) context.Context {
	sc := scopeOf(ctx)
	sc.session = s
	return sc.in(ctx)
}

// WithOrigin sets the source and the intent of the events raised under ctx. An empty one stays as it was.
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

// WithRules adds allow rules for the calls under ctx.
func WithRules(ctx context.Context, allow permission.Rules) context.Context {
	s := scopeOf(ctx)
	s.allow = slices.Concat(s.allow, allow)
	return s.in(ctx)
}

// ReadOnly reports whether ctx belongs to a call of a read-only tool, under which nothing may be changed.
func ReadOnly(ctx context.Context) bool { return scopeOf(ctx).readOnly }

// WithAsking has begin called whenever work under ctx starts to wait for a person, and what it returns
// when the wait is over. Several waits may overlap.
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
