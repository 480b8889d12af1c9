package undo

import (
	"context"
	"slices"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/readonly"
	"kcode.invalid/kcode.git/core/tool"
)

// Service is one host's undo. It is safe for concurrent use.
type Service struct {
	host *core.Host

	mu sync.Mutex
	// recorders maps each session that has been seen, subagents' too, to its recorder.
	recorders map[*core.Session]*recorder
	// overlaps holds what other sessions did during each comparison that is under way.
	overlaps map[*recorder]*overlap
	// unswept counts the bytes that were stored since the last sweep.
	unswept int64
}

// Attach mounts the hooks, and /undo, /redo, /rewind, /recover and /diff.
func Attach(h *core.Host) *Service {
	u := &Service{host: h, recorders: map[*core.Session]*recorder{}, overlaps: map[*recorder]*overlap{}}
	h.Mount(&core.Extension{
		// Hooks run in the order of names, so a call's outcome is noted after what plugins' hooks make of it.
		Name:     "undo",
		Builtin:  true,
		Commands: u.commands(),
		Hooks: core.Hooks{
			SessionStart: u.sessionStart,
			Reply:        u.reply,
			ToolStart:    u.toolStart,
			FileChange:   u.fileChange,
			ToolResult:   u.toolResult,
			Compaction:   u.nameChangedFiles,
			TurnEnd:      u.turnEnd,
			SessionEnd:   u.sessionEnd,
		},
	})
	h.OnClose(h.Events().Subscribe(u.onEvent))
	return u
}

// recorder returns that of a session, or of the one that it is a subagent of.
func (u *Service) recorder(s *core.Session) *recorder {
	if r := u.existing(s); r != nil {
		return r
	}
	var r *recorder
	if parent := s.Lineage().Parent; parent != nil {
		r = u.recorder(parent)
	} else {
		r = newRecorder(u, s)
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.recorders[s] == nil {
		u.recorders[s] = r
	}
	return u.recorders[s]
}

func (u *Service) existing(s *core.Session) *recorder {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.recorders[s]
}

// recorderFor returns nil for a call that is not the agent's work: one that the user typed, or that a plugin
// makes between turns, or for a session that has closed.
func (u *Service) recorderFor(ctx context.Context, call tool.Call) *recorder {
	s := core.SessionFrom(ctx)
	isModels := call.Caller == tool.ByModel || call.Caller == tool.ByCodeMode
	if s == nil || call.Caller == tool.ByUser || !isModels && !s.Busy() {
		return nil
	}
	return u.existing(s)
}

func (u *Service) sessionStart(ctx context.Context, s *core.Session, _ bool) (string, error) {
	return "", u.recorder(s).finishKilledComparison(ctx)
}

// reply starts a new journal before a turn's first call, if work in the background has kept an earlier one open.
func (u *Service) reply(ctx context.Context, s *core.Session, round core.Round) error {
	if r := u.recorder(s); round.Number == 1 && r.session == s {
		return r.endJournal(ctx)
	}
	return nil
}

func (u *Service) toolStart(ctx context.Context, call tool.Call) error {
	r := u.recorderFor(ctx, call)
	if r == nil {
		return nil
	}
	t, found := u.host.Tool(call.Name)
	if !found || t.ReadOnly || t.Delegates {
		return nil
	}
	unannounced := t.Effects == nil || slices.ContainsFunc(call.Effects, func(e tool.Effect) bool { return e.Kind == tool.Exec })
	// A subagent's worktree is its own, and is not taken back with its parent's turn.
	compare := unannounced && !call.Confined && call.Root == r.root && !u.onlyReads(ctx, t, call)
	if err := r.startCall(ctx, call.ID, compare); err != nil {
		return err
	}
	if call.Confined && call.Root == r.root {
		if err := r.reopenUnannounced(call.ID); err != nil {
			return err
		}
	}
	if t.Source == "builtin" {
		return nil // they announce a write themselves, once they hold the file's lock
	}
	for _, effect := range call.Effects {
		if effect.Kind != tool.Write {
			continue
		}
		if err := u.fileChange(ctx, call, core.FileChange{Path: effect.Target}); err != nil {
			return err
		}
	}
	return nil
}

// onlyReads reports whether a call's command is known to change nothing. That spares two looks at the whole
// project, and what the user saves meanwhile is not taken for the command's.
func (u *Service) onlyReads(ctx context.Context, t tool.Tool, call tool.Call) bool {
	if t.Source != "builtin" || len(call.Effects) != 1 || call.Effects[0].Kind != tool.Exec {
		return false
	}
	place := readonly.Place{Root: call.Root, Dir: call.Dir, Environ: u.host.Environ()}
	return readonly.ChangesNothing(ctx, call.Effects[0].Target, place)
}

func (u *Service) fileChange(ctx context.Context, call tool.Call, change core.FileChange) error {
	r := u.recorderFor(ctx, call)
	if r == nil {
		return nil
	}
	if _, inWorktree := paths.Inside(call.Root, change.Path); inWorktree && call.Root != r.root {
		return nil
	}
	path := journal.PathOf(r.root, change.Path)
	if change.MovedFrom != "" {
		return r.announceMove(call, journal.PathOf(r.root, change.MovedFrom), path)
	}
	if change.Output {
		return r.announceOutput(call, path)
	}
	return r.announce(call, path)
}

func (u *Service) toolResult(ctx context.Context, call tool.Call, result *tool.Result) error {
	if r := u.existing(core.SessionFrom(ctx)); r != nil {
		return r.endCall(context.WithoutCancel(ctx), call.ID, result.Background)
	}
	return nil
}

func (u *Service) turnEnd(ctx context.Context, s *core.Session) error {
	if r := u.recorder(s); r.session == s {
		defer u.sweepIfDue()
		return r.endTurn(ctx)
	}
	return nil
}

func (u *Service) sessionEnd(ctx context.Context, s *core.Session) error {
	if r := u.recorder(s); r.session == s {
		return r.close(ctx)
	}
	return nil
}

func (u *Service) onEvent(e event.Event) {
	switch data := e.Data.(type) {
	case event.SessionOpenedData:
		if s := u.host.LiveSession(e.Session); s != nil && data.Parent == "" {
			u.sessionOpened(s)
		}
	case event.SessionClosedData:
		u.mu.Lock()
		defer u.mu.Unlock()
		// A subagent's job may outlive it, so its session is forgotten only with the recorder's own.
		for s, r := range u.recorders {
			if r.session.ID() == e.Session {
				delete(u.recorders, s)
			}
		}
	}
}

func (u *Service) sessionOpened(s *core.Session) {
	ctx := s.Context(context.Background())
	if err := shareJournals(s, u.host.Store().UndoDir(s.ID())); err != nil {
		u.host.Warn(ctx, "/undo cannot take back what was done before this session was copied: %v", err)
	}
	if t, _ := unfinished(s); t != nil { // the commands report what cannot be read
		u.host.Warn(ctx, "%s", t.unfinishedNotice())
	}
}
