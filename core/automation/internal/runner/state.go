package runner

import (
	"fmt"
	"time"

	"kcode.invalid/kcode.git/core/automation/internal/hook"
	"kcode.invalid/kcode.git/core/support/record"
)

const stateVersion = 1

// stateFile is the path of the file in which a project's processes note what its hooks did. The rate
// limit is kept there too, so that neither a restart nor a second process resets it.
type stateFile string

type storedState struct {
	Version int              `json:"version"`
	Hooks   map[string]State `json:"hooks"`
}

// State is what all of a project's processes know of one hook.
type State struct {
	// Last is when it last ran.
	Last time.Time `json:"last,omitzero"`
	// BudgetFreeAt is when the runs so far will no longer count against the rate.
	BudgetFreeAt time.Time `json:"rested,omitzero"`
	// Error is the latest problem.
	Error     string    `json:"error,omitempty"`
	ErrorTime time.Time `json:"error_time,omitzero"`
}

// States returns each hook's, by its name.
func (r *Runner) States() (map[string]State, error) { return r.state.read() }

// NoteProblem stores a hook's latest problem.
func (r *Runner) NoteProblem(name, problem string) {
	// A file that cannot be used is reported when the hook next runs.
	_ = r.state.update(name, func(s *State) { s.Error, s.ErrorTime = problem, time.Now() })
}

func (f stateFile) read() (map[string]State, error) {
	var stored storedState
	err := record.Read(string(f), stateVersion, &stored)
	return stored.Hooks, err
}

func (f stateFile) update(name string, change func(*State)) error {
	return record.Update(string(f), stateVersion, func(stored *storedState) error {
		stored.Version = stateVersion
		if stored.Hooks == nil {
			stored.Hooks = map[string]State{}
		}
		state := stored.Hooks[name]
		change(&state)
		stored.Hooks[name] = state
		return nil
	})
}

// rateError says that a hook has used up its runs.
type rateError struct{ perHour int }

func (e rateError) Error() string {
	return fmt.Sprintf("it is at its limit of %d runs an hour; if it is not in a loop, raise its max_per_hour", e.perHour)
}

// charge allows MaxPerHour runs at once, and from then on spreads that many over each hour.
// A hook that only posts costs nothing.
func (s *State) charge(h *hook.Hook) error {
	now, share := time.Now(), time.Hour/time.Duration(h.MaxPerHour)
	owed := min(max(s.BudgetFreeAt.Sub(now), 0), time.Hour) // any more is from a clock that was set back
	s.BudgetFreeAt = now.Add(owed)
	if h.Submits() && owed+share > time.Hour {
		return rateError{h.MaxPerHour}
	}
	s.Last = now
	if h.Submits() {
		s.BudgetFreeAt = s.BudgetFreeAt.Add(share)
	}
	return nil
}

// afford says why a run would be refused now.
func (f stateFile) afford(h *hook.Hook) error {
	states, err := f.read()
	if err != nil {
		return err
	}
	state := states[h.Name]
	return state.charge(h)
}

// begin notes a run, or refuses it.
func (f stateFile) begin(h *hook.Hook) (refusal error) {
	if err := f.update(h.Name, func(s *State) { refusal = s.charge(h) }); err != nil {
		return fmt.Errorf("its runs cannot be counted: %w", err)
	}
	return refusal
}
