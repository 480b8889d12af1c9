package subagent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/plain"
)

func (m *manager) command(_ context.Context, _ *core.Session, args string) (core.Output, error) {
	if args == "" {
		return core.Output{Text: m.children.table() + kindsTable(m.host.Agents())}, nil
	}
	name, isStop := strings.CutPrefix(args, "stop ")
	if !isStop || !m.children.stop(strings.TrimSpace(name)) {
		return core.Output{}, fmt.Errorf("%q is not `stop` and the name of a running subagent; /agents lists them", args)
	}
	return core.Output{Text: "Stopped."}, nil
}

// stop reports whether a child of that name was running.
func (r *registry) stop(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.children, func(c *child) bool { return c.outcome == "" && c.name == name })
	if i >= 0 {
		r.children[i].stop(core.ErrInterrupted)
	}
	return i >= 0
}

// table is empty if there has been no child.
func (r *registry) table() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.children) == 0 {
		return ""
	}
	rows := [][]string{{"Subagent", "Kind", "State", "Time", "Cost"}}
	for _, c := range r.children {
		state, took, usage := c.outcome, c.took, c.usage
		if state == "" {
			state, took = "running", time.Since(c.began)
		}
		if c.session != nil {
			usage = c.session.Status().Usage
		}
		cost := plain.Spent(usage.Cost, usage.Unpriced)
		rows = append(rows, []string{plain.Code(c.name), c.kind, state, took.Round(time.Second).String(), cost})
	}
	return plain.Table(rows...) + "\n`/agents stop NAME` ends one.\n\n"
}

func kindsTable(kinds []core.Agent) string {
	rows := [][]string{{"Kind", "What it is for"}}
	for _, a := range kinds {
		rows = append(rows, []string{plain.Code(a.Name), plain.Clip(a.Description, 100)})
	}
	return plain.Table(rows...)
}
