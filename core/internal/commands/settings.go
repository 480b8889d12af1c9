package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/plain"
)

func setModel(ctx context.Context, s *core.Session, args string) (core.Output, error) {
	var items []core.Item
	for _, info := range s.Host().Providers().Models() {
		var facts []string
		if info.Window > 0 {
			facts = append(facts, fmt.Sprintf("%dk window", info.Window/1000))
		}
		if info.OutputPrice > 0 {
			facts = append(facts, fmt.Sprintf("$%g in, $%g out per million", info.InputPrice, info.OutputPrice))
		}
		items = append(items, core.Item{Label: info.Name, Detail: strings.Join(facts, " · ")})
	}
	if args == "" && len(items) == 0 {
		return core.Output{}, errors.New("no model is usable yet; /login stores a key, and /model ollama/NAME needs none")
	}
	return choose(ctx, s, "Model", args, s.Status().Model, items, func(name string) (string, error) {
		if err := s.Host().CheckModel(name); err != nil {
			return "", err
		}
		err := s.SetModel(name)
		return s.Status().Model, err
	})
}

// unset stands for the empty value in a list of choices.
const unset = "default"

func orEmpty(choice string) string {
	if strings.EqualFold(choice, unset) {
		return ""
	}
	return choice
}

func setEffort(ctx context.Context, s *core.Session, args string) (core.Output, error) {
	items := []core.Item{{Label: unset, Detail: "the service decides"}}
	for _, effort := range model.Efforts() {
		items = append(items, core.Item{Label: effort})
	}
	return choose(ctx, s, "Effort", args, cmp.Or(s.Status().Effort, unset), items, func(effort string) (string, error) {
		return strings.ToLower(effort), s.SetEffort(orEmpty(effort))
	})
}

func setMode(ctx context.Context, s *core.Session, args string) (core.Output, error) {
	items := []core.Item{
		{Label: string(permission.Plan), Detail: "read only; refuse all else"},
		{Label: string(permission.Default), Detail: "ask before edits and commands"},
		{Label: string(permission.AcceptEdits), Detail: "edit the project freely; ask before commands"},
		{Label: string(permission.Bypass), Detail: "ask nothing; only deny rules apply"},
	}
	return choose(ctx, s, "Mode", args, string(s.Status().Mode), items, func(mode string) (string, error) {
		err := s.SetMode(permission.Mode(mode))
		return string(s.Status().Mode), err
	})
}

func setStyle(ctx context.Context, s *core.Session, args string) (core.Output, error) {
	items := []core.Item{{Label: unset, Detail: "no output style"}}
	for _, style := range s.Host().Styles() {
		items = append(items, core.Item{Label: style.Name, Detail: style.Description})
	}
	return choose(ctx, s, "Output style", args, cmp.Or(s.Status().Style, unset), items, func(name string) (string, error) {
		return name, s.SetStyle(orEmpty(name))
	})
}

func login(ctx context.Context, s *core.Session, name string) (core.Output, error) {
	h := s.Host()
	if !h.Attended(ctx) {
		return core.Output{}, errors.New("/login needs the terminal interface; run `kcode login` instead")
	}
	if name == "" {
		var items []core.Item
		for _, provider := range h.Providers().Names() {
			item := core.Item{Label: provider}
			if source, _ := h.Providers().KeySource(provider); source != "" {
				item.Detail = "has a key, from " + source
			}
			items = append(items, item)
		}
		answer, err := h.Ask(ctx, core.Dialog{Kind: core.Select, Title: "Which model service?", Items: items})
		if err != nil {
			return say("", err)
		}
		name = items[answer.Index].Label
	}
	key, err := h.Ask(ctx, core.Dialog{Kind: core.Secret, Title: "API key for " + name, Message: "It is kept in a file that only you can read, and is hidden from tools. Leave it empty for a server that needs none."})
	if err == nil && strings.TrimSpace(key.Text) != "" {
		err = h.Providers().Login(name, key.Text)
	}
	if err != nil {
		return say("", err)
	}
	if current := s.Status().Model; current == "" || h.CheckModel(current) != nil {
		err = adopt(ctx, s, name)
	}
	return say("Ready. The model is "+plain.Code(s.Status().Model)+"; /model changes it.", err)
}

// adopt moves the session to a provider's usual model, or asks for one if it has none.
func adopt(ctx context.Context, s *core.Session, provider string) error {
	name := provider
	if _, err := s.Host().Providers().Resolve(provider); err != nil {
		answer, err := s.Host().Ask(ctx, core.Dialog{Kind: core.Line, Title: "Which model of " + provider + "?", Message: "To keep it for new sessions, set default_model in ~/.kcode/config.toml."})
		if err != nil {
			return err
		}
		name += "/" + strings.TrimSpace(answer.Text)
	}
	return cmp.Or(s.Host().CheckModel(name), s.SetModel(name))
}
