package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/wire"
)

// Directory knows the services, their keys and their models. It is a [model.Provider] that sends
// each request to the service that its model names, and is safe for concurrent use.
type Directory struct {
	cfg      *config.Config
	home     string
	getenv   func(string) string
	services []*service

	lessons sync.Map // a lesson for each model, by its name
	warned  sync.Map // the warnings that have been given

	encoders encoders
}

// Open returns the directory that cfg describes. Keys are looked for with getenv, and in the folder
// home, usually ~/.kcode; either may be zero. Open does no I/O, and cfg must not change afterwards.
func Open(cfg *config.Config, home string, getenv func(string) string) *Directory {
	if cfg == nil {
		cfg = &config.Config{}
	}
	if getenv == nil {
		getenv = func(string) string { return "" }
	}
	return &Directory{cfg: cfg, home: home, getenv: getenv, services: services(cfg.Providers, getenv)}
}

// Names returns the providers: those that the settings add, by name, and then the presets.
// It is for kcode's own modules, and may change in any release.
func (d *Directory) Names() []string {
	names := make([]string, len(d.services))
	for i, s := range d.services {
		names[i] = s.name
	}
	return names
}

// Resolve returns what is known of a model so far, without asking any server. name is PROVIDER/MODEL, a
// model alone, or a provider alone for its usual model; the model need not be a known one.
// "" is the default_model setting, or else the usual model of the first provider that has a key;
// when none has, the error wraps [ErrNoKey].
func (d *Directory) Resolve(name string) (model.Info, error) {
	s, id, err := d.route(name)
	if err != nil {
		return model.Info{}, err
	}
	return d.describe(s, id).info, nil
}

// Check reports what stands in the way of a request to the named model, without making one or
// running a key command. A missing key wraps [ErrNoKey].
func (d *Directory) Check(name string) error {
	s, _, err := d.route(name)
	if err != nil {
		return err
	}
	return d.ready(s)
}

// Prepare is [Directory.Check] and [Directory.Resolve] for a model that is about to be used. It asks a server
// only if it has to: when the name leaves the choice of a model to the server's list, and when the server is
// Ollama. So with no key and no settings, "" is the one model of the Ollama on this machine. If there are
// several, the error is a [*ChoiceError]. It is for kcode's own modules, and may change in any release.
func (d *Directory) Prepare(ctx context.Context, name string) (model.Info, error) {
	s, id, err := d.prepare(ctx, name)
	if err != nil {
		return model.Info{}, err
	}
	return d.describe(s, id).info, nil
}

// Inquire is [Directory.Prepare], and also waits for what any other compatible server has to say of the
// model's window and price. It is for kcode's own modules, and may change in any release.
func (d *Directory) Inquire(ctx context.Context, name string) (model.Info, error) {
	s, id, err := d.prepare(ctx, name)
	if err != nil {
		return model.Info{}, err
	}
	if d.worthAsking(s, id) {
		_ = d.ask(ctx, s, id) // What a server does not tell stays unknown.
	}
	return d.describe(s, id).info, ctx.Err()
}

func (d *Directory) prepare(ctx context.Context, name string) (*service, string, error) {
	s, id, err := d.route(name)
	if err != nil {
		for _, server := range d.mightServe(name) {
			_ = d.refresh(ctx, server) // route says what is missing.
		}
		s, id, err = d.route(name)
	}
	if err == nil {
		err = d.ready(s)
	}
	if err == nil && s.dialect == wire.Ollama {
		err = d.askOllama(ctx, s, id)
	}
	if ctx.Err() != nil {
		return nil, "", ctx.Err()
	}
	return s, id, err
}

func (d *Directory) ready(s *service) error {
	_, unaddressed := errors.AsType[noAddress](s.fault)
	if s.fault != nil && !unaddressed {
		return s.fault
	}
	c, err := d.credential(s)
	if err == nil && unaddressed && c.command != nil && !s.configured { // The user has not touched this preset.
		return noKey(s.fault.Error())
	}
	if err != nil {
		return err
	}
	return s.fault
}

// Models returns the known models of the providers that are ready for use. After [Directory.Discover]
// they include those that local and compatible servers list. It is for kcode's own modules, and may change in any release.
func (d *Directory) Models() []model.Info {
	list := []model.Info{}
	for _, s := range d.services {
		if d.ready(s) != nil {
			continue
		}
		ids := d.known(s)
		for _, m := range s.listed() {
			if !slices.ContainsFunc(ids, func(id string) bool { return strings.TrimSuffix(id, ":latest") == m.ID }) {
				ids = append(ids, m.ID)
			}
		}
		for _, id := range ids {
			list = append(list, d.describe(s, id).info)
		}
	}
	return list
}

func (d *Directory) service(name string) *service {
	for _, s := range d.services {
		if strings.EqualFold(s.name, strings.TrimSpace(name)) {
			return s
		}
	}
	return nil
}

func (d *Directory) unknown(provider string) error {
	return fmt.Errorf("there is no provider %q; use one of %s, or add [providers.%s] to your config.toml",
		provider, strings.Join(d.Names(), ", "), provider)
}
