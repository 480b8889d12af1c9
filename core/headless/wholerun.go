package headless

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/finalreply"
	"kcode.invalid/kcode.git/core/model"
)

// wholeRun follows a session past the end of the run's first turn. A subagent in the background works on after that,
// and its report, or a plugin's note, starts a later turn. Those carry on the run's own work, so their replies and
// their failure are the run's. A hook reports its own.
type wholeRun struct {
	session *core.Session
	// intent is that of the first turn.
	intent       string
	deniedBefore int
	unsubscribe  func()

	mu      sync.Mutex
	usage   model.Usage
	replies []string
	failure error
}

func watchWholeRun(s *core.Session, in core.Input) *wholeRun {
	w := &wholeRun{session: s, intent: cmp.Or(in.Intent, event.User), deniedBefore: len(s.Denials())}
	w.unsubscribe = s.Host().Events().Subscribe(w.onEvent)
	return w
}

func (w *wholeRun) onEvent(e event.Event) {
	if e.Session != w.session.ID() {
		return
	}
	isLater := e.Intent != event.User && !strings.HasPrefix(e.Source, "hook:")
	w.mu.Lock()
	defer w.mu.Unlock()
	switch d := e.Data.(type) {
	case event.EntryAddedData:
		if entry, _ := w.session.Entry(d.ID); entry.Usage != nil {
			w.usage = w.usage.Add(*entry.Usage)
		}
	case event.TurnFinishedData:
		if isLater && e.Intent != w.intent {
			w.replies = append(w.replies, finalreply.In(w.session.Entries()).Text())
		}
	case event.TurnErrorData:
		if isLater && w.failure == nil {
			w.failure = fmt.Errorf("the turn that %s started failed: %s", e.Source, d.Message)
		}
	}
}

// complete makes the first turn's result that of the whole run, and returns the first failure of a later turn.
func (w *wholeRun) complete(r *core.Result) error {
	w.unsubscribe()
	w.mu.Lock()
	defer w.mu.Unlock()
	r.Usage, r.Denials = w.usage, w.session.Denials()[w.deniedBefore:]
	if len(w.replies) > 0 && r.Structured == nil {
		r.Text = strings.TrimSpace(cmp.Or(r.Text, r.Output.Text) + "\n\n" + strings.Join(w.replies, "\n\n"))
	}
	return w.failure
}
