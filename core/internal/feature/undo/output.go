package undo

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/internal/buildoutput"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
	"kcode.invalid/kcode.git/core/internal/ignore"
	"kcode.invalid/kcode.git/core/tool"
)

// output is what one journal knows of the build output that confined commands change.
type output struct {
	// kept holds the paths in the journal that only builds have changed.
	kept map[journal.Path]bool
	// added holds the paths that builds have added, each with the end of the call that last wrote there.
	added map[journal.Path]*time.Time
	// callEnd is zero until the next call ends.
	callEnd *time.Time
}

func newOutput() output {
	return output{kept: map[journal.Path]bool{}, added: map[journal.Path]*time.Time{}, callEnd: new(time.Time)}
}

// isNew reports whether a path that a build is about to change holds nothing but what the journal's own builds put there.
func (o *output) isNew(path journal.Path, f filestate.File) bool {
	ended, added := o.added[path]
	if f.Exists() && (!added || !ended.IsZero() && f.ModTime > ended.UnixNano()) {
		return false
	}
	o.added[path] = o.callEnd
	return true
}

func (o *output) endCall() {
	*o.callEnd = time.Now()
	o.callEnd = new(time.Time)
}

// mark says in the state before a change whether that is a build's. What builds read must seem new once it is restored.
func (o *output) mark(path journal.Path, before *filestate.File) {
	before.Output = o.kept[path]
	if before.Output && !buildoutput.InPackages(string(path)) {
		before.Written = before.ModTime
	}
}

// announceOutput is announce for build output. What a build adds is left to stay, so it needs no record.
func (r *recorder) announceOutput(call tool.Call, path journal.Path) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, known := r.latest[path]
	if f, err := filestate.Stat(path.Abs(r.root)); r.closed || err == nil && !known && r.output.isNew(path, f) {
		return nil
	}
	if err := r.settleMovesAround(path); err != nil {
		return cannotKeep(path, err)
	}
	if !known && r.open[path] == nil {
		r.output.kept[path] = true
	}
	return r.begin(r.owner(call), path)
}

// reopenUnannounced is for a confined command that is about to run. The sandbox announces no change to disposable
// build output, so one to a file there that the turn has already written would later pass for the user's.
func (r *recorder) reopenUnannounced(callID string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	rules := ignore.NewCache(r.root, r.service.host.Environ())
	for _, path := range slices.Sorted(maps.Keys(r.latest)) {
		if r.output.kept[path] {
			continue
		}
		inBuildFolder := slices.ContainsFunc(strings.Split(string(path), "/"), buildoutput.IsFolder)
		if !inBuildFolder || r.open[path] != nil || !rules.Ignored(path.Abs(r.root), r.latest[path].Mode.IsDir()) {
			continue
		}
		if err := r.begin(callID, path); err != nil && !errors.Is(err, tool.ErrTooLargeToKeep) {
			return err
		}
	}
	return nil
}
