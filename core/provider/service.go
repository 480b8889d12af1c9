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

// service is a provider's settings, laid over its preset if it has one. Only its discovery changes later.
type service struct {
	preset
	name string
	// configured says that the settings have a table for it.
	configured bool
	// url is what the API's path is added to.
	url *url.URL
	// compatible marks a server that is no well-known service, so that only it can say what it serves.
	compatible     bool
	bedrockRuntime bool
	header         http.Header
	// headerKey says that the settings' headers hold the key, and no other is to be sent.
	headerKey bool
	// command is api_key_command, and lastCommand is the preset's, which comes after every other source of a key.
	command, lastCommand *keys.Command
	needsKey             bool
	// fault says what is wrong with the settings. It matters only to those who use the service.
	fault error

	discovery discovery
}

// endpoint is where a model's requests go, and how they are written.
type endpoint struct {
	api     wire.API
	dialect wire.Dialect
	url     *url.URL
}

// services returns those that the settings add, by name, and then the presets.
func services(configured map[string]config.Provider, getenv func(string) string) []*service {
	var added, known []*service
	for _, p := range presets {
		known = append(known, newService(string(p.dialect), p, config.Provider{}, getenv))
	}
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		var s *service
		if i := slices.IndexFunc(known, func(s *service) bool { return strings.EqualFold(s.name, name) }); i >= 0 {
			s = newService(known[i].name, presets[i], configured[name], getenv)
			known[i] = s
		} else {
			s = newService(name, preset{api: wire.Chat}, configured[name], getenv)
			added = append(added, s)
		}
		s.configured = true
	}
	return append(added, known...)
}

func newService(name string, p preset, set config.Provider, getenv func(string) string) *service {
	s := &service{preset: p, name: name, header: http.Header{}, needsKey: len(p.keyEnv) > 0 && set.BaseURL == ""}
	s.discovery.turn = make(chan struct{}, 1)
	if set.APIKeyEnv != "" {
		s.keyEnv, s.needsKey = []string{strings.TrimPrefix(set.APIKeyEnv, "$")}, true
	}
	if set.APIKeyCommand != "" {
		s.command = keys.NewCommand(set.APIKeyCommand)
	}
	if err := s.configure(set, getenv); err != nil {
		s.fault = fmt.Errorf("provider %q: %w", name, err)
	}
	if p.keyCommand != "" && s.dialect == p.dialect && set.APIKeyEnv == "" {
		s.lastCommand = keys.NewCommand(p.keyCommand)
	}
	return s
}

func (s *service) configure(set config.Provider, getenv func(string) string) error {
	if err := s.checkKeyEnv(); err != nil {
		return err
	}
	if err := s.setEnvHeaders(getenv); err != nil {
		return err
	}
	for name, value := range set.Headers {
		if err := s.setHeader(name, value); err != nil {
			return err
		}
		s.headerKey = s.headerKey || isKeyHeader(name)
	}
	base, err := s.baseURL(set, getenv)
	if err != nil {
		return err
	}
	if isCloud(s.dialect) {
		s.api = cloudAPI(s.preset, base)
		s.bedrockRuntime = base == getenv("ANTHROPIC_BEDROCK_BASE_URL")
	}
	s.api = cmp.Or(wire.API(set.API), s.api)
	if err := s.setURL(base); err != nil {
		return err
	}
	s.recognise()
	return nil
}

func (s *service) baseURL(set config.Provider, getenv func(string) string) (string, error) {
	given := set.BaseURL
	switch {
	case given != "" || s.baseEnv == "":
	case s.dialect == wire.Ollama:
		given = ollamaBase(getenv(ollamaEnv))
	default:
		given = getenv(s.baseEnv)
	}
	if isCloud(s.dialect) {
		return cloudBase(s.dialect, given, getenv)
	}
	return cmp.Or(given, s.base), nil
}

// setURL takes a base URL, which may already hold the API's path or part of it.
func (s *service) setURL(base string) error {
	if s.api.Path() == "" || s.api == wire.OllamaChat {
		return fmt.Errorf(`api is %q; use "anthropic", "openai-responses" or "openai-chat"`, s.api)
	}
	u, err := url.Parse(strings.TrimSpace(base))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		// The value is not quoted, as a URL can hold a password.
		return fmt.Errorf(`%s must be a URL that starts with http:// or https://, such as "http://127.0.0.1:8080/v1"`,
			strings.TrimSuffix("base_url or "+s.baseEnv, " or "))
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), s.api.Path())
	if s.api == wire.Anthropic {
		u.Path = strings.TrimSuffix(u.Path, "/v1")
	}
	s.url = u
	return nil
}

// recognise gives a well-known service its dialect under any name, and marks any other as compatible.
func (s *service) recognise() {
	u := s.url
	s.dialect = cmp.Or(cloudAt(u), s.dialect)
	switch {
	case s.dialect == wire.Azure && (u.Path == "" || u.Path == "/openai"):
		u.Path = "/openai/v1"
	case s.dialect == wire.Bedrock && strings.HasPrefix(u.Host, "bedrock-runtime."):
		s.bedrockRuntime = true
	case s.dialect == wire.Vertex && !strings.Contains(u.Path, "/projects/"):
		s.dialect = ""
	case u.Port() == ollamaPort:
		s.dialect = wire.Ollama
	}
	s.compatible = !isCloud(s.dialect)
	for _, p := range presets {
		if strings.HasPrefix(p.base+"/", "https://"+u.Host+"/") {
			s.dialect, s.compatible = p.dialect, false
		}
	}
}

func (s *service) endpoint(id string) endpoint {
	if s.fault != nil {
		return endpoint{api: s.api, dialect: s.dialect}
	}
	if s.isOllama() {
		return endpoint{wire.OllamaChat, wire.Ollama, joinPath(s.root(), wire.OllamaChat.Path())}
	}
	if special, ok := s.cloudEndpoint(id); ok {
		return special
	}
	return endpoint{s.api, s.dialect, joinPath(s.url, s.api.Path())}
}

// root returns the base URL without a final /v1.
func (s *service) root() *url.URL {
	root := *s.url
	root.Path = strings.TrimSuffix(root.Path, "/v1")
	return &root
}

// joinPath adds an escaped path to base. Unlike JoinPath, it gives a path that starts with a slash if base has none.
func joinPath(base *url.URL, path string) *url.URL {
	rooted := *base
	rooted.Path = cmp.Or(rooted.Path, "/")
	return rooted.JoinPath(path)
}

// setEnvHeaders adds the headers that the makers' SDKs take from the environment. A provider that the
// settings add gets none of them: they were meant for the presets' services.
func (s *service) setEnvHeaders(getenv func(string) string) error {
	if s.dialect == wire.OpenAI {
		for _, pair := range [...][2]string{{"OpenAI-Organization", "OPENAI_ORG_ID"}, {"OpenAI-Project", "OPENAI_PROJECT_ID"}} {
			if value := strings.TrimSpace(getenv(pair[1])); value != "" && s.setHeader(pair[0], value) != nil {
				return fmt.Errorf("%s holds a control character", pair[1])
			}
		}
	}
	if s.api != wire.Anthropic {
		return nil
	}
	for line := range strings.Lines(getenv(headersEnv)) {
		name, value, ok := strings.Cut(line, ":")
		name = strings.TrimSpace(name)
		if name == "" && !ok || isKeyHeader(name) && s.dialect != wire.Claude { // A cloud has a key of its own.
			continue
		}
		if !ok || s.setHeader(name, strings.TrimSpace(value)) != nil {
			return fmt.Errorf(`each line of %s must be of the form "Name: value"`, headersEnv)
		}
	}
	return nil
}

func (s *service) setHeader(name, value string) error {
	if name == "" || strings.ContainsAny(name, " :") || strings.ContainsFunc(name+value, unicode.IsControl) {
		return fmt.Errorf("header %q has an illegal name, or a control character in its value", name)
	}
	s.header.Set(name, value)
	s.needsKey = s.needsKey && !isKeyHeader(name)
	return nil
}

func isKeyHeader(name string) bool {
	return slices.Contains([]string{"Authorization", "X-Api-Key", "Api-Key"}, http.CanonicalHeaderKey(name))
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

// resells reports whether the service is a cloud that offers that model of another maker's, and by what name.
func (s *service) resells(id string) (string, bool) {
	switch claude := strings.HasPrefix(id, "claude-"); {
	case s.dialect == wire.Azure:
		return id, strings.HasPrefix(id, "gpt-")
	case s.api != wire.Anthropic || !claude:
		return "", false
	case s.dialect == wire.Bedrock && s.bedrockRuntime:
		return "global.anthropic." + id, true
	case s.dialect == wire.Bedrock:
		return "anthropic." + id, true
	}
	return id, isCloud(s.dialect)
}
