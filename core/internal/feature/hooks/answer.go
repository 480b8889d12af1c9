package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/confined"
	"kcode.invalid/kcode.git/core/internal/hookfile"
	"kcode.invalid/kcode.git/core/support/plain"
)

// blockingExit is the exit code with which a hook refuses.
const blockingExit = 2

// answer is what one hook has said, or several together. Its text has no control codes.
type answer struct {
	// blocked is a refusal, which means something else at each event, and reason says why.
	blocked bool
	reason  string
	// question is why the user is to be asked about a call, or "".
	question string
	approved bool
	// halt is why the turn is to end, or "".
	halt string
	// context is for the model, and messages are for the user.
	context, messages []string
	// input and output take the place of a call's arguments and its result.
	input, output json.RawMessage
	title         string
}

// printed is the JSON that a hook may print.
type printed struct {
	Continue                                    *bool
	StopReason, SystemMessage, Decision, Reason string
	HookSpecificOutput                          struct {
		AdditionalContext, SessionTitle              string
		PermissionDecision, PermissionDecisionReason string
		UpdatedInput, UpdatedToolOutput              json.RawMessage
		Decision                                     struct {
			Behavior, Message string
			UpdatedInput      json.RawMessage
			Interrupt         bool
		}
	}
}

// readAnswer returns what an outcome means at an event. Its error is a clause on what was wrong with the
// outcome, and the answer holds all the same.
func readAnswer(event hookfile.Event, outcome confined.Outcome) (a answer, problem error) {
	outcome.Stdout = withoutAsyncNotice(outcome.Stdout)
	isJSON := strings.HasPrefix(outcome.Stdout, "{") && json.Valid([]byte(outcome.Stdout))
	textIsContext := event == hookfile.SessionStart || event == hookfile.UserPromptSubmit || event == hookfile.UserPromptExpansion
	switch {
	case isJSON:
		a, problem = readJSON(event, outcome.Stdout)
	case outcome.ExitCode == 0 && textIsContext:
		a.context = []string{outcome.Stdout}
	case outcome.ExitCode == 0 && strings.HasPrefix(outcome.Stdout, "{"):
		problem = errors.New("printed JSON that is not well formed, and kcode went on without it")
	}
	switch {
	case outcome.ExitCode == blockingExit:
		if event != hookfile.PermissionRequest {
			a.blocked, a.reason = true, cmp.Or(outcome.Stderr, a.reason)
		}
	case outcome.ExitCode < 0 && !isJSON:
		problem = errors.New("was ended by a signal, and kcode went on without it")
	case outcome.ExitCode != 0 && !isJSON:
		said := cmp.Or(lastLine(outcome.Stderr), "it said nothing")
		problem = fmt.Errorf("failed with exit code %d, and kcode went on without it: %s", outcome.ExitCode, said)
	}
	if a.blocked && a.reason == "" {
		// Some hooks give their reason only to the user, who sees a refusal's reason anyway.
		a.reason, a.messages = cmp.Or(strings.Join(a.messages, "\n"), "a hook refused, and gave no reason"), nil
	}
	a.approved = a.approved && !a.blocked
	return a, problem
}

// withoutAsyncNotice takes off a first line such as {"async": true}, with which a hook tells Claude Code
// not to wait for it. Its answer is what follows.
func withoutAsyncNotice(stdout string) string {
	first, rest, hasMore := strings.Cut(stdout, "\n")
	var notice struct{ Async bool }
	if hasMore && json.Unmarshal([]byte(first), &notice) == nil && notice.Async {
		return strings.TrimSpace(rest)
	}
	return stdout
}

// lastLine is where an interpreter puts the cause of a failure.
func lastLine(text string) string { return plain.Clip(text[strings.LastIndexByte(text, '\n')+1:], 300) }

func readJSON(event hookfile.Event, text string) (a answer, problem error) {
	var p printed
	// The other fields are decoded in spite of one that is wrong, so that a refusal still holds.
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal([]byte(text), &p)); ok {
		problem = fmt.Errorf("printed JSON whose %s cannot be a %s", wrong.Field, wrong.Value)
	}
	specific := p.HookSpecificOutput
	a = answer{blocked: p.Decision == "block", reason: clean(p.Reason), title: plain.Clip(specific.SessionTitle, 200)}
	if p.Continue != nil && !*p.Continue {
		a.halt = cmp.Or(clean(p.StopReason), "a hook ended the turn")
	}
	if message := clean(p.SystemMessage); message != "" {
		a.messages = []string{message}
	}
	a.context = []string{clean(specific.AdditionalContext)}
	switch event {
	case hookfile.PreToolUse:
		a.input = unlessNull(specific.UpdatedInput)
		a.reason = cmp.Or(clean(specific.PermissionDecisionReason), a.reason)
		switch decision := strings.ToLower(specific.PermissionDecision); decision {
		case "":
			a.approved = p.Decision == "approve"
		case "allow":
			a.approved = true
		case "deny":
			a.blocked = true
		case "ask", "defer":
			a.question = cmp.Or(a.reason, "a hook wants you to decide")
		default:
			problem = fmt.Errorf("gave the permissionDecision %.40q, but there are only allow, ask and deny", decision)
		}
	case hookfile.PermissionRequest:
		decision := specific.Decision
		a.blocked, a.reason = decision.Behavior == "deny", clean(decision.Message)
		a.approved, a.input = decision.Behavior == "allow", unlessNull(decision.UpdatedInput)
		if a.blocked && decision.Interrupt {
			a.halt = cmp.Or(a.halt, a.reason, "a hook ended the turn")
		}
	case hookfile.PostToolUse:
		a.output = unlessNull(specific.UpdatedToolOutput)
	default:
	}
	return a, problem
}

func clean(text string) string { return strings.TrimSpace(plain.Text(text)) }

func unlessNull(value json.RawMessage) json.RawMessage {
	if string(value) == "null" {
		return nil
	}
	return value
}

// merge adds answers up. A refusal outranks a question, and that an approval. Of two changes the later one holds.
func merge(answers []answer) (all answer) {
	var reasons []string
	for _, a := range answers {
		if a.blocked && !slices.Contains(reasons, a.reason) {
			reasons = append(reasons, a.reason)
		}
		all.approved = all.approved || a.approved
		all.question, all.halt, all.title = cmp.Or(all.question, a.question), cmp.Or(all.halt, a.halt), cmp.Or(a.title, all.title)
		all.context, all.messages = append(all.context, a.context...), append(all.messages, a.messages...)
		if a.input != nil {
			all.input = a.input
		}
		if a.output != nil {
			all.output = a.output
		}
	}
	all.blocked, all.reason = len(reasons) > 0, strings.Join(reasons, "\n")
	all.approved = all.approved && !all.blocked && all.question == ""
	return all
}
