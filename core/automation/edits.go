package automation

import (
	"encoding/json"
	"slices"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/watch"
	"kcode.invalid/kcode.git/core/tool"
)

// editMemory outlasts the longest that the watcher holds a batch back.
const editMemory = 2 * time.Minute

// edits remembers when hooks' turns could write. The system does not say who changed a file, so a
// change is put down to the calls that were running at the time.
type edits struct {
	mu    sync.Mutex
	spans []span
}

// span is one call. to is zero while it runs.
type span struct {
	of         *firing
	call, path string
	chain      []string
	from, to   time.Time
}

// followWrites tells of the calls with this source that can write, until stop is called.
func (s *Service) followWrites(source string, tell func(progress)) (stop func()) {
	return s.host.Events().Subscribe(func(e event.Event) {
		if e.Source != source || e.Kind != event.ToolStarted && e.Kind != event.ToolFinished {
			return
		}
		name := e.Data.String("tool")
		if !slices.ContainsFunc(s.host.Tools(), func(t tool.Tool) bool { return t.Name == name && !t.ReadOnly && !t.Delegates }) {
			return
		}
		p := progress{Call: e.Data.String("session") + e.Data.String("id"), At: time.Now(), Ended: e.Kind == event.ToolFinished}
		if session := s.sessions.live(e.Data.String("session")); session != nil && (name == "fs_write" || name == "fs_edit") {
			var args struct{ Path string }
			raw, _ := e.Data["args"].(json.RawMessage)
			_ = json.Unmarshal(raw, &args) // such a call fails, and writes nothing
			_, dir := session.Folders()
			if file, err := paths.Resolve(dir, s.host.Project().UserHome, args.Path); err == nil {
				p.Path = paths.Short(s.host.Project().Root, file)
			}
		}
		tell(p)
	})
}

func (e *edits) note(f *firing, chain []string, p progress) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !p.Ended {
		e.spans = slices.DeleteFunc(e.spans, func(s span) bool { return !s.to.IsZero() && time.Since(s.to) > editMemory })
		e.spans = append(e.spans, span{of: f, call: p.Call, path: p.Path, chain: chain, from: p.At})
		return
	}
	for i, s := range e.spans {
		if s.of == f && s.call == p.Call {
			e.spans[i].of, e.spans[i].to = nil, p.At
		}
	}
}

// end closes the spans of a firing whose calls' ends were not heard.
func (e *edits) end(f *firing) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for i, s := range e.spans {
		if s.of == f {
			e.spans[i].of, e.spans[i].to = nil, time.Now()
		}
	}
}

// authors returns the hooks whose work made a change, or led to the work that did.
func (e *edits) authors(c watch.Change) (chain []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, s := range e.spans {
		if (s.path == "" || s.path == c.Path) && !c.To.Before(s.from) && (s.to.IsZero() || !c.From.After(s.to)) {
			chain = union(chain, s.chain)
		}
	}
	return chain
}
