package automation

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"kcode.invalid/kcode.git/core/automation/internal/control"
	"kcode.invalid/kcode.git/core/automation/internal/hook"
	"kcode.invalid/kcode.git/core/support/plain"
)

// Status describes a running host.
type Status struct {
	PID int `json:"pid"`
	// Daemon is false for a host with a front end.
	Daemon bool `json:"daemon"`
	// Ready says that its hooks and watchers are live.
	Ready   bool         `json:"ready"`
	Started time.Time    `json:"started"`
	Hooks   []HookStatus `json:"hooks"`
}

// String describes the host and its hooks, in lines that are safe for a terminal.
func (s Status) String() string {
	var out strings.Builder
	name := control.Status{PID: s.PID, Daemon: s.Daemon}.Name()
	fmt.Fprintf(&out, "Running since %s: %s\n", s.Started.Local().Format("Mon 2 Jan 15:04"), name)
	if len(s.Hooks) > 0 {
		rows, problems := s.table()
		columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		for _, row := range rows {
			fmt.Fprintln(columns, strings.Join(row, "\t"))
		}
		_ = columns.Flush() // a builder cannot fail
		for _, problem := range problems {
			fmt.Fprintln(&out, "problem:", problem)
		}
	}
	return out.String()
}

// HookStatus describes a hook, or an extension's timer.
type HookStatus struct {
	Name string `json:"name"`
	// On is its source, followed by its filter or schedule.
	On string `json:"on"`
	// State is "idle", "running", "disabled" or "invalid"; or "standby" where timers and file hooks are
	// left to another host.
	State   string `json:"state"`
	Waiting int    `json:"waiting"`
	// Last and Next are when it fired and will fire. They are zero if that is never, or not known.
	Last time.Time `json:"last,omitzero"`
	Next time.Time `json:"next,omitzero"`
	// Error is its latest problem, even if it has run well since ErrorTime.
	Error     string    `json:"error,omitempty"`
	ErrorTime time.Time `json:"error_time,omitzero"`
}

func (s *Service) status() Status {
	status := Status{PID: os.Getpid(), Hooks: []HookStatus{}}
	srv := s.server.Load()
	if srv != nil {
		status.Daemon, status.Started, status.Ready = srv.daemon, srv.started, srv.isReady()
	}
	states, unreadable := s.runner.States()
	for _, h := range s.runner.Hooks() {
		state := states[h.Name]
		row := HookStatus{Name: h.Name, On: strings.TrimSpace(h.On + " " + h.Filter + h.Schedule), Last: state.Last}
		switch {
		case h.Mistake != nil:
			row.Error = h.Mistake.Error()
		case unreadable != nil:
			row.Error = unreadable.Error()
		default:
			row.Error, row.ErrorTime = state.Error, state.ErrorTime
		}
		row.State, row.Waiting = s.stateOf(h, srv)
		if srv != nil {
			row.Next = srv.scheduler.NextOfHook(h)
		}
		status.Hooks = append(status.Hooks, row)
	}
	for _, ext := range s.host.Extensions() {
		for i, t := range ext.Timers {
			row := HookStatus{Name: ext.Name + " " + t.Name, On: hook.OnTimer + " " + t.Schedule, State: "standby"}
			if srv != nil && srv.scheduler.Holds(ext.Name) {
				row.State, row.Next = "idle", srv.scheduler.NextOfExtension(ext, i)
			}
			status.Hooks = append(status.Hooks, row)
		}
	}
	return status
}

// stateOf takes a nil server for a host that does not live long.
func (s *Service) stateOf(h *hook.Hook, srv *server) (state string, waiting int) {
	running, waiting := s.runner.Load(h.Name)
	needsLease := h.On == hook.OnTimer || h.On == hook.OnFiles
	switch {
	case running > 0:
		return "running", waiting
	case !h.IsEnabled():
		return "disabled", 0
	case h.Mistake != nil:
		return "invalid", 0
	case needsLease && (srv == nil || !srv.scheduler.Holds(h.Source())):
		return "standby", 0
	}
	return "idle", 0
}

// table returns the hooks as rows of text under a header, and a line for each one's latest problem.
func (s Status) table() (rows [][]string, problems []string) {
	rows = [][]string{{"Hook", "On", "State", "Last", "Next"}}
	for _, h := range s.Hooks {
		if h.Waiting > 0 {
			h.State += fmt.Sprintf(", %d waiting", h.Waiting)
		}
		rows = append(rows, []string{plain.Line(h.Name), plain.Line(h.On), h.State, clock(h.Last), clock(h.Next)})
		if !h.ErrorTime.IsZero() {
			problems = append(problems, fmt.Sprintf("%s, %s: %s", h.Name, clock(h.ErrorTime), plain.Line(h.Error)))
		} else if h.Error != "" {
			problems = append(problems, plain.Line(h.Error))
		}
	}
	return rows, problems
}

func clock(t time.Time) string {
	t = t.Local()
	switch {
	case t.IsZero():
		return "-"
	case t.Format(time.DateOnly) == time.Now().Format(time.DateOnly):
		return t.Format(time.TimeOnly)
	}
	return t.Format("Mon 2 Jan 15:04")
}
