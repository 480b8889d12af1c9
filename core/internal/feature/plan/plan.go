// Package plan holds /plan, which starts planning and, once there is a plan, asks what to do with it.
//
// A front end runs /plan with no arguments when a turn in plan mode has ended.
package plan

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/finalreply"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/sessionlog"
)

const planning = "Plan mode: the model investigates and changes nothing. Say what to plan."

// planner knows how each session came to be planning.
type planner struct {
	host *core.Host
	mu   sync.Mutex
	// entered is by session. One that began in plan mode has none.
	entered map[string]entry
}

// entry is a session's switch to plan mode.
type entry struct {
	from permission.Mode
	// replied says that the model has replied since. A reply from before is no plan.
	replied bool
}

// Attach mounts the command.
func Attach(h *core.Host) {
	p := &planner{host: h, entered: map[string]entry{}}
	h.OnClose(h.Events().Subscribe(p.onEvent))
	h.Mount(&core.Extension{Name: "plan", Builtin: true, Commands: []core.Command{{
		Name: "plan", Hint: "[TASK]", Description: "Plan before changing anything, or carry the plan out",
		Replaceable: true, SetsPermissions: true, Run: p.run,
	}}})
}

func (p *planner) onEvent(e event.Event) {
	if e.Kind != event.SessionChanged && e.Kind != event.MessageEnd && e.Kind != event.SessionClosed {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch d := e.Data.(type) {
	case event.SessionChangedData:
		if d.Field == "mode" && d.To == string(permission.Plan) && d.From != d.To {
			p.entered[e.Session] = entry{from: permission.Mode(d.From)}
		}
	case event.MessageEndData:
		if since, ok := p.entered[e.Session]; ok {
			p.entered[e.Session] = entry{from: since.from, replied: true}
		}
	case event.SessionClosedData:
		delete(p.entered, e.Session)
	}
}

func (p *planner) run(ctx context.Context, s *core.Session, task string) (core.Output, error) {
	if err := s.SetMode(permission.Plan); err != nil {
		return core.Output{}, err
	}
	if task != "" {
		in := core.Input{Text: task}
		s.Attach(ctx, &in)
		return core.Output{Prompt: &in}, nil
	}
	p.mu.Lock()
	since, switched := p.entered[s.ID()]
	p.mu.Unlock()
	plan := lastReply(s.Entries())
	if plan == "" || switched && !since.replied || !p.host.Attended(ctx) {
		return core.Output{Text: planning}, nil
	}
	// Edits need no approval while an approved plan is carried out. Only a session that was in bypass returns to that.
	mode := permission.AcceptEdits
	if since.from == permission.Bypass {
		mode = permission.Bypass
	}
	return p.decide(ctx, s, plan, mode)
}

// lastReply returns the whole answer that ends the conversation, or "" if the model did not have the last word.
// A shell command that the user has run since, to check the plan, does not count as a word.
func lastReply(entries []sessionlog.Entry) string {
	answer := finalreply.In(slices.DeleteFunc(slices.Clone(entries), func(e sessionlog.Entry) bool {
		return e.HasRole(model.User) && e.Call != nil
	}))
	if !answer.Complete {
		return ""
	}
	return strings.TrimSpace(answer.Text())
}

// The choices, in the order of [choices].
const (
	carryOut = iota
	carryOutFresh
	carryOutAsking
	editPlan
	keepPlanning
)

func choices(mode permission.Mode) []core.Item {
	return []core.Item{
		{Label: "Carry it out", Detail: "in " + string(mode) + " mode"},
		{Label: "Carry it out in a fresh context", Detail: "from the plan alone"},
		{Label: "Carry it out, asking", Detail: "before each edit"},
		{Label: "Edit the plan", Detail: "in your editor"},
		{Label: "Keep planning", Detail: "or just type"},
	}
}

func (p *planner) decide(ctx context.Context, s *core.Session, original string, mode permission.Mode) (core.Output, error) {
	plan := original
	for {
		dialog := core.Dialog{Kind: core.Select, Title: "Go ahead with this plan?", Items: choices(mode), Optional: true}
		if plan != original {
			// Typing must not dismiss this one by accident, as it holds the user's work.
			dialog.Title, dialog.Optional = "Go ahead with the plan as you edited it?", false
			dialog.Items[keepPlanning].Detail = "with your edits in the draft"
		}
		answer, err := p.host.Ask(ctx, dialog)
		if errors.Is(err, core.ErrCancelled) {
			answer.Index = keepPlanning
		} else if err != nil {
			return core.Output{}, err
		}
		switch answer.Index {
		case carryOut:
			return core.Output{Prompt: instruction(plan, plan != original)}, s.SetMode(mode)
		case carryOutAsking:
			return core.Output{Prompt: instruction(plan, plan != original)}, s.SetMode(permission.Default)
		case carryOutFresh:
			return inFreshSession(s, plan, mode)
		case editPlan:
			edited, err := p.host.Ask(ctx, core.Dialog{Kind: core.Editor, External: true, Title: "The plan", Text: plan + "\n"})
			if text := strings.TrimSpace(edited.Text); err == nil && text != "" {
				plan = text
			}
		default:
			if plan != original {
				return core.Output{Draft: "I edited the plan:\n\n" + plan}, nil
			}
			return core.Output{}, nil
		}
	}
}

// instruction spells the plan out only if the model has not got it as it now stands.
func instruction(plan string, spellOut bool) *core.Input {
	text := "Carry out the plan."
	if spellOut {
		text = "Carry out this plan:\n\n" + plan
	}
	return &core.Input{Text: text, Typed: text}
}

func inFreshSession(s *core.Session, plan string, mode permission.Mode) (core.Output, error) {
	next, err := s.NewLike("")
	if err != nil {
		return core.Output{}, err
	}
	out := core.Output{Switch: next, Replace: true, Prompt: instruction(plan, true)}
	out.Text = "/resume returns to the session that made the plan."
	return out, next.SetMode(mode)
}
