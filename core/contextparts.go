package core

import (
	"cmp"
	"context"
	"slices"

	"kcode.invalid/kcode.git/core/internal/logstore"
	"kcode.invalid/kcode.git/core/internal/prompt"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// ContextPart is something that takes room in the model's window.
// It is for kcode's own modules, and may change in any release.
type ContextPart struct {
	// Kind is "system", "instructions", "skills", "tools", "summary", "prompts", "replies" or "results".
	Kind string
	// Name is the file of instructions, the source of tools, or the tool of results.
	Name string
	// Tokens is an estimate.
	Tokens int
}

// ContextParts returns what the next request would hold, in the order that the model reads it. It makes no request.
//
// It is for kcode's own modules, and may change in any release.
func (s *Session) ContextParts(ctx context.Context) []ContextPart {
	var parts []ContextPart
	add := func(kind, name string, tokens int) {
		if i := slices.IndexFunc(parts, func(p ContextPart) bool { return p.Kind == kind && p.Name == name }); i >= 0 {
			parts[i].Tokens += tokens
		} else if tokens > 0 {
			parts = append(parts, ContextPart{kind, name, tokens})
		}
	}
	info, _ := s.host.model(s.modelName()) // with no model set up, it is the request for an unknown one
	o := s.makeOffer(ctx, info)
	skills, instructions := s.skillsPrompt(ctx, o), s.readInstructions(ctx).project
	add("system", "", estimateText(s.systemPrompt(ctx, o))-estimateText(skills)-estimateText(instructions))
	add("skills", "", estimateText(skills))
	for name, text := range prompt.InstructionFiles(instructions) {
		add("instructions", name, estimateText(text))
	}
	for _, spec := range o.specs {
		add("tools", o.tools[spec.Name].Source, estimateText(spec.Name+spec.Description+string(spec.Schema)))
	}
	for _, e := range s.window() {
		switch tokens := e.Message.Tokens(); {
		case e.Kind == logstore.SummaryKind:
			add("summary", "", tokens)
		case e.HasRole(model.Assistant):
			add("replies", "", tokens)
		case e.HasRole(model.ToolResult):
			add("results", cmp.Or(e.Call, &sessionlog.CallRecord{}).Tool, tokens)
		default:
			add("prompts", "", tokens)
		}
	}
	return parts
}

func estimateText(text string) int { return len(text) / model.BytesPerToken }
