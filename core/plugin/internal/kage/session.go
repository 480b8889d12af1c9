package kage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/hostapi"
	"kcode.invalid/kcode.git/core/plugin/internal/kage/translate"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/tool"
)

// sessionState is what an instance keeps of one session.
type sessionState struct {
	// child marks a subagent's session, in which only the transforms fire.
	child bool
	// inRun says that agent_start has been raised, and inTurn that turn_start has for the next reply.
	inRun, inTurn bool
	replies       int
	// endedRuns counts the runs that await their agent_end.
	endedRuns int
	// messageID is what the events of the current reply share.
	messageID string
	// transformed is what transform_context made of original.
	original, transformed []model.Message

	// What has been asked for, and waits for the time between turns.
	fork       string
	compacting bool
	notes      []string
}

// withTransformed puts what transform_context returned in the place of the history that it was made from,
// for as long as the conversation goes on from there.
func (s sessionState) withTransformed(messages []model.Message) []model.Message {
	if n := len(s.original); n > 0 && n <= len(messages) && reflect.DeepEqual(s.original, messages[:n]) {
		return slices.Concat(s.transformed, messages[n:])
	}
	return messages
}

// session changes what the instance keeps of s, unless change is nil, and returns a copy of it.
func (f *funcs) session(s *core.Session, change func(*sessionState)) sessionState {
	if s == nil {
		return sessionState{}
	}
	state := f.stateOf(s)
	f.mu.Lock()
	defer f.mu.Unlock()
	if change != nil {
		change(state)
	}
	return *state
}

// stateOf makes the session's state on first use, and then forgets that of sessions which have closed.
func (f *funcs) stateOf(s *core.Session) *sessionState {
	f.mu.Lock()
	state := f.sessions[s.ID()]
	f.mu.Unlock()
	if state != nil {
		return state
	}
	live, child := f.host.Live(), s.Status().Parent != "" // these take the host's locks
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.sessions[s.ID()] == nil {
		maps.DeleteFunc(f.sessions, func(id string, state *sessionState) bool {
			return !state.inRun && !slices.ContainsFunc(live, func(s *core.Session) bool { return s.ID() == id })
		})
		f.sessions[s.ID()] = &sessionState{child: child}
	}
	return f.sessions[s.ID()]
}

// sessionToSteer returns the call's session, if the call may change its course.
func sessionToSteer(c bind.Call) (*core.Session, error) {
	s, err := hostapi.SessionOf(c)
	if err != nil {
		return nil, err
	}
	return s, hostapi.NotReadOnly(c)
}

// afterTurn runs work in the background, once the session's turn has ended.
func (f *funcs) afterTurn(s *core.Session, work func(ctx context.Context)) {
	ctx := s.Context(f.in.Plugin.Context())
	release := f.host.Hold()
	go func() {
		defer release()
		if s.WhenIdle(ctx) == nil {
			work(ctx)
		}
	}()
}

func (f *funcs) config(c bind.Call) (map[string]string, error) {
	_, dir := f.shared.Folders(c)
	config := map[string]string{"cwd": dir, "model": f.host.Config().DefaultModel, "system_prompt": ""}
	if s := core.SessionFrom(c); s != nil && c.Role != abi.RoleLoad {
		config["model"], config["system_prompt"] = s.Status().Model, s.SystemPrompt(c)
	}
	return config, nil
}

func contextUsage(c bind.Call) (fields, error) {
	s := core.SessionFrom(c)
	if s == nil {
		return nil, nil
	}
	for _, e := range slices.Backward(s.Entries()) {
		if e.Type == sessionlog.MessageEntry && e.Usage != nil {
			status := s.Status()
			return fields{
				"model": status.Model, "context_window": status.Window,
				"input_tokens": e.Usage.Total() - e.Usage.Output, "output_tokens": e.Usage.Output,
			}, nil
		}
	}
	return nil, nil
}

func sessionEntries(c bind.Call) (wire.List[translate.Entry], error) {
	if s := core.SessionFrom(c); s != nil {
		return translate.Entries(s.Entries()), nil
	}
	return nil, nil
}

func (f *funcs) forkTo(c bind.Call, at string) error {
	s, err := sessionToSteer(c)
	if err != nil {
		return err
	}
	id, err := translate.Find(translate.Entries(s.Entries()), at)
	if err != nil {
		f.in.Warn(c, "session.fork_to: %v", err)
		return nil
	}
	var pending bool
	f.session(s, func(state *sessionState) { pending, state.fork = state.fork != "", id })
	if !pending && c.Role != abi.RoleCommand { // a command applies it as it returns
		f.afterTurn(s, func(ctx context.Context) { f.applyFork(ctx, s) })
	}
	return nil
}

// applyFork carries out the latest fork_to, if there is one.
func (f *funcs) applyFork(ctx context.Context, s *core.Session) {
	var id string
	f.session(s, func(state *sessionState) { id, state.fork = state.fork, "" })
	if id == "" {
		return
	}
	err := s.Branch(id)
	for errors.Is(err, core.ErrBusy) && s.WhenIdle(ctx) == nil {
		err = s.Branch(id)
	}
	if err != nil {
		f.in.Warn(ctx, "session.fork_to: %v", err)
	}
}

func (f *funcs) compact(c bind.Call, advice string) error {
	s, err := sessionToSteer(c)
	if err != nil {
		return err
	}
	if err := f.shared.Spend(); err != nil {
		return err
	}
	var pending bool
	f.session(s, func(state *sessionState) { pending, state.compacting = state.compacting, true })
	if pending {
		return nil
	}
	f.afterTurn(s, func(ctx context.Context) {
		defer f.session(s, func(state *sessionState) { state.compacting = false })
		if err := s.Compact(ctx, wire.Clip(advice)); err != nil && ctx.Err() == nil {
			f.in.Warn(ctx, "compact: %v", err)
		}
	})
	return nil
}

type messageOptions struct {
	TriggerTurn *bool  `json:"trigger_turn"`
	DeliverAs   string `json:"deliver_as"`
}

func (f *funcs) sendMessage(c bind.Call, text string, opts messageOptions) error {
	if opts.DeliverAs != "" && opts.DeliverAs != "user" {
		return fmt.Errorf(`deliver_as is %.80q, but can only be "user"`, opts.DeliverAs)
	}
	if opts.TriggerTurn == nil || *opts.TriggerTurn {
		return f.shared.Inject(c, text)
	}
	s, err := sessionToSteer(c)
	if err != nil {
		return err
	}
	f.installHooks()
	f.session(s, func(state *sessionState) {
		notes := append(slices.Clip(state.notes), "A note from "+f.in.Plugin.Source+":\n"+text)
		if len(strings.Join(notes, "")) > tool.MaxText {
			err = fmt.Errorf("the messages that wait for the next prompt may have %d bytes in all", tool.MaxText)
			return
		}
		state.notes = notes
	})
	return err
}

// deliverNotes sends the messages that started no turn of their own along with the next prompt.
func (f *funcs) deliverNotes(ctx context.Context, s *core.Session, in *core.Input) error {
	f.catchUp(ctx)
	f.session(s, func(state *sessionState) { in.Context, state.notes = slices.Concat(in.Context, state.notes), nil })
	return nil
}
