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

func models(s *core.Session) (items []core.Item) {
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
	return items
}

func setModel(ctx context.Context, s *core.Session, args string) (core.Output, error) {
	items := models(s)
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
		{Label: string(permission.Default), Detail: "ask before edits and commands"},
		{Label: string(permission.AcceptEdits), Detail: "edit the project freely; ask before commands"},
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

func providers(s *core.Session) (items []core.Item) {
	for _, provider := range s.Host().Providers().Names() {
		item := core.Item{Label: provider}
		if source, _ := s.Host().Providers().KeySource(provider); source != "" {
			item.Detail = "has a key, from " + source
		}
		items = append(items, item)
	}
	return items
}

func login(ctx context.Context, s *core.Session, name string) (core.Output, error) {
	h := s.Host()
	if !h.Attended(ctx) {
		return core.Output{}, errors.New("/login needs the terminal interface; run `kcode login` instead")
	}
	if name == "" {
		items := providers(s)
		answer, err := h.Ask(ctx, core.Dialog{Kind: core.Select, Title: "Which model service?", Items: items})
		if err != nil {
			return say("", err)
		}
		name = items[answer.Index].Label
	} else if _, err := h.Providers().KeySource(name); err != nil {
		return core.Output{}, err
	}
	key, err := h.Ask(ctx, core.Dialog{Kind: core.Secret, Title: "API key for " + name, Message: "It is kept in a file that only you can read, and is hidden from tools. Leave it empty for a server that needs none."})
	if err == nil && strings.TrimSpace(key.Text) != "" {
		err = h.Providers().Login(name, key.Text)
		if source, _ := h.Providers().KeySource(name); err == nil && source != h.Providers().CredentialsFile() {
			h.Warn(ctx, "the stored key is not used while %s is set", source)
		}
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
