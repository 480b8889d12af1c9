// Package subagent lets the agent, or a plugin, hand work to a child session.
//
// A call of the tool registers a child, which applies the limits, and runs one turn in a new session below the
// caller's. The child's last reply is the call's result. For a child in the background the call returns at once,
// and the reply later wakes the top session as a note. What a child may do, and what it spends, is the core's
// business: see [core.SessionOptions].
package subagent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	maxDepth   = 3
	maxRunning = 16
	// maxPerTurn counts all the descendants that one turn of a top session starts.
	maxPerTurn = 100
	// maxRounds bounds a child whose kind sets no bound of its own.
	maxRounds = 300
)

const (
	toolName    = "subagent"
	description = "Hand a self-contained task to an agent that sees none of this conversation, and get its report. " +
		"Use it for wide searches and independent work; several run at once. With background, the report comes later by itself. " +
		"With worktree, it edits its own checkout of the last commit."
	schema = `{"type":"object","properties":{"prompt":{"type":"string","minLength":1},"kind":{"type":"string"},"name":{"type":"string"},` +
		`"background":{"type":"boolean"},"worktree":{"type":"boolean"}},"required":["prompt"],"additionalProperties":false}`
)

type request struct {
	Prompt, Kind, Name   string
	Background, Worktree bool
}

type manager struct {
	host       *core.Host
	children   registry
	background sync.WaitGroup
}

// Attach mounts the subagent tool, the built-in kinds and /agents.
func Attach(h *core.Host) {
	m := &manager{host: h, children: registry{turns: map[string]*turnState{}}}
	h.Mount(&core.Extension{
		Name: "subagents", Builtin: true, Agents: kinds(),
		Tools: []tool.Tool{{
			Name: toolName, View: tool.View{Title: "Subagent", Format: tool.Markdown},
			Description: description, Schema: []byte(schema), Delegates: true, Parallel: true, Run: tool.Func(m.run),
			Effects: tool.EffectsOf(func(_ tool.Call, req request) ([]tool.Effect, error) {
				return []tool.Effect{{Kind: tool.Use, Target: cmp.Or(req.Kind, "general")}}, nil
			}),
		}},
		Commands: []core.Command{{
			Name: "agents", Hint: "[stop NAME]", Description: "List the subagents and their kinds, or stop one", Instant: true, Run: m.command,
		}},
		Hooks: core.Hooks{Offer: m.offer, TurnStart: m.children.noteBounds},
	})
	unsubscribe := h.Events().Subscribe(m.children.onEvent)
	h.OnClose(func() {
		m.background.Wait()
		unsubscribe()
	})
}

// offer names the kinds, which change with the mounted content, and keeps the tool from a child
// that is too deep to use it.
func (m *manager) offer(_ context.Context, s *core.Session, offer *core.Offer) error {
	tools := offer.Tools
	i := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == toolName })
	if i < 0 {
		return nil
	}
	if m.children.depthOf(s) >= maxDepth {
		offer.Tools = slices.Delete(tools, i, i+1)
		return nil
	}
	tools[i].Description += " Kinds:"
	for _, a := range m.host.Agents() {
		tools[i].Description += fmt.Sprintf("\n%s: %s", a.Name, plain.Clip(a.Description, 400))
	}
	return nil
}

func (m *manager) kind(name string) (*core.Agent, error) {
	// Claude Code's plugins ask for its built-in kinds.
	usual := map[string]string{"": "general", "general-purpose": "general", "plan": "explore"}[strings.ToLower(name)]
	for _, name := range []string{name, usual} {
		if a, found := m.host.Agent(name); found {
			return &a, nil
		}
	}
	var names []string
	for _, a := range m.host.Agents() {
		names = append(names, a.Name)
	}
	return nil, fmt.Errorf("there is no kind of subagent %q; use one of %s", name, strings.Join(names, ", "))
}

func (m *manager) run(ctx context.Context, call tool.Call, req request) (tool.Result, error) {
	agent, err := m.kind(req.Kind)
	if err != nil {
		return tool.Result{}, err
	}
	parent, err := m.parent(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	planning := parent.Status().Mode == permission.Plan
	if req.Worktree && planning {
		return tool.Result{}, errors.New("plan mode makes no worktree; leave that out")
	}
	req.Worktree = req.Worktree || agent.Worktree && !planning // a child that only looks needs none
	req.Background = req.Background && (m.children.mayRunInBackground(parent) || call.Caller != tool.ByModel)
	if req.Background {
		ctx = context.WithoutCancel(ctx)
	}
	ctx, stop := context.WithCancelCause(ctx)
	c, err := m.children.add(parent, cmp.Or(plain.Clip(req.Name, 60), agent.Name), agent.Name, stop)
	if err != nil {
		stop(nil)
		return tool.Result{}, err
	}
	started := event.SubagentStartedData{Name: c.name, Kind: c.kind, Prompt: req.Prompt, Background: req.Background, ID: call.ID}
	m.host.Emit(parent.Context(ctx), started)
	named, _ := json.Marshal(map[string]string{"name": c.name})
	if !req.Background {
		result := m.runChild(ctx, c, agent, req)
		result.Structured = named
		return result, nil
	}
	release := m.host.Hold()
	m.background.Go(func() {
		defer release()
		m.report(ctx, c, m.runChild(ctx, c, agent, req))
	})
	text := fmt.Sprintf("Started %s. Its report will reach you by itself; go on with other work, or end your turn.", c.name)
	return tool.Result{Text: text, Structured: named}, nil
}

// report wakes the top session with the result of a child in the background, unless that was stopped.
func (m *manager) report(ctx context.Context, c *child, result tool.Result) {
	if errors.Is(context.Cause(ctx), core.ErrInterrupted) {
		return
	}
	shown := "Subagent " + c.name + " finished"
	if result.IsError {
		shown = "Subagent " + c.name + " failed"
	}
	c.top.Inject(core.Input{Source: "subagent:" + c.name, Typed: shown, Text: result.Text, Unattended: !m.host.Attended(ctx)})
}

// parent is the calling session or, for a plugin that acts on its own, the active one.
func (m *manager) parent(ctx context.Context) (*core.Session, error) {
	if s := core.SessionFrom(ctx); s != nil {
		return s, nil
	}
	s, err := m.host.Active()
	if errors.Is(err, sessionlog.ErrInUse) { // a daemon's plugin, while the user has the latest session open
		s, err = m.host.NewSession(nil)
		if err == nil {
			m.host.SetActive(s)
		}
	}
	return s, err
}

// runChild runs the child to its end, and reports it.
func (m *manager) runChild(ctx context.Context, c *child, agent *core.Agent, req request) tool.Result {
	text, err := m.runTurn(ctx, c, agent, req)
	result := tool.Result{Text: cmp.Or(text, "The subagent finished without a report.")}
	if err != nil {
		result = tool.Errorf("%s", strings.TrimSpace(fmt.Sprintf("The subagent did not finish: %v.\n\n%s", err, text)))
	}
	if errors.Is(err, core.ErrInterrupted) {
		c.stop(core.ErrInterrupted)
	}
	m.children.finish(c, err)
	m.host.Emit(c.parent.Context(ctx), event.SubagentFinishedData{Name: c.name, Result: result.Text, IsError: result.IsError})
	return result
}

func (m *manager) runTurn(ctx context.Context, c *child, agent *core.Agent, req request) (text string, err error) {
	opts := &core.SessionOptions{Title: c.name, Parent: c.parent, Agent: agent}
	if req.Worktree {
		from, _ := c.parent.Folders()
		path, release, err := m.host.NewWorktree(c.parent.Context(ctx), from)
		if err != nil {
			return "", err
		}
		defer func() {
			kept := release()
			text = strings.TrimSpace(text + "\n\n" + kept)
			if kept != "" && ctx.Err() != nil { // nobody may read its report
				m.host.Warn(c.parent.Context(ctx), "the subagent %s was stopped. %s", c.name, kept)
			}
		}()
		opts.Root = path
	}
	s, err := m.host.NewSession(opts)
	if err != nil {
		return "", err
	}
	m.children.setSession(c, s)
	rounds := cmp.Or(agent.MaxRounds, maxRounds)
	rounds = min(rounds, cmp.Or(c.maxRounds, rounds))
	result, err := s.Prompt(ctx, core.Input{Text: req.Prompt, Context: []string{sessionlog.Note(reportNote)}, MaxRounds: rounds})
	return result.Text, errors.Join(err, s.Close())
}
