package subagent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/support/plain"
)

// child is one subagent. The registry's lock guards session and the fields after it.
type child struct {
	name, kind string
	// top is the session without a parent that it descends from.
	parent, top *core.Session
	depth       int
	began       time.Time
	stop        context.CancelCauseFunc
	// turn is the top session's turn that started it, or nil.
	turn *turnState
	// maxRounds is that turn's bound on model requests, if it has one.
	maxRounds int

	session *core.Session
	// outcome is empty while it runs.
	outcome string
	took    time.Duration
	usage   model.Usage
}

// turnState is what the limits need to know of a running turn.
type turnState struct {
	// started counts its subagents, at every depth.
	started   int
	maxRounds int
	// mustWait says that it may leave no child running.
	mustWait bool
}

// registry holds the running children, and the latest finished ones. A session's status may be read while mu is held.
type registry struct {
	mu       sync.Mutex
	children []*child
	// turns holds the running ones, by their session's ID.
	turns map[string]*turnState
}

// maxFinished is how many finished children /agents lists.
const maxFinished = 50

// find returns the child that runs in a session, or nil. r.mu is held.
func (r *registry) find(s *core.Session) *child {
	if i := slices.IndexFunc(r.children, func(c *child) bool { return c.session == s }); i >= 0 {
		return r.children[i]
	}
	return nil
}

func (r *registry) depthOf(s *core.Session) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.find(s); c != nil {
		return c.depth
	}
	return 0
}

// mayRunInBackground reports whether the agent of a session may leave a child running. A subagent may not: its
// session closes with its turn, so nobody would be left to hear the report. Nor may a hook's turn: the report would
// wake the session outside the hook's limits and its guard against loops. The same goes for a turn's bound on
// rounds, and for its schema.
func (r *registry) mayRunInBackground(s *core.Session) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	turn := r.turns[s.ID()]
	return r.find(s) == nil && (turn == nil || !turn.mustWait)
}

// noteBounds keeps a turn from getting round its bound on model requests, or its schema, by way of a child.
func (r *registry) noteBounds(ctx context.Context, s *core.Session) error {
	maxRounds, hasSchema := core.TurnBounds(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	if turn := r.turns[s.ID()]; turn != nil {
		turn.maxRounds = maxRounds
		turn.mustWait = turn.mustWait || maxRounds > 0 || hasSchema
	}
	return nil
}

// add applies the limits, and makes the name unique among the running children.
func (r *registry) add(parent *core.Session, name, kind string, stop context.CancelCauseFunc) (*child, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := &child{name: name, kind: kind, parent: parent, top: parent, depth: 1, began: time.Now(), stop: stop, turn: r.turns[parent.ID()]}
	if above := r.find(parent); above != nil {
		c.top, c.depth, c.turn = above.top, above.depth+1, above.turn
	}
	running := slices.DeleteFunc(slices.Clone(r.children), func(c *child) bool { return c.outcome != "" })
	switch {
	case c.depth > maxDepth:
		return nil, fmt.Errorf("subagents are nested %d deep, which is the limit; do this yourself", maxDepth)
	case len(running) >= maxRunning:
		return nil, fmt.Errorf("%d subagents are running, which is the limit; wait for one, or do this yourself", maxRunning)
	case c.turn != nil && c.turn.started >= maxPerTurn:
		return nil, fmt.Errorf("this turn has started %d subagents, which is the limit; do this yourself", maxPerTurn)
	case c.turn != nil:
		c.turn.started++
		c.maxRounds = c.turn.maxRounds
	}
	for n := 2; slices.ContainsFunc(running, func(other *child) bool { return other.name == c.name }); n++ {
		c.name = fmt.Sprintf("%s-%d", name, n)
	}
	if len(r.children)-len(running) >= maxFinished {
		oldest := slices.IndexFunc(r.children, func(c *child) bool { return c.outcome != "" })
		r.children = slices.Delete(r.children, oldest, oldest+1)
	}
	r.children = append(r.children, c)
	return c, nil
}

func (r *registry) setSession(c *child, s *core.Session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c.session = s
}

func (r *registry) finish(c *child, err error) {
	c.stop(nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.session != nil {
		c.usage = c.session.Status().Usage
	}
	c.session = nil
	c.took = time.Since(c.began)
	switch {
	case errors.Is(err, core.ErrInterrupted):
		c.outcome = "stopped"
	case err != nil:
		c.outcome = "failed: " + plain.Clip(err.Error(), 60)
	default:
		c.outcome = "done"
	}
}

// onEvent stops the background children of a turn that is interrupted, and all those of a session that closes.
func (r *registry) onEvent(e event.Event) {
	if !slices.Contains([]string{event.TurnStarted, event.TurnFinished, event.TurnError, event.SessionClosed}, e.Kind) {
		return
	}
	id := e.Session
	r.mu.Lock()
	defer r.mu.Unlock()
	turn := r.turns[id]
	failure, _ := e.Data.(event.TurnErrorData)
	for _, c := range r.children {
		if e.Kind == event.SessionClosed && c.top.ID() == id || failure.Interrupted && turn != nil && c.turn == turn {
			c.stop(core.ErrInterrupted)
		}
	}
	delete(r.turns, id)
	if e.Kind == event.TurnStarted {
		r.turns[id] = &turnState{mustWait: strings.HasPrefix(e.Source, "hook:")}
	}
}
