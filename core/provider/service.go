package provider

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/provider/internal/keys"
	"kcode.invalid/kcode.git/core/provider/internal/wire"
)

// preset is a well-known service.
type preset struct {
	dialect wire.Dialect // also its name
	api     wire.API
	base    string
	baseEnv string
	keyEnv  []string
	keyPage string
	// usual is the model to use when none is named, and prefixes begin the names of its own models.
	usual    string
	prefixes []string
}

// bearerEnv holds a key that Anthropic's API takes as a bearer token.
const bearerEnv = "ANTHROPIC_AUTH_TOKEN"

var presets = [...]preset{
	{
		dialect: wire.Claude, api: wire.Anthropic, base: "https://api.anthropic.com", baseEnv: "ANTHROPIC_BASE_URL",
		keyEnv: []string{"ANTHROPIC_API_KEY", bearerEnv}, keyPage: "https://console.anthropic.com/settings/keys",
		usual: "claude-sonnet-5-5", prefixes: []string{"claude-"},
	},
	{
		dialect: wire.OpenAI, api: wire.Responses, base: "https://api.openai.com/v1", baseEnv: "OPENAI_BASE_URL",
		keyEnv: []string{"OPENAI_API_KEY"}, keyPage: "https://platform.openai.com/api-keys",
		usual: "gpt-6.1-sol", prefixes: []string{"gpt-4", "gpt-5", "gpt-6", "gpt-7", "o1", "o3", "o4"},
	},
	{
		dialect: wire.OpenRouter, api: wire.Chat, base: "https://openrouter.ai/api/v1",
		keyEnv: []string{"OPENROUTER_API_KEY"}, keyPage: "https://openrouter.ai/keys",
		usual: "anthropic/claude-sonnet-5.5",
	},
	{
		dialect: wire.DeepSeek, api: wire.Chat, base: "https://api.deepseek.com/v1",
		keyEnv: []string{"DEEPSEEK_API_KEY"}, keyPage: "https://platform.deepseek.com/api_keys",
		usual: "deepseek-v4-pro", prefixes: []string{"deepseek-v", "deepseek-chat", "deepseek-reasoner"},
	},
	{
		dialect: wire.Gemini, api: wire.Chat, base: "https://generativelanguage.googleapis.com/v1beta/openai",
		keyEnv: []string{"GEMINI_API_KEY"}, keyPage: "https://aistudio.google.com/apikey",
		usual: "gemini-4-argon", prefixes: []string{"gemini-"},
	},
	{dialect: wire.Ollama, api: wire.Chat, base: "http://127.0.0.1:11434/v1"},
}

// service is a provider's settings, laid over its preset if it has one.
type service struct {
	preset
	name     string
	endpoint *url.URL
	header   http.Header
	command  *keys.Command
	needsKey bool
	// fault says what is wrong with the settings. It matters only to those who use the service.
	fault error
}

func services(configured map[string]config.Provider, getenv func(string) string) []*service {
	var added, known []*service
	for _, p := range presets {
		known = append(known, newService(string(p.dialect), p, config.Provider{}, getenv))
	}
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		if i := slices.IndexFunc(known, func(s *service) bool { return strings.EqualFold(s.name, name) }); i >= 0 {
			known[i] = newService(known[i].name, presets[i], configured[name], getenv)
		} else {
			added = append(added, newService(name, preset{api: wire.Chat}, configured[name], getenv))
		}
	}
	return append(added, known...)
}

func newService(name string, p preset, set config.Provider, getenv func(string) string) *service {
	s := &service{preset: p, name: name, header: http.Header{}, needsKey: len(p.keyEnv) > 0 && set.BaseURL == ""}
	s.api = cmp.Or(wire.API(set.API), p.api)
	if set.APIKeyEnv != "" {
		s.keyEnv, s.needsKey = []string{strings.TrimPrefix(set.APIKeyEnv, "$")}, true
	}
	if set.APIKeyCommand != "" {
		s.command = keys.NewCommand(set.APIKeyCommand)
	}
	if p.baseEnv != "" {
		s.base = cmp.Or(getenv(p.baseEnv), p.base)
	}
	if err := cmp.Or(s.locate(cmp.Or(set.BaseURL, s.base)), s.setHeaders(set.Headers), s.checkKeyEnv()); err != nil {
		s.fault = fmt.Errorf("provider %q: %w", name, err)
	}
	return s
}

// locate sets the endpoint. It takes a base URL that already holds part of the endpoint's path.
func (s *service) locate(base string) error {
	path := s.api.Path()
	if path == "" {
		return fmt.Errorf(`api is %q; use "anthropic", "openai-responses" or "openai-chat"`, s.api)
	}
	u, err := url.Parse(strings.TrimSpace(base))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		// The value is not quoted, as a URL can hold a password.
		return fmt.Errorf(`%s must be a URL that starts with http:// or https://, such as "http://127.0.0.1:8080/v1"`,
			strings.TrimSuffix("base_url or "+s.baseEnv, " or "))
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), path)
	if s.api == wire.Anthropic {
		u.Path = strings.TrimSuffix(u.Path, "/v1")
	}
	u.Path += path
	s.endpoint = u

	// A well-known service keeps its peculiarities under any name.
	for _, p := range presets {
		if known, _ := url.Parse(p.base); known.Host == u.Host || known.Port() != "" && known.Port() == u.Port() {
			s.dialect = p.dialect
		}
	}
	return nil
}

func (s *service) setHeaders(headers map[string]string) error {
	for name, value := range headers {
		if name == "" || strings.ContainsAny(name, " :") || strings.ContainsFunc(name+value, unicode.IsControl) {
			return fmt.Errorf("header %q has an illegal name, or a control character in its value", name)
		}
		s.header.Set(name, value)
	}
	s.needsKey = s.needsKey && !s.headersHoldKey()
	return nil
}

func (s *service) headersHoldKey() bool {
	return s.header.Get("Authorization") != "" || s.header.Get("X-Api-Key") != ""
}

// checkKeyEnv catches a key that was pasted where its variable's name belongs, before a message shows it.
func (s *service) checkKeyEnv() error {
	odd := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if len(s.keyEnv) > 0 && strings.ContainsFunc(s.keyEnv[0], odd) {
		return errors.New("api_key_env takes the name of an environment variable, not the key; to store a key, run `kcode login " + s.name + "`")
	}
	return nil
}

// makes reports whether id is the name of one of the service's own models.
func (s *service) makes(id string) bool {
	return slices.ContainsFunc(s.prefixes, func(p string) bool { return strings.HasPrefix(strings.ToLower(id), p) })
}
