// Package advisor gets the agent a second opinion: an advisor that it can ask, and a judge of its
// finished work. Both cost model requests, so both are off until the settings turn them on.
package advisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/tool"
)

// maxShown bounds the conversation that the advisor sees, and the diff that the judge sees, in bytes.
const maxShown = 120_000

const advisorPrompt = "A coding agent asks for your advice in the middle of its work. You have no tools. " +
	"Say what you would do and why, name the risk that it has overlooked, and say what it should check where you cannot tell. Be brief."

// DiffFunc returns what a session's running turn has changed so far.
type DiffFunc func(context.Context, *core.Session) (string, error)

// Attach mounts what the settings ask for, again after each reload.
func Attach(h *core.Host, diff DiffFunc) {
	mount := func(context.Context) error {
		ext := &core.Extension{Name: "advisor", Builtin: true}
		if h.Config().Subagent.AdvisorEnabled {
			ext.Tools = []tool.Tool{{
				Name: "advisor", ReadOnly: true, Run: tool.Func(advise),
				View:        tool.View{Title: "Advisor", Format: tool.Markdown},
				Description: "Ask another model, which sees this conversation, for advice on a hard decision or when you are stuck.",
				Schema:      []byte(`{"type":"object","properties":{"question":{"type":"string","minLength":1}},"required":["question"]}`),
			}}
		}
		if h.Config().JudgeOrchestration.Enabled {
			ext.Hooks.Review = judge{diff}.review
		}
		h.Mount(ext)
		return nil
	}
	h.Start(mount)
	h.OnReload(mount)
}

func advise(ctx context.Context, call tool.Call, args struct{ Question string }) (tool.Result, error) {
	s := core.SessionFrom(ctx)
	if s == nil || strings.HasPrefix(call.Caller, "plugin:") {
		return tool.Result{}, errors.New("the advisor sees a session's conversation, so only that session's agent can ask it")
	}
	// The newest reply holds this very call, which has no result yet and would read as interrupted. So only its text is shown.
	entries, lastReply := s.Entries(), ""
	for i, e := range slices.Backward(entries) {
		if e.HasRole(model.Assistant) {
			entries, lastReply = entries[:i], e.Message.Text()
			break
		}
	}
	// The first line is a title, which may be a prompt that is cut off anywhere.
	_, conversation, _ := strings.Cut(sessionlog.Markdown(entries), "\n\n")
	question := fmt.Sprintf("<conversation>\n%s\n</conversation>\n\n%s", shorten(conversation+lastReply), args.Question)
	advice, err := consult(ctx, s, s.Host().Config().Subagent.AdvisorModel, advisorPrompt, question)
	return tool.Result{Text: advice}, err
}

// consult takes no silence for an answer.
func consult(ctx context.Context, s *core.Session, modelName, system, question string) (string, error) {
	answer, err := s.Consult(ctx, modelName, system, question)
	if err == nil && answer == "" {
		return "", errors.New("the model that was asked gave no answer")
	}
	return answer, err
}

// shorten leaves out the middle of a text past maxShown. It cuts only between lines, since a plugin that redacts
// requests would not know half of a secret.
func shorten(text string) string {
	if len(text) <= maxShown {
		return text
	}
	start, end := text[:maxShown/2], text[len(text)-maxShown/2:]
	start = start[:strings.LastIndexByte(start, '\n')+1]
	_, end, _ = strings.Cut(end, "\n")
	return fmt.Sprintf("%s[… %d bytes left out …]\n%s", start, len(text)-len(start)-len(end), end)
}
