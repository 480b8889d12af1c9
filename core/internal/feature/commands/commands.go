// Package commands holds the built-in slash commands that work in any front end.
//
// A command returns Markdown, and asks through the host's dialogs only if somebody is there to answer. With nobody
// there, as under -p, one that would show a picker lists the choices, or says what argument it needs.
package commands

import (
	"context"
	"errors"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/plain"
)

// Attach mounts the commands.
func Attach(h *core.Host) {
	h.Mount(&core.Extension{Name: "commands", Builtin: true, Commands: []core.Command{
		{Name: "help", Description: "List the commands", Instant: true, Run: help},
		{Name: "model", Hint: "[NAME]", Description: "Change the model", Instant: true, Choices: models, Run: setModel},
		{Name: "effort", Hint: "[LEVEL]", Description: "Change how hard the model thinks", Instant: true, Choices: efforts, Run: setEffort},
		{Name: "mode", Hint: "[MODE]", Description: "Change what runs without a question", Instant: true, Choices: modes, Run: setMode},
		{Name: "output-style", Hint: "[NAME]", Description: "Change how replies read", Choices: styles, Run: setStyle},
		{Name: "login", Hint: "[PROVIDER]", Description: "Store a key for a model service", Instant: true, Choices: providers, Run: login},
		{Name: "tools", Description: "List the agent's tools", Instant: true, Run: tools},
		{
			Name: "permissions", Hint: "[allow|deny|ask|forget RULE]", Description: "Show or change the permission rules",
			Instant: true, Choices: ruleChoices, Run: permissions,
		},
		{Name: "cost", Description: "Show the tokens and money spent", Instant: true, Run: cost},
		{Name: "compact", Hint: "[FOCUS]", Description: "Replace the conversation with a summary", Run: compact},
		{Name: "new", Hint: "[TITLE]", Description: "Start another session", Instant: true, Run: newSession},
		{Name: "clear", Hint: "[TITLE]", Description: "Start afresh, in place of this session", Run: clearSession},
		{Name: "rename", Hint: "[TITLE]", Description: "Give this session a title", Instant: true, Run: rename},
		{Name: "resume", Hint: "[ID|TITLE]", Description: "Go on with an earlier session", Instant: true, Choices: titles, Run: resume},
		{Name: "fork", Description: "Go on in a copy of this session", Run: fork},
		{Name: "export", Hint: "[FILE]", Description: "Save the conversation as Markdown", Instant: true, Run: export},
		{Name: "reload", Description: "Read settings, instructions and plugins again", Instant: true, Run: reload},
	}})
}

// say is the output of a command that succeeded, unless err says otherwise. A cancelled dialog is no failure, and says nothing.
func say(text string, err error) (core.Output, error) {
	if errors.Is(err, core.ErrCancelled) {
		return core.Output{}, nil
	}
	if err != nil {
		return core.Output{}, err
	}
	return core.Output{Text: text}, nil
}

// setFunc changes a setting, and returns its new value as it is to be shown.
type setFunc func(value string) (shown string, err error)

// choose sets a value: the one in args, else one that the user picks. With nobody to ask it lists them.
func choose(ctx context.Context, s *core.Session, title, args, current string, items []core.Item, set setFunc) (core.Output, error) {
	at := slices.IndexFunc(items, func(item core.Item) bool { return item.Label == current })
	if args == "" && !s.Host().Attended(ctx) {
		lines := []string{title + ": " + plain.Code(current) + "\n"}
		for _, item := range items {
			lines = append(lines, strings.TrimSpace("- "+plain.Code(item.Label)+" "+item.Detail))
		}
		return say(strings.Join(lines, "\n"), nil)
	}
	if args == "" {
		answer, err := s.Host().Ask(ctx, core.Dialog{Kind: core.Select, Title: title, Items: items, Selected: max(at, 0)})
		if err != nil {
			return say("", err)
		}
		args = items[answer.Index].Label
	}
	now, err := set(args)
	return say(title+": "+plain.Code(now), err)
}

func reload(ctx context.Context, s *core.Session, _ string) (core.Output, error) {
	err := s.Host().Reload(ctx)
	return say(strings.TrimSpace("Reloaded. "+s.Host().Project().Notice()), err)
}
