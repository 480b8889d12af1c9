package hooks

import (
	"encoding/json"
	"maps"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core"
)

// maxNotes is how many notes may wait for a round. Calls outside a turn would otherwise add them without end.
const maxNotes = 200

// state is what an engine knows of one session, or of the calls that belong to none.
type state struct {
	transcript transcript

	mu sync.Mutex
	// notes wait for the next round.
	notes []string
	// halt is why a hook has told the turn to end, or "".
	halt string
	// sentBack says that a Stop hook has kept this turn going, and inARow counts that since the last tool call.
	sentBack bool
	inARow   int
	// calls are those between their gate and their result, by ID. batch is the round's finished ones.
	calls map[string]*pendingCall
	batch []fields
	// exports is the text of the session's environment file.
	exports string
	idle    *time.Timer
}

type pendingCall struct {
	// approved holds the arguments with which a PreToolUse hook has approved the call, or nil.
	approved json.RawMessage
	// started is zero unless the tool has run.
	started time.Time
}

func (e *Engine) stateOf(s *core.Session) *state {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.states[s] == nil {
		e.states[s] = &state{calls: map[string]*pendingCall{}}
	}
	return e.states[s]
}

func (e *Engine) allStates() map[*core.Session]*state {
	e.mu.Lock()
	defer e.mu.Unlock()
	return maps.Clone(e.states)
}

func (e *Engine) forget(s *core.Session) {
	st := e.stateOf(s)
	st.stopIdleTimer()
	st.transcript.remove()
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.states, s)
}

func (st *state) change(edit func(*state)) {
	st.mu.Lock()
	defer st.mu.Unlock()
	edit(st)
}

func (st *state) addNote(text string) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if text != "" && len(st.notes) < maxNotes {
		st.notes = append(st.notes, text)
	}
}

// halted returns a veto if a hook has told the turn to end.
func (st *state) halted() error {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.halt == "" {
		return nil
	}
	return &core.Veto{Reason: st.halt}
}

func (st *state) stopIdleTimer() {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.idle != nil {
		st.idle.Stop()
	}
}
