package core

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/support/suggest"
	"kcode.invalid/kcode.git/core/tool"
)

func (s *Session) skillsPrompt(ctx context.Context, o offer) string {
	var list, loaded strings.Builder
	for _, skill := range s.host.skills() {
		means := func(name string) bool {
			named, _ := s.host.Skill(name)
			return named.Name == skill.Name
		}
		if s.agent != nil && slices.ContainsFunc(s.agent.Skills, means) {
			text, err := skill.load(ctx, nil, "")
			if err != nil {
				s.host.Warn(ctx, "%v", err)
			}
			fmt.Fprintf(&loaded, "\n# Skill: %s\n%s\n", skill.Name, text)
		} else if o.has(skillTool) && o.skills == nil {
			fmt.Fprintf(&list, "- %s: %s\n", skill.Name, skill.Description)
		}
	}
	if o.skills != nil {
		list.WriteString(deferredSkillsNote(o.skills))
	}
	if list.Len() == 0 {
		return strings.TrimSpace(loaded.String())
	}
	return strings.TrimSpace("# Skills\nWhen one fits the task, load it with the skill tool before you start.\n" + list.String() +
		loaded.String())
}

const skillTool = "skill"

func (h *Host) skillTool() tool.Tool {
	type args struct{ Name, Args string }
	return tool.Tool{
		Name:        skillTool,
		View:        tool.View{Title: "Skill", Format: tool.Lookup},
		Description: "Load a listed skill's instructions.",
		Schema:      []byte(`{"type":"object","properties":{"name":{"type":"string"},"args":{"type":"string"}},"required":["name"]}`),
		ReadOnly:    true,
		Keep:        tool.KeepSkills,
		Effects: tool.EffectsOf(func(_ tool.Call, a args) ([]tool.Effect, error) {
			return []tool.Effect{{Kind: tool.Use, Target: a.Name}}, nil
		}),
		Run: tool.Func(func(ctx context.Context, _ tool.Call, a args) (tool.Result, error) {
			if skill, found := h.Skill(a.Name); found {
				text, err := skill.load(ctx, SessionFrom(ctx), a.Args)
				SessionFrom(ctx).disallow(skill.Disallow, false)
				return tool.Result{Text: text}, err
			}
			if _, isCommand := h.Command("/" + strings.TrimPrefix(a.Name, "/")); isCommand {
				return tool.Errorf("%q is not a skill that you can load, but a command that only the user can run", a.Name), nil
			}
			var names []string
			for _, skill := range h.skills() {
				names = append(names, skill.Name)
			}
			return tool.Errorf("there is no skill %q%s", a.Name, suggest.Hint(a.Name, names)), nil
		}),
	}
}

// load runs none of the skill's commands if session is nil.
func (s Skill) load(ctx context.Context, session *Session, args string) (body string, err error) {
	if s.Expand != nil {
		body, err = s.Expand(ctx, session, args)
	} else {
		body, err = s.Body()
	}
	if err != nil {
		return "", fmt.Errorf("skill %s: %w", s.Name, err)
	}
	if s.Dir != "" {
		body += "\n\n(Paths in this skill are relative to " + s.Dir + ")"
	}
	return body, nil
}
