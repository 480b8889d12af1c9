package foreignplugin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin/foreign"
)

const rootVariable = "${CLAUDE_PLUGIN_ROOT}"

func (r *reader) readServers() error {
	usual := map[foreign.Format][]string{
		foreign.Claude: {".mcp.json"}, foreign.Codex: {".mcp.json"}, foreign.AgentPlugins: {"mcp.json"},
	}[r.Format]
	found, err := r.objects("mcpServers", usual, func(d *declaration) json.RawMessage { return d.MCPServers })
	for _, o := range found {
		for _, name := range slices.Sorted(maps.Keys(o.members)) {
			if server, err := r.server(o.file, o.members[name]); err != nil {
				r.missed("the MCP server %.80q is left out: %v", name, err)
			} else {
				r.Servers[name] = server
			}
		}
	}
	return err
}

// server brings each format's way of saying a thing to Claude Code's.
func (r *reader) server(file string, text []byte) (Server, error) {
	var given struct {
		Server
		HTTPURL       string            `json:"httpUrl"`
		HTTPHeaders   map[string]string `json:"http_headers"`
		TokenVariable string            `json:"bearer_token_env_var"`
		HeadersHelper string            `json:"headersHelper"`
		OAuth         json.RawMessage   `json:"oauth"`
	}
	if err := foreign.Decode(file, text, &given); err != nil {
		return Server{}, err
	}
	s := given.Server
	s.URL = cmp.Or(s.URL, given.HTTPURL)
	switch kind := strings.ToLower(s.Type); {
	case (s.Command == "") == (s.URL == ""):
		return s, errors.New("it needs either a command or a url")
	case given.HeadersHelper != "":
		return s, errors.New("kcode runs no headersHelper")
	case s.Command != "":
		s.Type = "stdio"
	case kind == "sse":
		s.Type = kind
	case kind == "" || strings.HasSuffix(kind, "http"):
		s.Type = "http"
	default:
		return s, fmt.Errorf("kcode has no transport %.40q", s.Type)
	}
	var err error
	if s.URL != "" {
		s.Headers = map[string]string{}
		maps.Copy(s.Headers, given.HTTPHeaders)
		maps.Copy(s.Headers, given.Headers)
		if given.TokenVariable != "" {
			s.Headers["Authorization"] = "Bearer ${" + given.TokenVariable + "}"
		}
		s.Login, err = readLogin(file, given.OAuth)
		return s, err
	}
	if r.Format == foreign.AgentPlugins {
		s.Dir = cmp.Or(s.Dir, ".")
	}
	if s.Dir != "" && !strings.HasPrefix(s.Dir, "$") {
		s.Dir, err = fromRoot(s.Dir)
	}
	if err == nil && strings.HasPrefix(s.Command, ".") && r.Format != foreign.Claude {
		s.Command, err = fromRoot(s.Command)
	}
	return s, err
}

// readLogin takes the scopes as a list or as one text. An "oauth" that is no object is a switch, which kcode does not need.
func readLogin(file string, text []byte) (Login, error) {
	if !bytes.HasPrefix(text, []byte("{")) {
		return Login{}, nil
	}
	var given struct {
		Login
		Scopes json.RawMessage
	}
	err := foreign.Decode(file, text, &given)
	for _, item := range items(given.Scopes) {
		var scopes string
		if json.Unmarshal(item, &scopes) != nil {
			return Login{}, errors.New("its scopes must be text, or a list of texts")
		}
		given.Login.Scopes = append(given.Login.Scopes, strings.Fields(scopes)...)
	}
	return given.Login, err
}

func fromRoot(name string) (string, error) {
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("its path %.200q leaves the plugin's folder", name)
	}
	return strings.TrimSuffix(rootVariable+"/"+filepath.ToSlash(filepath.Clean(name)), "/."), nil
}

func (r *reader) readLanguageServers() error {
	found, err := r.objects("lspServers", []string{".lsp.json"}, func(d *declaration) json.RawMessage { return d.LSPServers })
	for _, o := range found {
		for _, name := range slices.Sorted(maps.Keys(o.members)) {
			var given struct {
				Command               string
				Args                  []string
				Env                   map[string]string
				ExtensionToLanguage   map[string]string
				InitializationOptions map[string]any
				Settings              map[string]any
			}
			err := foreign.Decode(o.file, o.members[name], &given)
			if err == nil && (given.Command == "" || len(given.ExtensionToLanguage) == 0) {
				err = errors.New("it needs a command and extensionToLanguage")
			}
			if err != nil {
				r.missed("the language server %.80q is left out: %v", name, err)
				continue
			}
			r.LanguageServers[name] = config.LanguageServer{
				Command: given.Command, Args: given.Args, Env: given.Env, Languages: given.ExtensionToLanguage,
				InitializationOptions: given.InitializationOptions, Settings: given.Settings,
			}
		}
	}
	return err
}
