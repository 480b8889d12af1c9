package provider

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/provider/internal/catalog"
	"kcode.invalid/kcode.git/core/provider/internal/wire"
)

// ChoiceError says that no model is chosen, and that a server has several. It wraps [ErrNoKey].
// It is for kcode's own modules, and may change in any release.
type ChoiceError struct {
	// Models holds their names, as PROVIDER/MODEL.
	Models []string
}

func (e *ChoiceError) Error() string {
	const most = 20
	text := "no model is chosen. Pass one of these, or keep it with `kcode config set default_model NAME`:"
	for _, name := range e.Models[:min(len(e.Models), most)] {
		text += "\n  --model " + name
	}
	if len(e.Models) > most {
		text += "\n`kcode models` lists the rest."
	}
	return text
}

func (*ChoiceError) Unwrap() error { return ErrNoKey }

// route returns the service and the id that a name stands for, by what is known so far.
func (d *Directory) route(name string) (*service, string, error) {
	name = d.orDefault(name)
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
		return onlyListed(s, fmt.Errorf("%q is a provider; name one of its models, as in %s/MODEL", name, s.name))
	}
	for _, s := range d.services {
		if _, ok := d.cfg.Models[s.name+"/"+name]; ok {
			return s, name, nil
		}
	}
	if !strings.Contains(name, "/") {
		if s, id := d.host(catalog.Expand(name)); s != nil {
			return s, id, nil
		}
	}
	if ollama := d.ollama(); ollama.server().Find(name) != nil {
		return ollama, name, nil
	}
	if provider, _, ok := strings.Cut(name, "/"); ok {
		return nil, "", fmt.Errorf("model %q: %w", name, d.unknown(provider))
	}
	return nil, "", fmt.Errorf("model %q: say who serves it, as in ollama/%s; the providers are %s", name, name, strings.Join(d.Names(), ", "))
}

func (d *Directory) orDefault(name string) string {
	return cmp.Or(strings.TrimSpace(name), strings.TrimSpace(d.cfg.DefaultModel))
}

func (d *Directory) ollama() *service { return d.service(string(wire.Ollama)) }

// split returns a nil service for anything but PROVIDER/MODEL with a known provider.
func (d *Directory) split(name string) (*service, string) {
	provider, id, ok := strings.Cut(name, "/")
	if !ok {
		return nil, ""
	}
	return d.service(provider), strings.TrimSpace(id)
}

// mightServe returns the servers whose lists could settle a name that route could not.
func (d *Directory) mightServe(name string) []*service {
	name = d.orDefault(name)
	if s := d.service(strings.TrimSuffix(name, "/")); s != nil {
		return []*service{s}
	}
	if name == "" && len(d.cfg.Providers) > 0 {
		return slices.DeleteFunc(slices.Clone(d.services), func(s *service) bool { return !s.configured })
	}
	return []*service{d.ollama()}
}

// known returns the ids of a service's models that the settings and the catalog name, its usual one first.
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
	// A cloud's models are deployments with names of the user's choosing, so theirs come before any guess.
	if !isCloud(s.dialect) {
		add(s.usual)
	}
	for _, name := range slices.Sorted(maps.Keys(d.cfg.Models)) {
		addNamed(name)
	}
	if resold, ok := s.resells(strings.TrimPrefix(s.usual, "anthropic.")); ok {
		add(resold)
	}
	for _, id := range catalog.IDs() {
		if resold, ok := s.resells(id); ok && s.dialect != wire.Azure {
			add(resold)
		} else if s.makes(id) {
			add(id)
		}
	}
	return ids
}

// host returns the service for a model that was named alone, or nil, and the model's id there. It never picks
// a public service for another maker's model: the prompt would go where the user did not mean it to.
func (d *Directory) host(id string) (*service, string) {
	own, _ := d.split(d.cfg.DefaultModel)
	if own == nil && len(d.cfg.Providers) == 1 {
		for name := range d.cfg.Providers {
			own = d.service(name)
		}
	}
	i := slices.IndexFunc(d.services, func(s *service) bool { return s.makes(id) })
	if i < 0 {
		return own, id
	}
	maker := d.services[i]
	if own == nil {
		own, _, _ = d.first()
		if own == nil || !isCloud(own.dialect) {
			return maker, id
		}
	}
	if resold, ok := own.resells(id); ok {
		return own, resold
	}
	if len(own.prefixes) == 0 && own.dialect != wire.OpenRouter && own.api == maker.api && d.ready(maker) != nil {
		return own, id
	}
	return maker, id
}

// first returns the model to use when none is named: that of the first usable service which has a known
// one, or else the one that the user's own server, or the Ollama on this machine, has listed.
func (d *Directory) first() (*service, string, error) {
	var fault error
	var modelless *service
	for _, s := range d.services {
		err := d.ready(s)
		if err != nil {
			if fault == nil && (s.configured || !errors.Is(err, ErrNoKey)) {
				fault = err
			}
			continue
		}
		if len(d.known(s)) > 0 {
			s = d.preferKeyed(s)
			return s, d.known(s)[0], nil
		}
		if s.configured && (modelless == nil || len(modelless.listed()) == 0 && len(s.listed()) > 0) {
			modelless = s
		}
	}
	switch {
	case modelless != nil:
		const advice = "no model is chosen: pass --model %s/MODEL, or keep it with `kcode config set default_model NAME`"
		return onlyListed(modelless, noKey(fmt.Sprintf(advice, modelless.name)))
	case fault != nil:
		return nil, "", fault
	}
	return onlyListed(d.ollama(), noKey(`no API key was found. Do one of these:
  kcode login                    store a key, or add a compatible server
  export ANTHROPIC_API_KEY=...   or OPENAI_API_KEY, OPENROUTER_API_KEY, DEEPSEEK_API_KEY, GEMINI_API_KEY
  ollama serve                   use a model on this machine, with no key
  kcode demo                     watch kcode work, with no model`))
}

// onlyListed returns the one model that a server has listed and that can do an agent's work. If the server
// has listed nothing, the error is otherwise.
func onlyListed(s *service, otherwise error) (*service, string, error) {
	var ids, names []string
	for _, m := range s.listed() {
		// A model in Ollama's cloud is not on the user's machine, so they must name it themselves.
		if !m.NoTools && (m.Free || !s.isOllama()) {
			ids, names = append(ids, m.ID), append(names, s.name+"/"+m.ID)
		}
	}
	switch {
	case len(ids) == 1:
		return s, ids[0], nil
	case len(ids) > 1:
		return nil, "", &ChoiceError{names}
	case s.isOllama():
		return nil, "", noKey("Ollama is running, but has no local model that can call tools; get one with `ollama pull`, " +
			"from https://ollama.com/search?c=tools, or store a key with `kcode login`")
	}
	return nil, "", otherwise
}

// preferKeyed returns s, unless it has no key and another service in the settings has one. A key that
// merely lies in the environment does not take a prompt from the user's own server to a public one.
func (d *Directory) preferKeyed(s *service) *service {
	for _, other := range append([]*service{s}, d.services...) {
		c, _ := d.credential(other)
		if c.source != "" && (other == s || other.configured && other.fault == nil && len(d.known(other)) > 0) {
			return other
		}
	}
	return s
}
