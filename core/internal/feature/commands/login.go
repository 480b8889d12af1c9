package commands

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/provider"
	"kcode.invalid/kcode.git/core/support/plain"
)

func providers(s *core.Session) (items []core.Item) {
	for _, name := range s.Host().Providers().Names() {
		item := core.Item{Label: name}
		if source, _ := s.Host().Providers().KeySource(name); source != "" {
			item.Detail = "has a key, from " + source
		}
		items = append(items, item)
	}
	return items
}

func login(ctx context.Context, s *core.Session, name string) (core.Output, error) {
	if !s.Host().Attended(ctx) {
		return core.Output{}, errors.New("/login needs the terminal interface; run `kcode login` instead")
	}
	var err error
	if name == "" {
		err = connect(ctx, s)
	} else {
		err = storeKey(ctx, s, name)
	}
	return say("Ready. The model is "+plain.Code(s.Status().Model)+"; /model changes it.", err)
}

// connect asks which service to use, unless the session has no model and a local server can give it one.
func connect(ctx context.Context, s *core.Session) error {
	if s.Status().Model == "" && s.FindModel(ctx) == nil {
		return nil
	}
	items := append(providers(s), core.Item{Label: "another compatible server", Detail: "llama.cpp, LM Studio, vLLM, a gateway"})
	answer, err := s.Host().Ask(ctx, core.Dialog{Kind: core.Select, Title: "Which model service?", Items: items})
	if err != nil {
		return err
	}
	if answer.Index == len(items)-1 {
		return addServer(ctx, s)
	}
	return storeKey(ctx, s, items[answer.Index].Label)
}

func askKey(ctx context.Context, h *core.Host, whose string) (string, error) {
	answer, err := h.Ask(ctx, core.Dialog{
		Kind: core.Secret, Title: "API key for " + whose,
		Message: "It is kept in a file that only you can read, and is hidden from tools. Leave it empty for a server that needs none.",
	})
	return strings.TrimSpace(answer.Text), err
}

func storeKey(ctx context.Context, s *core.Session, name string) error {
	h := s.Host()
	if _, err := h.Providers().KeySource(name); err != nil {
		return err
	}
	key, err := askKey(ctx, h, name)
	if err != nil {
		return err
	}
	if key != "" {
		if err := h.Providers().Login(name, key); err != nil {
			return err
		}
		if source, _ := h.Providers().KeySource(name); source != h.Providers().CredentialsFile() {
			h.Warn(ctx, "the stored key is not used while %s is set", source)
		}
	}
	if current := s.Status().Model; current == "" || h.CheckModel(current) != nil {
		return useProvider(ctx, s, name)
	}
	return nil
}

// useProvider moves the session to a provider's usual model, or asks for one if it has none.
func useProvider(ctx context.Context, s *core.Session, name string) error {
	h := s.Host()
	if err := h.CheckModel(name + "/any"); err != nil {
		return err
	}
	info, err := h.PrepareModel(ctx, name)
	if choice, ok := errors.AsType[*provider.ChoiceError](err); ok {
		info.Name, err = askModel(ctx, h, name, choice.Models)
	} else if err != nil {
		info.Name, err = askModel(ctx, h, name, nil)
		info.Name = name + "/" + info.Name
	}
	if err != nil {
		return err
	}
	return s.SetModel(info.Name)
}

// askModel returns one of a server's models, or with none the name that the user types.
func askModel(ctx context.Context, h *core.Host, server string, models []string) (string, error) {
	if len(models) == 1 {
		return models[0], nil
	}
	dialog := core.Dialog{Kind: core.Line, Title: "Which model of " + server + "?"}
	for _, name := range models {
		dialog.Kind, dialog.Items = core.Select, append(dialog.Items, core.Item{Label: name})
	}
	answer, err := h.Ask(ctx, dialog)
	if err != nil || len(models) == 0 {
		return strings.TrimSpace(answer.Text), err
	}
	return models[answer.Index], nil
}

func addServer(ctx context.Context, s *core.Session) error {
	h, d := s.Host(), s.Host().Providers()
	address, err := h.Ask(ctx, core.Dialog{Kind: core.Line, Title: "The server's address", Placeholder: "http://127.0.0.1:8080/v1"})
	if err != nil {
		return err
	}
	server, err := d.TryServer(ctx, address.Text, "")
	if errors.Is(err, provider.ErrNoKey) || err == nil && len(server.Models) == 0 {
		var key string
		if key, err = askKey(ctx, h, "the server"); err == nil {
			server, err = d.TryServer(ctx, address.Text, key)
		}
	}
	if err != nil {
		return err
	}
	id, err := askModel(ctx, h, "the server", server.Models)
	if err != nil {
		return err
	}
	answer, err := h.Ask(ctx, core.Dialog{Kind: core.Line, Title: "A name for the server", Placeholder: d.NewName()})
	if err != nil {
		return err
	}
	name := cmp.Or(strings.TrimSpace(answer.Text), d.NewName())
	if _, err := d.AddServer(ctx, name, server, id); err != nil {
		return err
	}
	if err := h.Reload(ctx); err != nil {
		return err
	}
	return s.SetModel(name + "/" + id)
}
