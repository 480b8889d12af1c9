package automation

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/schedule"
	"kcode.invalid/kcode.git/core/internal/watch"
)

// takeOver is how often a host looks whether another has given up a duty.
const takeOver = 2 * time.Second

// fileEvents is the duty to tell extensions of changed files. The others are named after a hook or an extension.
const fileEvents = "file events"

// shift is the work that one host does for all of a project's. Each duty has a lock of its own, since
// hosts can differ in their settings and plugins. It belongs to one goroutine.
type shift struct {
	*station
	locks map[string]*flock.Flock
	// held is the duties of the latest pass, and missing says that another host had some.
	held    map[string]bool
	missing bool
	tree    *watch.Tree
	told    map[string]bool
}

func newShift(st *station) *shift {
	return &shift{station: st, locks: map[string]*flock.Flock{}, told: map[string]bool{}}
}

func (st *station) work() {
	sh := newShift(st)
	defer sh.leave()
	_ = st.host.Ready(st.life) // the turns report it
	defer st.reloadOnSave()()
	sh.pass()
	sh.checkCommands()
	close(st.ready)
	for {
		var retry <-chan time.Time
		if sh.missing {
			retry = time.After(takeOver)
		}
		select {
		case <-st.changed:
		case <-retry:
		case <-st.life.Done():
			return
		}
		sh.pass()
	}
}

// pass brings the timers and the watcher in line with the hooks and the extensions.
func (sh *shift) pass() {
	waited := sh.missing
	sh.held, sh.missing = map[string]bool{}, false
	timers, watching := map[string]schedule.Timer{}, false
	for _, h := range sh.listening(onTimer) {
		if sh.claim(sourcePrefix + h.Name) {
			timers[h.timerKey()] = schedule.Timer{Schedule: h.schedule, Fire: func() { sh.fire(h, &firing{}) }}
		}
	}
	for _, h := range sh.listening(onFiles) {
		watching = sh.claim(sourcePrefix+h.Name) || watching
	}
	for _, ext := range sh.host.Extensions() {
		watching = ext.WatchFiles && sh.claim(fileEvents) || watching
		for i, t := range ext.Timers {
			if when, err := schedule.Parse(t.Schedule); err != nil {
				sh.warnOnce(fmt.Errorf("%s: timer %q: %w", ext.Name, t.Name, err))
			} else if sh.claim(ext.Name) {
				timers[timerKey(ext, i)] = schedule.Timer{Schedule: when, Fire: t.Fire}
			}
		}
	}
	sh.timers.Set(timers)
	sh.watch(watching)
	sh.duties.Store(new(maps.Clone(sh.held)))
	sh.release()
	if waited && !sh.missing {
		sh.adopt() // the host that had them has ended
	}
}

func (h *hook) timerKey() string { return sourcePrefix + h.Name + "\x00" + h.Schedule }

func timerKey(ext *core.Extension, i int) string {
	return fmt.Sprintf("%s\x00%d\x00%s", ext.Name, i, ext.Timers[i].Schedule)
}

// claim reports whether this host has the duty, and takes it if it is free. The system frees the locks
// of a process that dies.
func (sh *shift) claim(duty string) bool {
	if sh.locks[duty] == nil {
		dir := filepath.Join(sh.host.Project().StateDir(), "duties")
		lock := flock.New(filepath.Join(dir, fmt.Sprintf("%.8x.lock", sha256.Sum256([]byte(duty)))))
		_ = os.MkdirAll(dir, 0o700) // the lock fails if this did
		if free, err := lock.TryLock(); !free {
			sh.missing = true
			if err != nil {
				sh.warnOnce(fmt.Errorf("%s does not fire: %w", duty, err))
			}
			return false
		}
		sh.locks[duty] = lock
	}
	sh.held[duty] = true
	return true
}

func (sh *shift) release() {
	maps.DeleteFunc(sh.locks, func(duty string, lock *flock.Flock) bool {
		if !sh.held[duty] {
			lock.Close()
		}
		return !sh.held[duty]
	})
}

func (sh *shift) leave() {
	sh.held = nil
	sh.timers.Set(nil)
	sh.watch(false)
	sh.release()
}

func (sh *shift) warnOnce(err error) {
	if !sh.told[err.Error()] {
		sh.told[err.Error()] = true
		sh.host.Warn(sh.life, "%v", err)
	}
}

// checkCommands names a mistyped command now, and not only when its hook fires.
func (sh *shift) checkCommands() {
	for _, h := range *sh.hooks.Load() {
		if _, known := sh.host.Command(h.Run); h.works() && h.Run != "" && !known {
			sh.warnOnce(fmt.Errorf("hook %q runs /%s, but there is no such command; /help lists them", h.Name, commandName(h.Run)))
		}
	}
}

func (sh *shift) watch(wanted bool) {
	if !wanted && sh.tree != nil {
		sh.tree.Close()
		sh.tree = nil
	} else if wanted && sh.tree == nil {
		p := sh.host.Project()
		var err error
		if sh.tree, err = watch.NewTree(sh.life, p.Root, watch.TreeOptions{Except: p.Home, Changed: sh.filesChanged, Failed: sh.unwatched}); err != nil {
			sh.warnOnce(fmt.Errorf("the project's files are not watched: %w", err))
		}
	}
}

// unwatched also shows the fault in /hooks, as the warning may be long gone when a hook is missed.
func (st *station) unwatched(err error) {
	st.host.Warn(st.life, "%v", err)
	for _, h := range st.listening(onFiles) {
		st.ledger.fail(h.Name, err.Error())
	}
}

func (st *station) filesChanged(changes []watch.Change) {
	duties := *st.duties.Load()
	st.edits.settle(st.life, slices.MaxFunc(changes, func(a, b watch.Change) int { return a.To.Compare(b.To) }).To)
	for _, h := range st.listening(onFiles) {
		if duties[sourcePrefix+h.Name] {
			st.fireFor(h, changes)
		}
	}
	// Unless the same extensions hear them in another host.
	if duties[fileEvents] || !slices.ContainsFunc(st.host.Extensions(), func(e *core.Extension) bool { return e.WatchFiles }) {
		ctx := core.WithOrigin(st.life, "watcher", event.Automation)
		for _, c := range changes {
			st.host.Emit(ctx, event.FileChangedData{Path: c.Path})
		}
	}
}

// fireFor fires a hook once for all the changes that it cares about and did not make.
func (st *station) fireFor(h *hook, changes []watch.Change) {
	f, output := &firing{cause: cause{doubts: maxDoubts}}, ""
	for _, c := range changes {
		if !h.matches(c.Path) {
			continue
		}
		why, whose := st.edits.judge(h.Name, c)
		if st.edits.repeats(h.Name, filepath.Join(st.host.Project().Root, c.Path), whose != foreign || slices.Contains(why.chain, h.Name)) {
			continue
		}
		switch whose {
		case foreign:
			f.paths, f.cause = append(f.paths, c.Path), cause{union(f.chain, why.chain), min(f.doubts, why.doubts)}
		case presumedOwn:
			output = c.Path
		case own:
		}
	}
	if output != "" {
		st.ledger.fail(h.Name, fmt.Sprintf("%q keeps changing during its commands, and is taken for their work; if it is, leave it out of the filter or add it to .gitignore", output))
	}
	if len(f.paths) > 0 {
		st.fire(h, f)
	}
}
