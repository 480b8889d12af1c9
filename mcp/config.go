package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/mcp/internal/jsonfile"
	"kcode.invalid/kcode.git/mcp/internal/link"
)

// ConfigOptions gives the values of a file's variables.
type ConfigOptions struct {
	// Environ holds NAME=VALUE pairs. Nil is the process's environment.
	Environ []string
	// Root is ${workspaceFolder}, and where relative paths start. Empty is the file's folder.
	Root string
	// UserHome is ${userHome}. Empty is the user's home folder.
	UserHome string

	// getenv finds the variables that a host keeps out of its Environ.
	getenv func(string) string
}

// ReadConfig reads the servers, sorted by name, from a file such as .mcp.json in the spelling of any
// of the common clients. An entry that cannot be used is left out, with a warning that says why.
// The error for a missing file matches [io/fs.ErrNotExist].
func ReadConfig(path string, opts *ConfigOptions) (servers []Server, warnings []string, err error) {
	data, err := jsonfile.Read(path)
	if err != nil {
		return nil, nil, err
	}
	return parseConfig(path, data, opts)
}

func parseConfig(path string, data []byte, opts *ConfigOptions) (servers []Server, warnings []string, err error) {
	file, err := parseServerFile(path, data)
	if err != nil {
		return nil, nil, err
	}
	if len(file.entries) == 0 && file.stray != "" {
		warnings = append(warnings, fmt.Sprintf(`%s: the servers under %q are not read; put them under "mcpServers"`, path, file.stray))
	}
	known := newVariables(path, opts)
	for _, name := range slices.Sorted(maps.Keys(file.entries)) {
		vars := known
		server, err := parseEntry(name, file.entries[name], &vars)
		for _, unset := range vars.unset {
			if !server.Disabled {
				warnings = append(warnings, fmt.Sprintf("%s: server %q: %s is not set, so it stays as written", path, name, unset))
			}
		}
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("%s: server %q is skipped: %v", path, name, err))
			continue
		}
		server.File = path
		servers = append(servers, server)
	}
	return servers, warnings, nil
}

// serverFile is a configuration file, and where in it the servers are.
type serverFile struct {
	*jsonfile.File
	// key holds the entries. It is empty when they are at the top level.
	key     string
	entries map[string]json.RawMessage
	// stray is an unknown key that seems to hold servers.
	stray string
}

func parseServerFile(path string, data []byte) (*serverFile, error) {
	parsed, err := jsonfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	top, err := parsed.Members()
	if err != nil {
		return nil, err
	}
	file := &serverFile{File: parsed, key: "mcpServers"}
	keys := slices.Sorted(maps.Keys(top))
	for _, spelling := range []string{"mcpServers", "mcp_servers", "servers"} {
		if at := slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(key, spelling) }); at >= 0 {
			file.key = keys[at]
			if json.Unmarshal(top[file.key], &file.entries) != nil {
				return nil, fmt.Errorf("%s: %q must be an object with a member for each server", path, file.key)
			}
			return file, nil
		}
	}
	file.entries = map[string]json.RawMessage{}
	for _, key := range keys {
		var members map[string]json.RawMessage
		if looksLikeEntry(top[key]) {
			file.key, file.entries[key] = "", top[key]
		} else if json.Unmarshal(top[key], &members) == nil && slices.ContainsFunc(slices.Collect(maps.Values(members)), looksLikeEntry) {
			file.stray = key
		}
	}
	return file, nil
}

func looksLikeEntry(raw json.RawMessage) bool {
	var e entry
	_ = json.Unmarshal(raw, &e)
	return cmp.Or(e.Command, e.URL, e.ServerURL, e.HTTPURL) != ""
}

// entry is a server as files spell it. Other keys are other clients' business.
type entry struct {
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []scalar          `json:"args,omitempty"`
	Env     map[string]scalar `json:"env,omitempty"`
	EnvFile string            `json:"envFile,omitempty"`
	Dir     string            `json:"cwd,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]scalar `json:"headers,omitempty"`
	OAuth   oauthEntry        `json:"oauth,omitzero"`
	Roots   []string          `json:"roots,omitzero"`

	Disabled  bool   `json:"disabled,omitempty"`
	Enabled   *bool  `json:"enabled,omitempty"`
	Transport any    `json:"transport,omitempty"`
	ServerURL string `json:"serverUrl,omitempty"`
	HTTPURL   string `json:"httpUrl,omitempty"`
}

// scalar is a string that may be written as a number or a boolean, as ports and switches are.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if strings.IndexByte(`"[{n`, data[0]) >= 0 {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

// oauthEntry may also be written as a switch, and its scopes as one string.
type oauthEntry OAuth

func (o *oauthEntry) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, new(bool))
	}
	var joined struct{ Scopes string }
	if json.Unmarshal(data, &joined) != nil {
		return json.Unmarshal(data, (*OAuth)(o))
	}
	o.Scopes = strings.Fields(joined.Scopes)
	return json.Unmarshal(data, &struct {
		*OAuth
		Scopes string `json:"scopes"`
	}{OAuth: (*OAuth)(o)})
}

func parseEntry(name string, raw json.RawMessage, vars *variables) (Server, error) {
	var e entry
	if err := jsonfile.Decode(raw, &e); err != nil {
		return Server{}, err
	}
	s := e.server(name, vars.expand)
	s.written = e.server(name, func(text string) string { return text }).String()
	if strings.HasPrefix(s.Command, "~/") {
		s.Command = vars.path(s.Command)
	}
	if s.Dir != "" {
		s.Dir = vars.path(s.Dir)
	}
	s.Roots = e.Roots
	for i, root := range s.Roots {
		s.Roots[i] = vars.path(vars.expand(root))
	}
	if e.EnvFile != "" && !s.Disabled {
		env, err := readEnvFile(vars.path(vars.expand(e.EnvFile)))
		if err != nil {
			return s, fmt.Errorf(`"envFile": %w`, err)
		}
		maps.Copy(env, s.Env)
		s.Env = env
	}
	return s, s.check()
}

func (e entry) server(name string, expand func(string) string) Server {
	s := Server{
		Name: name, Type: e.transport(), Command: expand(e.Command), Dir: expand(e.Dir), OAuth: OAuth(e.OAuth),
		URL:      strings.TrimSpace(expand(cmp.Or(e.HTTPURL, e.URL, e.ServerURL))),
		Env:      convert[scalar, string](e.Env, expand),
		Headers:  convert[scalar, string](e.Headers, expand),
		Disabled: e.Disabled || e.Enabled != nil && !*e.Enabled,
	}
	for _, arg := range e.Args {
		s.Args = append(s.Args, expand(string(arg)))
	}
	s.OAuth.ClientID, s.OAuth.ClientSecret = expand(e.OAuth.ClientID), expand(e.OAuth.ClientSecret)
	if s.Type == link.Stdio {
		s.URL = ""
	} else if s.Type != "" {
		s.Command = ""
	}
	return s
}

func (e entry) transport() string {
	spelt, _ := e.Transport.(string)
	spelt = cmp.Or(e.Type, spelt)
	switch folded := strings.ToLower(strings.TrimSpace(spelt)); folded {
	case "streamable-http", "streamable_http", "streamablehttp":
		return link.HTTP
	case "local":
		return link.Stdio
	case "", "remote":
		if e.HTTPURL != "" {
			return link.HTTP
		}
		return ""
	default:
		return folded
	}
}

func convert[From, To ~string](values map[string]From, change func(string) string) map[string]To {
	if len(values) == 0 {
		return nil
	}
	converted := make(map[string]To, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		converted[name] = To(change(string(values[name])))
	}
	return converted
}
