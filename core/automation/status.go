package automation

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/suggest"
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
	fmt.Fprintf(&out, "Running since %s: %s\n", s.Started.Local().Format("Mon 2 Jan 15:04"), s.name())
	if rows, problems := s.table(); len(s.Hooks) > 0 {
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

func (s Status) name() string {
	if s.Daemon {
		return fmt.Sprintf("the daemon (pid %d)", s.PID)
	}
	return fmt.Sprintf("the interactive kcode (pid %d)", s.PID)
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

func (s *Service) status(full bool) Status {
	status, st := Status{PID: os.Getpid(), Hooks: []HookStatus{}}, s.station.Load()
	if st != nil {
		status.Daemon, status.Started = st.daemon, st.started
		select {
		case <-st.ready:
			status.Ready = true
		default:
		}
	}
	if !full {
		return status
	}
	entries, err := s.ledger.read()
	for _, h := range *s.hooks.Load() {
		e := entries[h.Name]
		if failure := cmp.Or(h.mistake, err); failure != nil {
			e.Error, e.ErrorTime = failure.Error(), time.Time{}
		}
		row := HookStatus{Name: h.Name, On: strings.TrimSpace(h.On + " " + h.Filter + h.Schedule), Last: e.Last, Error: e.Error, ErrorTime: e.ErrorTime}
		row.State, row.Waiting = s.stateOf(h)
		row.Next = st.next(h.timerKey())
		status.Hooks = append(status.Hooks, row)
	}
	for _, ext := range s.host.Extensions() {
		for i, t := range ext.Timers {
			row := HookStatus{Name: ext.Name + " " + t.Name, On: onTimer + " " + t.Schedule, State: "idle", Next: st.next(timerKey(ext, i))}
			if !st.has(ext.Name) {
				row.State = "standby"
			}
			status.Hooks = append(status.Hooks, row)
		}
	}
	return status
}

func (st *station) has(duty string) bool { return st != nil && (*st.duties.Load())[duty] }

func (st *station) next(timer string) time.Time {
	if st == nil {
		return time.Time{}
	}
	return st.timers.Next(timer)
}

func (s *Service) stateOf(h *hook) (state string, waiting int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch l := s.lanes[h.Name]; {
	case l != nil && len(l.running) > 0:
		return "running", len(l.waiting)
	case !h.enabled():
		return "disabled", 0
	case h.mistake != nil:
		return "invalid", 0
	case (h.On == onTimer || h.On == onFiles) && !s.station.Load().has(sourcePrefix+h.Name):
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
	switch t = t.Local(); {
	case t.IsZero():
		return "-"
	case t.Format(time.DateOnly) == time.Now().Format(time.DateOnly):
		return t.Format(time.TimeOnly)
	}
	return t.Format("Mon 2 Jan 15:04")
}

func (s *Service) command() core.Command {
	return core.Command{
		Name: "hooks", Hint: "[run NAME]", Description: "Show the hooks and timers, or fire a hook now", Instant: true,
		Run: func(ctx context.Context, session *core.Session, args string) (out core.Output, err error) {
			switch verb, name, _ := strings.Cut(args, " "); verb {
			case "", "list":
				out.Text = s.overview(ctx)
			case "run":
				out.Text, err = s.fireByHand(strings.TrimSpace(name), session)
			default:
				err = fmt.Errorf("/hooks has no %q; use /hooks, or /hooks run NAME", verb)
			}
			return out, err
		},
	}
}

func (s *Service) fireByHand(name string, from *core.Session) (string, error) {
	var names []string
	for _, h := range *s.hooks.Load() {
		names = append(names, h.Name)
		if !strings.EqualFold(h.Name, name) {
			continue
		}
		if !h.works() {
			return "", cmp.Or(h.mistake, fmt.Errorf("hook %q has enabled = false", h.Name))
		}
		return "Fired " + plain.Code(h.Name) + ".", s.offer(h, &firing{origin: from.ID()})
	}
	return "", fmt.Errorf("there is no hook %q%s; /hooks lists them", name, suggest.Hint(name, names))
}

// overview shows a hook that another host has taken on as that host sees it.
func (s *Service) overview(ctx context.Context) string {
	status := s.status(true)
	if len(status.Hooks) == 0 {
		return "There are no hooks. Add a `[[hooks]]` entry to `.kcode/config.toml`; `kcode config defaults` shows one."
	}
	for _, other := range poll(ctx, s.host.Project(), s.station.Load().socket(), true) {
		for _, theirs := range other.Hooks {
			i := slices.IndexFunc(status.Hooks, func(own HookStatus) bool { return own.Name == theirs.Name })
			if i >= 0 && (theirs.State == "running" || theirs.State == "idle" && status.Hooks[i].State == "standby") {
				theirs.State += fmt.Sprintf(" in pid %d", other.PID)
				status.Hooks[i] = theirs
			}
		}
	}
	rows, problems := status.table()
	for _, row := range rows[1:] {
		row[0], row[1] = plain.Code(row[0]), plain.Code(row[1])
	}
	text := plain.Table(rows...)
	if len(problems) > 0 {
		text += "\nThe latest problems:\n\n"
	}
	for _, problem := range problems {
		text += "- " + plain.Code(problem) + "\n"
	}
	if slices.ContainsFunc(status.Hooks, func(h HookStatus) bool { return h.State == "standby" }) {
		text += "\nThose on standby fire only while the terminal interface or `kcode daemon` runs."
	}
	return text
}
