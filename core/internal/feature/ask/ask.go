// Package ask holds the tool with which the model asks the user to choose.
package ask

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	toolName     = "ask_user"
	maxQuestions = 10
	maxOptions   = 20

	description = "Ask the user to decide something that you cannot find out and should not guess. " +
		"Put the option you recommend first. They can always write their own answer, so add no \"Other\"."
	schema = `{"type":"object","required":["questions"],"properties":{"questions":{"type":"array","minItems":1,"items":` +
		`{"type":"object","required":["question"],"properties":{"question":{"type":"string"},"multiSelect":{"type":"boolean"},` +
		`"options":{"type":"array","items":{"type":"object","required":["label"],` +
		`"properties":{"label":{"type":"string"},"description":{"type":"string"}}}}}}}}}`

	dismissed = "The user dismissed the question."
	advice    = " Do not ask it again: go on with your best judgement, or stop and wait for them."
)

type question struct {
	Question string `json:"question"`
	Options  []struct {
		Label       string `json:"label"`
		Description string `json:"description"`
	} `json:"options"`
	MultiSelect bool `json:"multiSelect"`
}

type arguments struct {
	Questions []question `json:"questions"`
}

// answer is the structured result for one question.
type answer struct {
	Question string   `json:"question"`
	Chosen   []string `json:"chosen"`
	// Text is what the user wrote, in place of an option or beside them.
	Text string `json:"text,omitempty"`
}

// Attach mounts the tool. The model is offered it only in a turn that has a person at it, and no subagent is.
func Attach(h *core.Host) {
	offer := func(ctx context.Context, s *core.Session, offer *core.Offer) error {
		if !h.Attended(ctx) || s.Lineage().Parent != nil {
			offer.Tools = slices.DeleteFunc(offer.Tools, func(t tool.Tool) bool { return t.Name == toolName })
		}
		return nil
	}
	h.Mount(&core.Extension{Name: "ask", Builtin: true, Hooks: core.Hooks{Offer: offer}, Tools: []tool.Tool{{
		Name:        toolName,
		Description: description,
		Schema:      json.RawMessage(schema),
		ReadOnly:    true,
		View:        tool.View{Title: "Question", Text: func(text string) string { return strings.TrimSuffix(text, advice) }},
		Run: tool.Func(func(ctx context.Context, call tool.Call, args arguments) (tool.Result, error) {
			return run(ctx, h, call, args.Questions)
		}),
	}}})
}

func check(questions []question) error {
	if len(questions) > maxQuestions {
		return fmt.Errorf("that is %d questions; ask at most %d", len(questions), maxQuestions)
	}
	for i, q := range questions {
		if strings.TrimSpace(q.Question) == "" {
			return fmt.Errorf("question %d is empty", i+1)
		}
		if len(q.Options) > maxOptions {
			return fmt.Errorf("question %d has %d options; offer at most %d", i+1, len(q.Options), maxOptions)
		}
		for _, option := range q.Options {
			if strings.TrimSpace(option.Label) == "" {
				return fmt.Errorf("an option of question %d has no label", i+1)
			}
		}
	}
	return nil
}

func run(ctx context.Context, h *core.Host, call tool.Call, questions []question) (tool.Result, error) {
	if err := check(questions); err != nil {
		return tool.Result{}, err
	}
	if !h.Attended(ctx) {
		return tool.Result{}, errors.New("nobody is here to answer; decide for yourself, and say what you assumed")
	}
	answers := []answer{}
	var lines []string
	for i, q := range questions {
		dialog := q.dialog(i, len(questions))
		if strings.HasPrefix(call.Caller, "plugin:") {
			dialog.From = call.Caller
		}
		reply, err := h.Ask(ctx, dialog)
		if errors.Is(err, core.ErrCancelled) {
			lines = append(lines, plain.Line(q.Question), dismissed+advice)
			break
		}
		if err != nil {
			return tool.Result{}, err
		}
		a := q.answer(reply)
		answers = append(answers, a)
		lines = append(lines, plain.Line(q.Question)+" → "+a.String())
	}
	structured, err := json.Marshal(map[string]any{"answers": answers})
	return tool.Result{Text: strings.Join(lines, "\n"), Structured: structured}, err
}

func (q question) dialog(index, count int) core.Dialog {
	d := core.Dialog{Kind: core.Select, Title: "The model asks", Message: q.Question, Multiple: q.MultiSelect, Other: true}
	if count > 1 {
		d.Title = fmt.Sprintf("The model asks (%d of %d)", index+1, count)
	}
	for _, option := range q.Options {
		d.Items = append(d.Items, core.Item{Label: option.Label, Detail: option.Description})
	}
	if len(d.Items) == 0 {
		d.Kind = core.Line
	}
	return d
}

// answer also reads the reply of a front end that knows only how to choose one item.
func (q question) answer(reply core.Answer) answer {
	a := answer{Question: q.Question, Chosen: []string{}, Text: strings.TrimSpace(reply.Text)}
	indexes := reply.Indexes
	if indexes == nil && a.Text == "" {
		indexes = []int{reply.Index}
	}
	for _, i := range indexes {
		if i >= 0 && i < len(q.Options) {
			a.Chosen = append(a.Chosen, q.Options[i].Label)
		}
	}
	return a
}

func (a answer) String() string {
	parts := slices.Clone(a.Chosen)
	if a.Text != "" {
		parts = append(parts, `"`+a.Text+`"`)
	}
	if len(parts) == 0 {
		return "(no answer)"
	}
	return strings.Join(parts, ", ")
}
