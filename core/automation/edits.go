package automation

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"os"
	"slices"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/watch"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	// editMemory outlasts the longest that the watcher holds a batch back.
	editMemory = 2 * time.Minute
	// edge is the time at each end of a command in which a change is taken for the command's own. It
	// covers all of a formatter, and little of a test run.
	edge = time.Second
	// maxDoubts is how many runs in a row may be fired by changes in the middle of the hook's own commands.
	maxDoubts = 3
	// maxOutputs bounds the memory of files that commands were found to write.
	maxOutputs = 4096
)

// edits remembers when hooks' turns could write. The system does not say who changed a file, so a
// change is put down to the calls that were running at the time.
//
// One in the middle of a long command is in doubt: it is more often a person's save than the command's
// work. So it fires the hook, until that has happened too many times in a row.
type edits struct {
	mu    sync.Mutex
	spans []span
	// outputs holds the files that went on changing so, until they are seen to change at another time.
	outputs map[string]bool
	// sums holds what was in the files that last changed during a hook's call.
	sums map[[2]string]uint64
}

// span is one call. to is zero while it runs.
type span struct {
	of         *firing
	call, path string
	cause
	from, to time.Time
}

// cause is what led to a firing, or to a change.
type cause struct {
	// chain names the hooks whose work led to it.
	chain []string
	// doubts counts the changes in doubt among its causes.
	doubts int
}

// followWrites tells of the calls with this source that can write, until stop is called.
func (s *Service) followWrites(source string, tell func(progress)) (stop func()) {
	return s.host.Events().Subscribe(func(e event.Event) {
		if e.Source != source || e.Kind != event.ToolStarted && e.Kind != event.ToolFinished {
			return
		}
		name := e.Fields().String("tool")
		if !slices.ContainsFunc(s.host.Tools(), func(t tool.Tool) bool { return t.Name == name && !t.ReadOnly && !t.Delegates }) {
			return
		}
		p := progress{Call: e.Session + e.Fields().String("id"), At: time.Now(), Ended: e.Kind == event.ToolFinished}
		if session := s.sessions.live(e.Session); session != nil && (name == "fs_write" || name == "fs_edit") {
			var args struct{ Path string }
			raw, _ := json.Marshal(e.Fields()["args"])
			_ = json.Unmarshal(raw, &args) // such a call fails, and writes nothing
			_, dir := session.Folders()
			if file, err := paths.Resolve(dir, s.host.Project().UserHome, args.Path); err == nil {
				p.Path = paths.Short(s.host.Project().Root, file)
			}
		}
		tell(p)
	})
}

func (e *edits) note(f *firing, why cause, p progress) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !p.Ended {
		e.spans = slices.DeleteFunc(e.spans, func(s span) bool { return !s.to.IsZero() && time.Since(s.to) > editMemory })
		e.spans = append(e.spans, span{of: f, call: p.Call, path: p.Path, cause: why, from: p.At})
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

// settle waits until it is known whether a change at that time came at the end of a command.
func (e *edits) settle(ctx context.Context, at time.Time) {
	undecided := func() bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		return slices.ContainsFunc(e.spans, func(s span) bool { return s.path == "" && s.to.IsZero() && at.Sub(s.from) > edge })
	}
	for ctx.Err() == nil && time.Since(at) < edge && undecided() {
		time.Sleep(edge / 50)
	}
}

// repeats notes the content of a file that changed during a hook's call, and reports whether it had the
// same the last time. A generator writes the same again, and a person's save that does needs no new run.
func (e *edits) repeats(hook, file string, during bool) bool {
	key, sum := [2]string{hook, file}, uint64(0)
	if during {
		sum = checksum(file)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if sum == 0 {
		delete(e.sums, key)
		return false
	}
	if e.sums == nil || len(e.sums) >= maxOutputs {
		e.sums = map[[2]string]uint64{}
	}
	before := e.sums[key]
	e.sums[key] = sum
	return before == sum
}

// checksum is zero for what is not a regular file of up to 1 MB.
func checksum(file string) uint64 {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return 0
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return 0
	}
	sum := sha256.Sum256(data)
	return binary.BigEndian.Uint64(sum[:])
}

// verdict is whose a change is, for one hook.
type verdict int

const (
	// foreign changes fire the hook.
	foreign verdict = iota
	own
	// presumedOwn is own for a file that has just run out of the benefit of the doubt.
	presumedOwn
)

// judge says whether a hook's work made a change, or led to the work that did.
func (e *edits) judge(hook string, c watch.Change) (why cause, _ verdict) {
	e.mu.Lock()
	defer e.mu.Unlock()
	doubtful := false
	for _, s := range e.spans {
		if s.path != "" && s.path != c.Path || c.To.Before(s.from) || !s.to.IsZero() && c.From.After(s.to) {
			continue
		}
		if slices.Contains(s.chain, hook) {
			if s.path != "" || e.outputs[c.Path] || c.From.Sub(s.from) < edge || !s.to.IsZero() && s.to.Sub(c.To) < edge {
				return cause{}, own
			}
			doubtful = true
		}
		why = cause{union(why.chain, s.chain), max(why.doubts, s.doubts)}
	}
	switch {
	case why.chain == nil:
		delete(e.outputs, c.Path)
	case doubtful && why.doubts < maxDoubts:
		why.doubts++
	case doubtful:
		if e.outputs == nil || len(e.outputs) >= maxOutputs {
			e.outputs = map[string]bool{}
		}
		e.outputs[c.Path] = true
		return cause{}, presumedOwn
	}
	return why, foreign
}
