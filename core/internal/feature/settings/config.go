// Package settings holds the commands that change how kcode is set up: /config, /add-dir and /init.
package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/support/plain"
)

// Attach mounts the commands. Each gives way to a command of the user's that has its name.
func Attach(h *core.Host) {
	h.Mount(&core.Extension{
		Name: "settings", Builtin: true, Hooks: core.Hooks{Input: tellOfFolders},
		Commands: []core.Command{
			{
				Name: "config", Hint: "[KEY [VALUE]]", Description: "Show or change a setting",
				Instant: true, Replaceable: true, SetsPermissions: true, Choices: keyItems, Run: runConfig,
			},
			{
				Name: "add-dir", Hint: "DIR", Description: "Let the agent work in another folder too",
				Instant: true, Replaceable: true, SetsPermissions: true, Run: addFolder,
			},
			{Name: "init", Hint: "[WISHES]", Description: "Write AGENTS.md for this project", Replaceable: true, Run: runInit},
		},
	})
}

func keyItems(s *core.Session) (items []core.Item) {
	for _, key := range config.Keys() {
		value, _ := s.Host().Config().Get(key.Name) // one that is not set shows nothing
		items = append(items, core.Item{Label: key.Name, Detail: value})
	}
	return items
}

func runConfig(ctx context.Context, s *core.Session, args string) (core.Output, error) {
	text, err := configure(ctx, s, args)
	if errors.Is(err, core.ErrCancelled) {
		err = nil
	}
	return core.Output{Text: text}, err
}

func configure(ctx context.Context, s *core.Session, args string) (string, error) {
	h := s.Host()
	name, value, _ := strings.Cut(strings.TrimPrefix(args, "set "), " ")
	value = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(value), "= "))
	keys := config.Keys()
	known := slices.IndexFunc(keys, func(key config.Key) bool { return strings.EqualFold(key.Name, name) })
	switch {
	case value != "":
		return set(ctx, h, name, value)
	case known >= 0 && h.Attended(ctx):
		return askValue(ctx, h, keys[known])
	case name != "":
		current, err := h.Config().Get(name)
		return plain.Fence("", current), err
	case !h.Attended(ctx):
		rows := [][]string{{"Key", "Value"}}
		for _, item := range keyItems(s) {
			rows = append(rows, []string{plain.Code(item.Label), plain.Code(item.Detail)})
		}
		return plain.Table(rows...), nil
	}
	items := append([]core.Item{{Label: "Edit config.toml", Detail: "in your editor"}}, keyItems(s)...)
	answer, err := h.Ask(ctx, core.Dialog{Kind: core.Select, Title: "Settings", Items: items})
	if err != nil {
		return "", err
	}
	if answer.Index == 0 {
		return editFile(ctx, h)
	}
	return askValue(ctx, h, keys[answer.Index-1])
}

func askValue(ctx context.Context, h *core.Host, key config.Key) (string, error) {
	current, _ := h.Config().Get(key.Name) // one that is not set starts empty
	dialog := core.Dialog{Kind: core.Line, Title: key.Name, Message: key.Help, Text: current}
	for _, choice := range key.Choices {
		dialog.Kind, dialog.Selected = core.Select, max(slices.Index(key.Choices, current), 0)
		dialog.Items = append(dialog.Items, core.Item{Label: cmp.Or(choice, "(not set)")})
	}
	answer, err := h.Ask(ctx, dialog)
	if err != nil {
		return "", err
	}
	if key.Choices != nil {
		answer.Text = key.Choices[answer.Index]
	}
	return set(ctx, h, key.Name, strings.TrimSpace(answer.Text))
}

func set(ctx context.Context, h *core.Host, key, value string) (string, error) {
	file := config.UserFile(h.Project())
	if err := config.Set(ctx, file, key, value); err != nil {
		return "", err
	}
	if err := h.Reload(ctx); err != nil {
		return "", fmt.Errorf("%s was saved, but: %w", key, err)
	}
	text := "Saved " + plain.Code(key+" = "+value) + " in " + plain.Code(file) + "."
	return strings.TrimSpace(text + " " + h.Config().Overridden(file, key)), nil
}
