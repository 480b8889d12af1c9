// Package provider reaches the model services that the settings name, and the well-known ones.
package provider

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/catalog"
	"kcode.invalid/kcode.git/core/provider/internal/wire"
)

// Directory knows the services, their keys and their models. It is a [model.Provider] that sends
// each request to the service that its model names, and is safe for concurrent use.
type Directory struct {
	cfg      *config.Config
	home     string
	getenv   func(string) string
	services []*service

	refused sync.Map // by model name, the wire.Option set that it has refused
	warned  sync.Map // the warnings that have been given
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
func (d *Directory) Names() []string {
	names := make([]string, len(d.services))
	for i, s := range d.services {
		names[i] = s.name
	}
	return names
}

// Resolve returns what is known of a model, without asking any service. name is PROVIDER/MODEL, a
// model alone, or a provider alone for its usual model; the model need not be a known one.
// "" is the default_model setting, or else the usual model of the first provider that has a key;
// when none has, the error wraps [ErrNoKey].
func (d *Directory) Resolve(name string) (model.Info, error) {
	s, id, err := d.route(name)
	if err != nil {
		return model.Info{}, err
	}
	return info(d.target(s, id)), nil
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

func (d *Directory) ready(s *service) error {
	if s.fault != nil {
		return s.fault
	}
	_, err := d.credential(s)
	return err
}

// Models returns the known models of the providers that are ready for use.
func (d *Directory) Models() []model.Info {
	list := []model.Info{}
	for _, s := range d.services {
		if d.ready(s) == nil {
			for _, id := range d.known(s) {
				list = append(list, info(d.target(s, id)))
			}
		}
	}
	return list
}

// known returns the ids of a service's models, its usual one first.
func (d *Directory) known(s *service) []string {
	var ids []string
	add := func(id string) {
		if id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	addNamed := func(name string) {
		if owner, id := d.split(name); owner == s {
			add(id)
		}
	}
	addNamed(d.cfg.DefaultModel)
	add(s.usual)
	for _, name := range slices.Sorted(maps.Keys(d.cfg.Models)) {
		addNamed(name)
	}
	for _, id := range catalog.IDs() {
		if s.makes(id) {
			add(id)
		}
	}
	return ids
}

func (d *Directory) service(name string) *service {
	if i := slices.IndexFunc(d.services, func(s *service) bool { return strings.EqualFold(s.name, strings.TrimSpace(name)) }); i >= 0 {
		return d.services[i]
	}
	return nil
}

// split returns a nil service for anything but PROVIDER/MODEL with a known provider.
func (d *Directory) split(name string) (*service, string) {
	provider, id, ok := strings.Cut(name, "/")
	if !ok {
		return nil, ""
	}
	return d.service(provider), strings.TrimSpace(id)
}

func (d *Directory) route(name string) (*service, string, error) {
	name = cmp.Or(strings.TrimSpace(name), strings.TrimSpace(d.cfg.DefaultModel))
	if name == "" {
		return d.first()
	}
	if s, id := d.split(name); s != nil && id != "" {
		return s, id, nil
	}
	if s := d.service(strings.TrimSuffix(name, "/")); s != nil {
		if ids := d.known(s); len(ids) > 0 {
			return s, ids[0], nil
		}
		return nil, "", fmt.Errorf("%q is a provider; name one of its models, as in %s/MODEL", name, s.name)
	}
	for _, s := range d.services {
		if _, ok := d.cfg.Models[s.name+"/"+name]; ok {
			return s, name, nil
		}
	}
	if provider, _, ok := strings.Cut(name, "/"); ok {
		return nil, "", fmt.Errorf("model %q: %w", name, d.unknown(provider))
	}
	id := catalog.Expand(name)
	if s := d.host(id); s != nil {
		return s, id, nil
	}
	return nil, "", fmt.Errorf("model %q: say who serves it, as in ollama/%s; the providers are %s", name, name, strings.Join(d.Names(), ", "))
}

// host returns the service for a model that was named alone, or nil. It never picks a public
// service for another maker's model: the prompt would go where the user did not mean it to.
func (d *Directory) host(id string) *service {
	chosen, _ := d.split(d.cfg.DefaultModel)
	if chosen == nil && len(d.cfg.Providers) == 1 {
		for name := range d.cfg.Providers {
			chosen = d.service(name)
		}
	}
	i := slices.IndexFunc(d.services, func(s *service) bool { return s.makes(id) })
	if i < 0 {
		return chosen
	}
	maker := d.services[i]
	if chosen != nil && len(chosen.prefixes) == 0 && chosen.dialect != wire.OpenRouter && chosen.api == maker.api && d.ready(maker) != nil {
		return chosen
	}
	return maker
}

// first returns the first usable service that has a model to offer.
func (d *Directory) first() (*service, string, error) {
	var fault error
	for _, s := range d.services {
		err, ids := d.ready(s), d.known(s)
		_, configured := d.cfg.Providers[s.name]
		switch {
		case fault != nil && err != nil:
		case err == nil && len(ids) > 0:
			s = d.preferKeyed(s)
			return s, d.known(s)[0], nil
		case err != nil && (configured || !errors.Is(err, ErrNoKey)):
			fault = err
		case err == nil && configured:
			fault = noKey(fmt.Sprintf("no model is chosen: pass --model %s/MODEL, or set default_model in ~/.kcode/config.toml", s.name))
		}
	}
	if fault != nil {
		return nil, "", fault
	}
	return nil, "", noKey(`no API key was found. Do one of these:
  kcode login                    store a key for Anthropic, OpenAI, OpenRouter, DeepSeek or Gemini
  export ANTHROPIC_API_KEY=...   or OPENAI_API_KEY, OPENROUTER_API_KEY, DEEPSEEK_API_KEY, GEMINI_API_KEY
  kcode --model ollama/MODEL     use a model on this machine, with no key
  kcode demo                     watch kcode work, with no model`)
}

// preferKeyed returns s, unless it has no key and another service in the settings has one. A key that
// merely lies in the environment does not take a prompt from the user's own server to a public one.
func (d *Directory) preferKeyed(s *service) *service {
	for _, other := range append([]*service{s}, d.services...) {
		_, configured := d.cfg.Providers[other.name]
		if c, _ := d.credential(other); c.source != "" && (other == s || configured && other.fault == nil && len(d.known(other)) > 0) {
			return other
		}
	}
	return s
}

func (d *Directory) unknown(provider string) error {
	return fmt.Errorf("there is no provider %q; use one of %s, or add [providers.%s] to ~/.kcode/config.toml",
		provider, strings.Join(d.Names(), ", "), provider)
}

// defaultOutput is enough to write a large file, and within most models' limit.
const defaultOutput = 16_384

// target lays the settings over the catalog: first those for the model alone, then for PROVIDER/MODEL.
func (d *Directory) target(s *service, id string) wire.Target {
	t := wire.Target{API: s.api, Dialect: s.dialect, Name: s.name + "/" + id, ID: id}
	m := &t.Model
	if s.dialect != wire.Ollama { // Its window is a setting of the server, and it charges nothing.
		*m = catalog.Lookup(id)
	}
	general, own := d.cfg.Models[id], d.cfg.Models[t.Name]
	m.Window = cmp.Or(own.ContextWindow, general.ContextWindow, m.Window)
	if m.MaxOutput = cmp.Or(m.MaxOutput, defaultOutput); m.Window > 0 && m.MaxOutput > m.Window*2/3 {
		m.MaxOutput = m.Window / 4
	}
	m.MaxOutput = cmp.Or(own.MaxOutputTokens, general.MaxOutputTokens, m.MaxOutput, 1)
	m.Input = *cmp.Or(own.InputPrice, general.InputPrice, &m.Input)
	m.Output = *cmp.Or(own.OutputPrice, general.OutputPrice, &m.Output)
	// A cached token whose price is unknown counts in full, so that a limit on cost errs on the safe side.
	m.CacheRead = *cmp.Or(own.CacheReadPrice, general.CacheReadPrice, new(min(cmp.Or(m.CacheRead, m.Input), m.Input)))
	m.CacheWrite = *cmp.Or(own.CacheWritePrice, general.CacheWritePrice, new(min(cmp.Or(m.CacheWrite, m.Input), 2*m.Input)))
	return t
}

func info(t wire.Target) model.Info {
	m := t.Model
	return model.Info{
		Name: t.Name, Window: m.Window, MaxOutput: m.MaxOutput,
		InputPrice: m.Input, OutputPrice: m.Output, CacheReadPrice: m.CacheRead, CacheWritePrice: m.CacheWrite,
	}
}
