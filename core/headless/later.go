package headless

import (
	"fmt"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
)

// watchLaterTurns follows the turns that a subagent's report or a plugin's note starts in a session. They carry
// on the run's own work, so their failure is the run's. A hook reports its own. stop returns the first failure.
func watchLaterTurns(s *core.Session) (stop func() error) {
	var mu sync.Mutex
	var first error
	unsubscribe := s.Host().Events().Subscribe(func(e event.Event) {
		failure, failed := e.Data.(event.TurnErrorData)
		if !failed || e.Session != s.ID() || e.Intent == event.User || strings.HasPrefix(e.Source, "hook:") {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if first == nil {
			first = fmt.Errorf("the turn that %s started failed: %s", e.Source, failure.Message)
		}
	})
	return func() error {
		unsubscribe()
		mu.Lock()
		defer mu.Unlock()
		return first
	}
}
