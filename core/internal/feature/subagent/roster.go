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
	"kcode.invalid/kcode.git/core/plain"
)

// child is one subagent. The fields after session are guarded by the roster.
type child struct {
	name, kind string
	// top is the session without a parent that it descends from.
	parent, top *core.Session
	depth       int
	began       time.Time
	stop        context.CancelCauseFunc
	// turn is the top session's turn that started it, or nil.
	turn *tally
	// rounds is that turn's bound on model requests, if it has one.
	rounds int

	session *core.Session
	// outcome is empty while it runs.
	outcome string
	took    time.Duration
	cost    float64
}

// tally is one turn.
type tally struct {
	started, rounds int
	byHook          bool
}

// roster is the running children, and the latest finished ones.
type roster struct {
	mu       sync.Mutex
	children []*child
	turns    map[string]*tally
}

const remembered = 50

func (r *roster) of(s *core.Session) *child {
	if i := slices.IndexFunc(r.children, func(c *child) bool { return c.session == s }); i >= 0 {
		return r.children[i]
	}
	return nil
}

func (r *roster) depthOf(s *core.Session) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.of(s); c != nil {
		return c.depth
	}
	return 0
}

// mayDetach reports whether the agent of a session may leave a child running. A child ends with its turn,
// so nobody would be left to hear from one of its own. A hook's limits and its guard against loops end
// with its turn, so a later report would wake the session outside them.
func (r *roster) mayDetach(s *core.Session) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	turn := r.turns[s.ID()]
	return r.of(s) == nil && (turn == nil || !turn.byHook)
}

// noteBound keeps a turn from getting round its bound on model requests by way of a child.
func (r *roster) noteBound(_ context.Context, s *core.Session, in *core.Input) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if turn := r.turns[s.ID()]; turn != nil && in.MaxRounds > 0 {
		turn.rounds = in.MaxRounds
	}
	return nil
}

// enrol applies the limits, and makes the name unique among the running children.
func (r *roster) enrol(parent *core.Session, name, kind string, stop context.CancelCauseFunc) (*child, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := &child{name: name, kind: kind, parent: parent, top: parent, depth: 1, began: time.Now(), stop: stop, turn: r.turns[parent.ID()]}
	if above := r.of(parent); above != nil {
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
		c.rounds = c.turn.rounds
	}
	for n := 2; slices.ContainsFunc(running, func(other *child) bool { return other.name == c.name }); n++ {
		c.name = fmt.Sprintf("%s-%d", name, n)
	}
	if len(r.children)-len(running) >= remembered {
		oldest := slices.IndexFunc(r.children, func(c *child) bool { return c.outcome != "" })
		r.children = slices.Delete(r.children, oldest, oldest+1)
	}
	r.children = append(r.children, c)
	return c, nil
}

func (r *roster) attach(c *child, s *core.Session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c.session = s
}

func (r *roster) finish(c *child, err error) {
	c.stop(nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.session != nil {
		c.cost = c.session.Status().Usage.Cost
	}
	c.session, c.outcome, c.took = nil, "done", time.Since(c.began)
	if errors.Is(err, core.ErrInterrupted) {
		c.outcome = "stopped"
	} else if err != nil {
		c.outcome = "failed: " + plain.Clip(err.Error(), 60)
	}
}

// hear stops the background children of a turn that is interrupted, and all those of a session that closes.
func (r *roster) hear(e event.Event) {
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
		r.turns[id] = &tally{byHook: strings.HasPrefix(e.Source, "hook:")}
	}
}

func (m *manager) command(_ context.Context, _ *core.Session, args string) (core.Output, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if args != "" {
		name, stop := strings.CutPrefix(args, "stop ")
		i := slices.IndexFunc(m.children, func(c *child) bool { return c.outcome == "" && c.name == strings.TrimSpace(name) })
		if !stop || i < 0 {
			return core.Output{}, fmt.Errorf("%q is not `stop` and the name of a running subagent; /agents lists them", args)
		}
		m.children[i].stop(core.ErrInterrupted)
		return core.Output{Text: "Stopped."}, nil
	}
	rows, text := [][]string{{"Subagent", "Kind", "State", "Time", "Cost"}}, ""
	for _, c := range m.children {
		state, took, cost := c.outcome, c.took, c.cost
		if state == "" {
			state, took = "running", time.Since(c.began)
		}
		if c.session != nil {
			cost = c.session.Status().Usage.Cost
		}
		rows = append(rows, []string{plain.Code(c.name), c.kind, state, took.Round(time.Second).String(), fmt.Sprintf("$%.2f", cost)})
	}
	if len(rows) > 1 {
		text = plain.Table(rows...) + "\n`/agents stop NAME` ends one.\n\n"
	}
	rows = [][]string{{"Kind", "What it is for"}}
	for _, a := range m.host.Agents() {
		rows = append(rows, []string{plain.Code(a.Name), plain.Clip(a.Description, 100)})
	}
	return core.Output{Text: text + plain.Table(rows...)}, nil
}
