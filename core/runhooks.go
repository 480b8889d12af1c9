package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/bug"
	"kcode.invalid/kcode.git/core/tool"
)

// label is how messages name an extension.
func (m *mount) label() string { return strings.TrimPrefix(m.Name, "plugin:") }

// runHooks hands each extension to run, in name order, and returns the first veto.
// Any other failure, a panic too, is a warning.
func (h *Host) runHooks(ctx context.Context, point string, run func(*mount) error) error {
	for _, m := range h.catalog.Load().mounts {
		err := bug.Run("it", func() error { return run(m) })
		if veto, ok := errors.AsType[*Veto](err); ok {
			h.Emit(WithOrigin(ctx, m.Name, ""), event.PluginVetoData{Plugin: m.label(), Reason: veto.Reason, Point: point})
			return &Veto{By: m.label(), Reason: veto.Reason}
		}
		h.warnOfHook(ctx, m, point, err)
	}
	return nil
}

// runAllHooks is for the points at which there is nothing to refuse: no extension can keep another from running.
func (h *Host) runAllHooks(ctx context.Context, point string, run func(*mount) error) {
	for _, m := range h.catalog.Load().mounts {
		err := bug.Run("it", func() error { return run(m) })
		if _, vetoed := errors.AsType[*Veto](err); !vetoed {
			h.warnOfHook(ctx, m, point, err)
		}
	}
}

func (h *Host) warnOfHook(ctx context.Context, m *mount, point string, err error) {
	if err != nil && ctx.Err() == nil {
		h.Warn(ctx, "%s: its %s hook failed, and kcode went on without it: %v", m.label(), point, err)
	}
}

// valueHook is a hook that sees a value of a session.
type valueHook[T any] = func(context.Context, *Session, T) error

// intercept runs the hooks that see a value of a session, and returns the first veto.
func intercept[T any](ctx context.Context, s *Session, point string, value T, pick func(*Hooks) valueHook[T]) error {
	return s.host.runHooks(ctx, point, func(m *mount) error {
		if hook := pick(&m.Hooks); hook != nil {
			return hook(ctx, s, value)
		}
		return nil
	})
}

// sessionHook is a hook that only learns of something, and so cannot refuse it.
type sessionHook = func(context.Context, *Session) error

func announce(ctx context.Context, s *Session, point string, pick func(*Hooks) sessionHook) {
	s.host.runAllHooks(ctx, point, func(m *mount) error {
		if hook := pick(&m.Hooks); hook != nil {
			return hook(ctx, s)
		}
		return nil
	})
}

// gate runs the gates, which may change call.Args. It returns the first veto, and the first question before it.
func (h *Host) gate(ctx context.Context, call *tool.Call, t *mountedTool) (question *Question, veto error) {
	if t.Relays && t.builtin {
		return nil, nil
	}
	veto = h.runHooks(ctx, "gate", func(m *mount) error {
		if m.Hooks.Gate == nil {
			return nil
		}
		seen := *call
		err := m.Hooks.Gate(ctx, &seen)
		if asked, ok := errors.AsType[*Question](err); ok {
			err = nil
			if question == nil {
				question = &Question{By: m.label(), Reason: asked.Reason}
			}
		}
		if err == nil && string(call.Args) != string(seen.Args) {
			call.Args = seen.Args
			call.Effects, _ = t.effects(*call) // for the next gate; a fault is reported once all have run
		}
		return err
	})
	return question, veto
}

// askHooks lets the extensions answer in the user's place. A veto wins over an approval.
func (h *Host) askHooks(ctx context.Context, call tool.Call) (approved bool, veto error) {
	ctx = insideCall(ctx, call)
	veto = h.runHooks(ctx, "permission", func(m *mount) error {
		if m.Hooks.Permission == nil {
			return nil
		}
		yes, err := m.Hooks.Permission(ctx, call)
		approved = approved || yes && err == nil
		return err
	})
	return approved && veto == nil, veto
}

func (h *Host) toolStart(ctx context.Context, call tool.Call) error {
	return h.runHooks(ctx, "tool start", func(m *mount) error {
		if m.Hooks.ToolStart == nil {
			return nil
		}
		return m.Hooks.ToolStart(ctx, call)
	})
}

func (h *Host) toolResult(ctx context.Context, call tool.Call, result *tool.Result) {
	if scopeOf(ctx).depth > maxDepth {
		return // or a hook that makes a call would recurse for ever
	}
	h.runAllHooks(ctx, "tool result", func(m *mount) error {
		if m.Hooks.ToolResult == nil {
			return nil
		}
		return m.Hooks.ToolResult(ctx, call, result)
	})
}

// BeforeChange runs the [Hooks.FileChange] hooks for a change that is about to be made outside any tool,
// as by a plugin's file functions. After an error the change must not be made. A tool uses
// [tool.Call.BeforeChange].
//
// It is for kcode's own modules, and may change in any release.
func (h *Host) BeforeChange(ctx context.Context, caller, path string) error {
	return h.fileChange(ctx, h.locate(ctx, tool.Call{Caller: caller}), FileChange{Path: path})
}

func (h *Host) fileChange(ctx context.Context, call tool.Call, change FileChange) error {
	for _, m := range h.catalog.Load().mounts {
		if m.Hooks.FileChange == nil {
			continue
		}
		if err := bug.Run("it", func() error { return m.Hooks.FileChange(ctx, call, change) }); err != nil {
			return fmt.Errorf("%s: %w", m.label(), err)
		}
	}
	return nil
}

// runStartHooks runs the SessionStart hooks if they have not run in this process, and returns their texts.
func (s *Session) runStartHooks(ctx context.Context) (texts []string) {
	s.mu.Lock()
	started, resumed := s.started, s.log.Begun()
	s.started = true
	s.mu.Unlock()
	if started {
		return nil
	}
	s.host.runAllHooks(ctx, "session start", func(m *mount) error {
		if m.Hooks.SessionStart == nil {
			return nil
		}
		text, err := m.Hooks.SessionStart(ctx, s, resumed)
		if strings.TrimSpace(text) != "" {
			texts = append(texts, text)
		}
		return err
	})
	return texts
}

// runEndHooks runs the SessionEnd hooks, once, if the SessionStart hooks have run.
func (s *Session) runEndHooks() {
	s.mu.Lock()
	started := s.started
	s.started = false
	s.mu.Unlock()
	if started {
		announce(s.Context(context.Background()), s, "session end", func(h *Hooks) sessionHook { return h.SessionEnd })
	}
}

// beforeRound returns what the extensions have to tell the model now.
func (t *turn) beforeRound(ctx context.Context) string {
	var notes []string
	t.host.runAllHooks(ctx, "round", func(m *mount) error {
		if m.Hooks.BeforeRound == nil {
			return nil
		}
		note, err := m.Hooks.BeforeRound(ctx, t.Session)
		if note != "" {
			notes = append(notes, note)
		}
		return err
	})
	return strings.Join(notes, "\n\n")
}

func (s *Session) compacted(ctx context.Context, c Compaction) {
	s.host.runAllHooks(ctx, "compacted", func(m *mount) error {
		if m.Hooks.Compacted == nil {
			return nil
		}
		return m.Hooks.Compacted(ctx, s, c)
	})
}

func (h *Host) announceWaiting(ctx context.Context, a Approval) {
	h.runAllHooks(ctx, "waiting", func(m *mount) error {
		if m.Hooks.Waiting == nil {
			return nil
		}
		return m.Hooks.Waiting(ctx, a)
	})
}

// commandEnv returns what the extensions add to a confined command's environment. Each sees what the earlier ones added.
func (h *Host) commandEnv(ctx context.Context, environ []string) (added []string) {
	h.runAllHooks(ctx, "command environment", func(m *mount) error {
		if m.Hooks.CommandEnv != nil {
			added = append(added, m.Hooks.CommandEnv(ctx, slices.Concat(environ, added))...)
		}
		return nil
	})
	return added
}
