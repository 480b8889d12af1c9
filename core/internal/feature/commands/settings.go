package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/support/plain"
)

func models(s *core.Session) (items []core.Item) {
	for _, info := range s.Host().Providers().Models() {
		var facts []string
		if info.Window > 0 {
			facts = append(facts, fmt.Sprintf("%dk window", info.Window/1000))
		}
		if info.OutputPrice > 0 {
			facts = append(facts, fmt.Sprintf("%s in, %s out per million", plain.Dollars(info.InputPrice), plain.Dollars(info.OutputPrice)))
		} else if info.Priced {
			facts = append(facts, "free")
		}
		items = append(items, core.Item{Label: info.Name, Detail: strings.Join(facts, " · ")})
	}
	return items
}

func setModel(ctx context.Context, s *core.Session, args string) (core.Output, error) {
	if args == "" {
		if err := s.Host().Providers().Discover(ctx); err != nil {
			s.Host().Warn(ctx, "%v", err)
		}
	}
	items := models(s)
	if args == "" && len(items) == 0 {
		return core.Output{}, errors.New("no model is usable yet; /login stores a key, and a running Ollama needs none")
	}
	out, err := choose(ctx, s, "Model", args, s.Status().Model, items, func(name string) (string, error) {
		if _, err := s.Host().PrepareModel(ctx, name); err != nil {
			return "", err
		}
		err := s.SetModel(name)
		return s.Status().Model, err
	})
	if err == nil && out.Text != "" && s.Host().Attended(ctx) {
		out.Text += ". " + rememberModel(ctx, s)
	}
	return out, err
}

// rememberModel makes the session's model the user's default, and returns a sentence on how that went.
func rememberModel(ctx context.Context, s *core.Session) string {
	if err := config.Set(ctx, config.UserFile(s.Host().Project()), "default_model", s.Status().Model); err != nil {
		return "It could not be saved for later sessions: " + plain.Code(err.Error())
	}
	return "It is saved as your `default_model`."
}

// unset stands for the empty value in a list of choices.
const unset = "default"

func orEmpty(choice string) string {
	if strings.EqualFold(choice, unset) {
		return ""
	}
	return choice
}

func efforts(*core.Session) []core.Item {
	items := []core.Item{{Label: unset, Detail: "the service decides"}}
	for _, effort := range model.Efforts() {
		items = append(items, core.Item{Label: effort})
	}
	return items
}

func setEffort(ctx context.Context, s *core.Session, args string) (core.Output, error) {
	return choose(ctx, s, "Effort", args, cmp.Or(s.Status().Effort, unset), efforts(s), func(effort string) (string, error) {
		return strings.ToLower(effort), s.SetEffort(orEmpty(effort))
	})
}

func modes(*core.Session) []core.Item {
	return []core.Item{
		{Label: string(permission.Plan), Detail: "read only; refuse all else"},
		{Label: string(permission.Default), Detail: "ask before anything changes the project"},
		{Label: string(permission.AcceptEdits), Detail: "change the project freely; ask about all else"},
		{Label: string(permission.Bypass), Detail: "ask nothing; only deny rules apply"},
	}
}

func setMode(ctx context.Context, s *core.Session, args string) (core.Output, error) {
	return choose(ctx, s, "Mode", args, string(s.Status().Mode), modes(s), func(mode string) (string, error) {
		err := s.SetMode(permission.Mode(mode))
		return string(s.Status().Mode), err
	})
}

func styles(s *core.Session) []core.Item {
	items := []core.Item{{Label: unset, Detail: "no output style"}}
	for _, style := range s.Host().Styles() {
		items = append(items, core.Item{Label: style.Name, Detail: style.Description})
	}
	return items
}

func setStyle(ctx context.Context, s *core.Session, args string) (core.Output, error) {
	return choose(ctx, s, "Output style", args, cmp.Or(s.Status().Style, unset), styles(s), func(name string) (string, error) {
		return name, s.SetStyle(orEmpty(name))
	})
}
