// Package undo notes what each turn does to the project's files, so that it can be undone
// together with the conversation.
package undo

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/tool"
)

// The kinds of custom entry.
const (
	turnKind = "core.checkpoint"
	undoKind = "core.undo"
)

const recordVersion = 1

// record is the data of those entries.
type record struct {
	Version int `json:"version"`
	// Open says that a turn may change files from here on. The next record lists them, unless the turn is killed.
	Open bool `json:"open,omitempty"`
	// Snapshot names the content that lists the files as an open turn found them. It is deleted when the turn ends.
	Snapshot string   `json:"snapshot,omitempty"`
	Changes  []change `json:"changes,omitempty"`
	// Shared names those of the changes that another session's turn may have made.
	Shared []string `json:"shared,omitempty"`
	// Left is where the conversation ended before an undo.
	Left string `json:"left,omitempty"`
}

type keeper struct {
	host *core.Host

	mu       sync.Mutex
	trackers map[string]*tracker
	turns    map[string]*watch
	// unlisted holds the turns whose changes are not known yet, also while they end.
	unlisted map[*watch]bool
	// off says that a snapshot failed, which is reported once.
	off bool
}

// watch is a running turn. Its first snapshot is taken while the model thinks, and only a call that
// could change a file waits for it.
type watch struct {
	cancel  context.CancelFunc
	ready   chan struct{}
	before  snapshot
	err     error
	touched bool
	// saved is the name under which before is stored.
	saved string
	root  string
	// theirs holds what the other turns that ended during this one found changed.
	theirs map[string]bool
}

// Attach mounts the hooks, and /undo, /redo, /rewind and /diff. It returns a function that tells, as a
// diff, what a session's running turn has changed so far.
func Attach(h *core.Host) func(context.Context, *core.Session) (string, error) {
	k := &keeper{host: h, trackers: map[string]*tracker{}, turns: map[string]*watch{}, unlisted: map[*watch]bool{}}
	h.Mount(&core.Extension{
		Name: "checkpoint", Builtin: true,
		Hooks: core.Hooks{TurnStart: k.begin, Gate: k.beforeCall, TurnEnd: k.end},
		Commands: []core.Command{
			{Name: "undo", Hint: "[keep|force]", Description: "Take back the last exchange and its changes to files", Replaceable: true, Run: k.undo},
			{Name: "redo", Hint: "[keep|force]", Description: "Bring back what /undo or /rewind took", Replaceable: true, Run: k.redo},
			{Name: "rewind", Hint: "[N] [keep|force]", Description: "Go back to before an earlier prompt", Replaceable: true, Run: k.rewind},
			{Name: "diff", Description: "Show what this session has changed", Instant: true, Run: k.diff},
		},
	})
	return k.turnDiff
}

func (k *keeper) tracker(root string) *tracker {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.trackers[root] == nil {
		k.trackers[root] = newTracker(k.host.Project(), root, k.host.Environ())
	}
	return k.trackers[root]
}

// begin leaves out subagents, whose changes are their parent's, and the home directory, which is no project.
func (k *keeper) begin(ctx context.Context, s *core.Session) error {
	status := s.Status()
	if status.Parent != "" || status.Root == k.host.Project().UserHome {
		return nil
	}
	t := k.tracker(status.Root)
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.off {
		w := &watch{ready: make(chan struct{}), root: status.Root, theirs: map[string]bool{}}
		ctx, w.cancel = context.WithCancel(ctx)
		k.turns[s.ID()], k.unlisted[w] = w, true
		go func() {
			defer close(w.ready)
			w.before, w.err = t.take(ctx, nil)
		}()
	}
	return nil
}

func (k *keeper) beforeCall(ctx context.Context, call *tool.Call) error {
	k.mu.Lock()
	w := k.turns[call.Session]
	settled := w == nil || w.touched
	k.mu.Unlock()
	if settled || slices.ContainsFunc(k.host.Tools(), func(t tool.Tool) bool { return t.Name == call.Name && t.ReadOnly }) {
		return nil
	}
	<-w.ready // it ends with the turn's context
	k.mu.Lock()
	first := !w.touched && ctx.Err() == nil
	w.touched = w.touched || first
	k.mu.Unlock()
	if !first {
		return nil
	}
	s, saved := core.SessionFrom(ctx), ""
	if w.err == nil {
		saved = k.tracker(s.Status().Root).save(w.before, s.ID())
	}
	k.mu.Lock()
	w.saved = saved
	k.mu.Unlock()
	return store(s, turnKind, record{Open: true, Snapshot: saved})
}

func (k *keeper) end(ctx context.Context, s *core.Session) error {
	k.mu.Lock()
	w := k.turns[s.ID()]
	delete(k.turns, s.ID())
	touched := w != nil && w.touched
	k.mu.Unlock()
	if w == nil {
		return nil
	}
	defer func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.unlisted, w)
	}()
	w.cancel()
	<-w.ready
	if !touched {
		return nil
	}
	t, after, err := k.tracker(s.Status().Root), snapshot{}, w.err
	if err == nil {
		after, err = t.take(ctx, w.before)
	}
	if err != nil {
		k.mu.Lock()
		k.off = true
		k.mu.Unlock()
		k.host.Warn(ctx, "/undo will not cover files from here on: %v", err)
		return nil
	}
	changes := between(w.before, after)
	for _, c := range changes {
		t.touch(c.Before.Content)
	}
	if err := store(s, turnKind, record{Changes: changes, Shared: k.share(w, changes)}); err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	t.discard(w.saved)
	return nil
}

// share tells the turns that run in the same folder what w found changed, and returns the paths that
// may be the work of another turn.
func (k *keeper) share(w *watch, changes []change) (shared []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.unlisted, w)
	all := false
	for other := range k.unlisted {
		if other.root != w.root {
			continue
		}
		all = all || other.touched
		for _, c := range changes {
			other.theirs[c.Path] = true
		}
	}
	for _, c := range changes {
		if all || w.theirs[c.Path] {
			shared = append(shared, c.Path)
		}
	}
	return shared
}

// shared returns the paths that another session may have changed during the turns among entries.
func shared(entries []sessionlog.Entry) (paths []string) {
	for _, e := range entries {
		if e.Type == sessionlog.CustomEntry && e.Kind == turnKind {
			r, _ := read(e) // net reports what cannot be read
			paths = append(paths, r.Shared...)
		}
	}
	return paths
}

func store(s *core.Session, kind string, r record) error {
	r.Version = recordVersion
	data, err := json.Marshal(r)
	if err == nil {
		_, err = s.AppendCustom(kind, data)
	}
	return err
}

func read(e sessionlog.Entry) (r record, err error) {
	if err = json.Unmarshal(e.Data, &r); err == nil && r.Version > recordVersion {
		err = fmt.Errorf("a checkpoint has format version %d, and this kcode reads up to %d; upgrade kcode", r.Version, recordVersion)
	}
	return r, err
}

// unrecorded says, as a sentence, why some of what the turns among entries did to files is not known.
func (k *keeper) unrecorded(s *core.Session, entries []sessionlog.Entry) string {
	open := 0
	for _, e := range entries {
		if e.Type != sessionlog.CustomEntry || e.Kind != turnKind {
			continue
		}
		if r, _ := read(e); r.Open { // net has reported what cannot be read
			open++
		} else {
			open--
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	switch root, _ := s.Folders(); {
	case root == k.host.Project().UserHome:
		return "Files are not covered, as this project is your home directory."
	case k.off:
		return "What the latest turns did to files was not recorded, and stays."
	case open > 0 && k.turns[s.ID()] == nil:
		return "A turn ended before kcode could record what it did to files, so that is left out."
	}
	return ""
}

// killed returns the index and the saved snapshot of the first turn among entries that never listed its changes.
func killed(entries []sessionlog.Entry) (at int, saved string) {
	at = -1
	for i, e := range entries {
		if e.Type != sessionlog.CustomEntry || e.Kind != turnKind {
			continue
		}
		if r, _ := read(e); !r.Open { // net reports what cannot be read
			at, saved = -1, ""
		} else if at >= 0 {
			break
		} else {
			at, saved = i, r.Snapshot
		}
	}
	return at, saved
}

// toUndo is net, and takes for a killed turn's changes all that differs from when it began. Somebody
// else may have made any of those. gap says what is still not known.
func (k *keeper) toUndo(ctx context.Context, s *core.Session, entries []sessionlog.Entry) (changes []change, interleaved map[string]bool, gap string, err error) {
	at, saved := killed(entries)
	since, known := k.tracker(s.Status().Root).since(ctx, saved)
	if !known {
		changes, interleaved, err = net(entries)
		return changes, interleaved, k.unrecorded(s, entries), err
	}
	if changes, interleaved, err = net(entries[:at], since...); err != nil {
		return nil, nil, "", err
	}
	for _, c := range since {
		interleaved[c.Path] = true
	}
	return changes, interleaved, "", nil
}

// net returns the overall change of the turns among entries and then of later, and the files that
// somebody else changed between them.
func net(entries []sessionlog.Entry, later ...change) (changes []change, interleaved map[string]bool, err error) {
	var all []change
	for _, e := range entries {
		if e.Type != sessionlog.CustomEntry || e.Kind != turnKind {
			continue
		}
		r, err := read(e)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, r.Changes...)
	}
	at, interleaved := map[string]int{}, map[string]bool{}
	for _, c := range append(all, later...) {
		if i, again := at[c.Path]; again {
			interleaved[c.Path] = interleaved[c.Path] || changes[i].After != c.Before
			changes[i].After = c.After
		} else {
			at[c.Path], changes = len(changes), append(changes, c)
		}
	}
	return slices.DeleteFunc(changes, func(c change) bool { return c.Before == c.After }), interleaved, nil
}
