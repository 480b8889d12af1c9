package core

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"kcode.invalid/kcode.git/core/internal/picture"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// Input is a message to the agent.
type Input struct {
	Text   string
	Images []model.Image
	// Context is more text for the model, such as attached files, that front ends need not show.
	Context []string
	// Typed is what the user typed, when Text was made from it.
	Typed string
	// Source and Intent mark the turn's events. They default to the host's source and to "user".
	Source, Intent string
	// Unattended denies the calls that would need a question, even if the host has a [UI]. The model
	// is told that nobody is there, and is reminded once of open todos and running jobs before it stops.
	Unattended bool
	// Model is used for this turn in place of the session's.
	Model string
	// Allow holds rules that apply to this turn only.
	Allow []string
	// Disallow takes tools from the model until the next prompt. An entry is a tool's name, kcode's or Claude Code's,
	// or a deny rule such as "Bash(git push:*)".
	Disallow []string
	// Schema is a JSON Schema that the final reply must fit.
	Schema json.RawMessage
	// MaxRounds and MaxCost, in US dollars, fail the turn once reached. Zero is no bound.
	MaxRounds int
	MaxCost   float64
}

func (in Input) hasContent() bool {
	return strings.TrimSpace(in.Text) != "" || len(in.Images) > 0 || len(in.Context) > 0
}

// transform runs the Input hooks. Whatever they take out of the text is taken out of in.Typed too, since
// that is stored, shown and used as a title.
func (s *Session) transform(ctx context.Context, in *Input) error {
	in.Typed = cmp.Or(in.Typed, in.Text)
	original := in.Text
	veto := intercept(ctx, s, "input", in, func(h *Hooks) valueHook[*Input] { return h.Input })
	if !strings.Contains(in.Text, strings.TrimSpace(original)) {
		in.Typed = typedAfter(in.Typed, in.Text)
	}
	if veto != nil {
		return veto
	}
	// A hook that was interrupted has not checked the text. Once stored, it would go out with the next prompt.
	return context.Cause(ctx)
}

// typedAfter returns what may be kept of typed, once a hook has removed something and left text.
func typedAfter(typed, text string) string {
	name, args, isCommand := splitCommand(typed)
	switch {
	case !isCommand:
		return text
	case strings.Contains(text, args):
		return typed
	}
	return "/" + name + " …"
}

// userEntry returns the entry that stores in.
func (s *Session) userEntry(ctx context.Context, in Input) sessionlog.Entry {
	message := &model.Message{Role: model.User}
	for _, text := range append([]string{in.Text}, in.Context...) {
		if text != "" {
			message.Blocks = append(message.Blocks, model.Block{Type: model.TextBlock, Text: text})
		}
	}
	images, note := picture.FitAll(in.Images)
	if note != "" {
		s.host.Warn(ctx, "%s", strings.TrimSpace(note))
	}
	for _, image := range images {
		message.Blocks = append(message.Blocks, model.Block{Type: model.ImageBlock, Images: []model.Image{image}})
	}
	source := cmp.Or(scopeOf(ctx).source, s.host.opts.Source)
	return sessionlog.Entry{Type: sessionlog.MessageEntry, Text: cmp.Or(in.Typed, in.Text), Source: source, Message: message}
}
