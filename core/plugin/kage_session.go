package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/plugin/internal/kage"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/tool"
)

// kageSession is what a guest keeps of one session.
type kageSession struct {
	// child marks a subagent's session, in which only the chained events fire.
	child bool
	// running says that agent_start has been raised, and asked that turn_start has for the next reply.
	running, asked bool
	replies        int
	// unannounced counts the runs that have ended and await their agent_end.
	unannounced int
	// message is the ID that the events of the current reply share.
	message string
	// history is what transform_context made of original.
	original, history []model.Message

	// What has been asked for, and waits for the time between turns.
	fork       string
	compacting bool
	notes      []string
}

// session changes what the guest keeps of s, unless change is nil, and returns a copy of it.
func (g *guest) session(s *core.Session, change func(*kageSession)) kageSession {
	if s == nil {
		return kageSession{}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	state := g.kage.sessions[s.ID()]
	if state == nil {
		g.mu.Unlock()
		live, child := g.host.Live(), s.Status().Parent != ""
		g.mu.Lock()
		if g.kage.sessions == nil {
			g.kage.sessions = map[string]*kageSession{}
		}
		maps.DeleteFunc(g.kage.sessions, func(id string, state *kageSession) bool {
			return !state.running && !slices.ContainsFunc(live, func(s *core.Session) bool { return s.ID() == id })
		})
		state = cmp.Or(g.kage.sessions[s.ID()], &kageSession{child: child})
		g.kage.sessions[s.ID()] = state
	}
	if change != nil {
		change(state)
	}
	return *state
}

// conversation returns the session that the call may change.
func (c *call) conversation() (*core.Session, error) {
	s := core.SessionFrom(c.ctx)
	if err := c.afterLoad(); err != nil {
		return nil, err
	}
	if s == nil {
		return nil, errors.New("there is no conversation here; call it from a command, or from an event's handler")
	}
	return s, nil
}

// later runs work in the background, once the session's turn has ended.
func (c *call) later(s *core.Session, work func(ctx context.Context)) {
	ctx := s.Context(core.WithOrigin(c.slot.loader.life, c.slot.source, ""))
	release := c.host.Hold()
	go func() {
		defer release()
		if s.WhenIdle(ctx) == nil {
			work(ctx)
		}
	}()
}

func (c *call) kageConfig() map[string]string {
	_, dir := c.folders()
	config := map[string]string{"cwd": dir, "model": c.host.Config().DefaultModel, "system_prompt": ""}
	if s := core.SessionFrom(c.ctx); s != nil && c.role != roleLoad {
		config["model"], config["system_prompt"] = s.Status().Model, s.SystemPrompt(c.ctx)
	}
	return config
}

func (c *call) contextUsage() map[string]any {
	s := core.SessionFrom(c.ctx)
	if s == nil {
		return nil
	}
	for _, e := range slices.Backward(s.Entries()) {
		if e.Type == sessionlog.MessageEntry && e.Usage != nil {
			status := s.Status()
			return map[string]any{"model": status.Model, "context_window": status.Window, "input_tokens": e.Usage.Total() - e.Usage.Output, "output_tokens": e.Usage.Output}
		}
	}
	return nil
}

func (c *call) entries() kage.List[kage.Entry] {
	if s := core.SessionFrom(c.ctx); s != nil {
		return kage.Entries(s.Entries())
	}
	return nil
}

func (c *call) forkTo(at string) error {
	s, err := c.conversation()
	if err != nil {
		return err
	}
	if core.ReadOnly(c.ctx) {
		return errReadOnly
	}
	id, err := kage.Find(c.entries(), at)
	if err != nil {
		c.warn(c.ctx, "session.fork_to: %v", err)
		return nil
	}
	var waiting bool
	c.session(s, func(state *kageSession) { waiting, state.fork = state.fork != "", id })
	if g := c.guest; !waiting && c.role != roleCommand { // a command settles it as it returns
		c.later(s, func(ctx context.Context) { g.settleFork(ctx, s) })
	}
	return nil
}

// settleFork carries out the latest fork_to, if there is one.
func (g *guest) settleFork(ctx context.Context, s *core.Session) {
	var id string
	g.session(s, func(state *kageSession) { id, state.fork = state.fork, "" })
	if id == "" {
		return
	}
	err := s.Branch(id)
	for errors.Is(err, core.ErrBusy) && s.WhenIdle(ctx) == nil {
		err = s.Branch(id)
	}
	if err != nil {
		g.warn(ctx, "session.fork_to: %v", err)
	}
}

func (c *call) appendEntry(kind string, data json.RawMessage) error {
	const burst, maxKind = 200, 100
	s, err := c.conversation()
	switch {
	case err != nil:
		return err
	case kind == "" || len(kind) > maxKind || strings.HasPrefix(kind, "core."):
		return fmt.Errorf(`the kind must have 1 to %d bytes and not start with "core."; use one such as "%s:note"`, maxKind, c.slot.name)
	case len(data) > tool.MaxText:
		return fmt.Errorf("the data has %d bytes, which is past the limit of %d", len(data), tool.MaxText)
	case !c.slot.entries.take(burst, time.Second):
		return fmt.Errorf("the limit is %d entries at once, then one a second", burst)
	}
	_, err = s.AppendCustom(kind, asObject(data))
	return err
}

func (c *call) compact(advice string) error {
	s, err := c.conversation()
	if err != nil {
		return err
	}
	if core.ReadOnly(c.ctx) {
		return errReadOnly
	}
	if !c.slot.spawns.take(spawnBurst, spawnPeriod) {
		return errTooEager
	}
	var waiting bool
	c.session(s, func(state *kageSession) { waiting, state.compacting = state.compacting, true })
	if waiting {
		return nil
	}
	g := c.guest
	c.later(s, func(ctx context.Context) {
		defer g.session(s, func(state *kageSession) { state.compacting = false })
		if err := s.Compact(ctx, clip(advice)); err != nil && ctx.Err() == nil {
			g.warn(ctx, "compact: %v", err)
		}
	})
	return nil
}

type messageOptions struct {
	TriggerTurn *bool  `json:"trigger_turn"`
	DeliverAs   string `json:"deliver_as"`
}

func (c *call) sendMessage(text string, opts messageOptions) error {
	if opts.DeliverAs != "" && opts.DeliverAs != "user" {
		return fmt.Errorf(`deliver_as is %.80q, but can only be "user"`, opts.DeliverAs)
	}
	if opts.TriggerTurn == nil || *opts.TriggerTurn {
		return c.inject(text)
	}
	if core.ReadOnly(c.ctx) {
		return errReadOnly
	}
	s, err := c.conversation()
	if err != nil {
		return err
	}
	c.hookKage()
	c.session(s, func(state *kageSession) {
		notes := append(slices.Clip(state.notes), "A note from "+c.slot.source+":\n"+text)
		if len(strings.Join(notes, "")) > tool.MaxText {
			err = fmt.Errorf("the messages that wait for the next prompt may have %d bytes in all", tool.MaxText)
		} else {
			state.notes = notes
		}
	})
	return err
}

// deliverNotes sends the messages that started no turn of their own along with the next prompt.
func (g *guest) deliverNotes(ctx context.Context, s *core.Session, in *core.Input) error {
	g.catchUp(ctx)
	g.session(s, func(state *kageSession) { in.Context, state.notes = slices.Concat(in.Context, state.notes), nil })
	return nil
}
