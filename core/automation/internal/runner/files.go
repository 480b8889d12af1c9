package runner

import (
	"crypto/sha256"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/automation/internal/control"
	"kcode.invalid/kcode.git/core/automation/internal/delivery"
	"kcode.invalid/kcode.git/core/automation/internal/hook"
	"kcode.invalid/kcode.git/core/internal/watch"
	"kcode.invalid/kcode.git/core/internal/writers"
)

const (
	// announcedFor is how soon after its announcement a write must come, if its call has not ended.
	announcedFor = time.Second
	// longestLook is the longest time between two looks at a file that is being written.
	longestLook = 20 * time.Millisecond
	// writeMemory outlasts the longest that the watcher holds a batch back.
	writeMemory = 2 * time.Minute
	// maxSums bounds the memory of contents, and maxSummed the size of one that is remembered.
	maxSums, maxSummed = 4096, 1 << 20
)

// FilesChanged fires each hook once, for all the changes that match its filter and are not known to be its own work.
func (r *Runner) FilesChanged(hooks hook.Set, changes []watch.Change) {
	root := r.host.Project().Root
	runs := make([]*run, len(hooks))
	for _, c := range changes {
		file := filepath.Join(root, c.Path)
		causes := r.writes.causesOf(c, file)
		for i, h := range hooks {
			if !h.Matches(c.Path) || r.writes.repeats(h.Name, file, r.wasRunning(h.Name, c.At)) || slices.Contains(causes, h.Name) {
				continue
			}
			if runs[i] == nil {
				runs[i] = &run{hook: h}
			}
			runs[i].paths = append(runs[i].paths, c.Path)
			runs[i].causes = union(runs[i].causes, causes)
		}
	}
	for _, n := range runs {
		if n != nil {
			r.fire(n)
		}
	}
}

// wasRunning reports whether a run of the hook may have been under way when the watcher heard of a change.
func (r *Runner) wasRunning(name string, at time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	q := r.queueOf(name)
	return len(q.running) > 0 || at.Before(q.lastEnded.Add(announcedFor))
}

// ownWrites remembers what hooks' calls have said that they write. The system does not say who changed a file,
// so any change that is not known from here is taken for the user's.
type ownWrites struct {
	mu     sync.Mutex
	writes map[string]*write
	pruned time.Time
	// sums holds what was in each file that last changed while a hook ran, by the hook's name and the file.
	sums map[[2]string][sha256.Size]byte
}

type write struct {
	// causes names the hook that made it, and those that led to that one's run.
	causes []string
	at     time.Time
	// moved says that it was a rename, which also accounts for the files below.
	moved bool
	// stamp describes the file as the write left it. It is empty until that is known.
	stamp string
	// before is the file's stamp when the write was announced.
	before string
}

func (o *ownWrites) note(p control.Progress, file string, causes []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.writes == nil {
		o.writes = map[string]*write{}
	}
	if time.Since(o.pruned) > writeMemory {
		o.pruned = time.Now()
		maps.DeleteFunc(o.writes, func(_ string, w *write) bool { return w.stamp != "" && time.Since(w.at) > writeMemory })
	}
	switch w := o.writes[p.Path]; {
	case p.Stamp == "":
		o.writes[p.Path] = &write{causes: causes, at: time.Now(), moved: p.Moved, before: delivery.Stamp(file)}
		o.stampWhenWritten(o.writes[p.Path], file, time.Millisecond)
	case w != nil && w.stamp == "":
		w.stamp = p.Stamp
	}
}

// stampWhenWritten notes how a write has left a file as soon as it is over, since the call may run on for long and the
// user may save the file meanwhile. Where the system does not tell, the end of the call or the watcher's report stands in.
func (o *ownWrites) stampWhenWritten(w *write, file string, wait time.Duration) {
	time.AfterFunc(wait, func() {
		stamp := delivery.Stamp(file)
		open, known := writers.Any(file)
		isOver := stamp != w.before && known && !open && stamp == delivery.Stamp(file)
		o.mu.Lock()
		defer o.mu.Unlock()
		switch {
		case w.stamp != "":
		case isOver:
			w.stamp = stamp
		case time.Since(w.at) < announcedFor:
			o.stampWhenWritten(w, file, min(2*wait, longestLook))
		}
	})
}

// causesOf returns the hooks whose work a change is, or nil if it may be anybody's.
func (o *ownWrites) causesOf(c watch.Change, file string) []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	isRecent := func(w *write) bool { return c.At.Sub(w.at).Abs() < announcedFor }
	if w := o.writes[c.Path]; w != nil {
		now := delivery.Stamp(file)
		if w.stamp == "" && isRecent(w) {
			w.stamp = now // its call is still running, and one announcement accounts for one change
		}
		if w.stamp == now {
			return w.causes
		}
		delete(o.writes, c.Path)
	}
	for dir := path.Dir(c.Path); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if w := o.writes[dir]; w != nil && w.moved && isRecent(w) {
			return w.causes
		}
	}
	return nil
}

// repeats reports whether a file changed during a run of the hook, to what it held after the last such change.
// That ends the loop of an unconfined generator, and a save that changes nothing needs no new run.
func (o *ownWrites) repeats(hookName, file string, duringRun bool) bool {
	key := [2]string{hookName, file}
	var sum [sha256.Size]byte
	if duringRun {
		sum, duringRun = checksum(file)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if !duringRun {
		delete(o.sums, key)
		return false
	}
	if o.sums == nil || len(o.sums) >= maxSums {
		o.sums = map[[2]string][sha256.Size]byte{}
	}
	before := o.sums[key]
	o.sums[key] = sum
	return before == sum
}

func checksum(file string) (sum [sha256.Size]byte, ok bool) {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxSummed {
		return sum, false
	}
	data, err := os.ReadFile(file)
	return sha256.Sum256(data), err == nil
}
