package mcp

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/mcp/internal/child"
	"kcode.invalid/kcode.git/mcp/internal/link"
	"kcode.invalid/kcode.git/mcp/internal/logfile"
	"kcode.invalid/kcode.git/mcp/internal/oauth"
)

// Server says how to reach an MCP server. It has a Command or a URL.
type Server struct {
	// Name starts the names of its tools.
	Name string
	// Type is "stdio", "http" or "sse". If it is empty, a URL is tried as "http" and then as "sse".
	Type string

	Command string
	Args    []string
	// Env is added to the few variables that every server inherits.
	Env map[string]string
	// Dir is its working directory, by default [Options.Root].
	Dir string

	URL     string
	Headers map[string]string
	OAuth   OAuth

	// Roots are the absolute folders that it is told to work in. Nil is [Options.Root], and an empty
	// list tells it of none.
	Roots []string
	// Disabled lists it without connecting.
	Disabled bool
	// File is the configuration file that it came from, if any.
	File string

	// written is the command or URL before variables, which may hold secrets, were expanded.
	written string
	// bundled is set for a server that an extension brings.
	bundled *core.MCPServer
}

// OAuth is for an authorisation server that does not let clients register themselves, or bends the specification.
type OAuth struct {
	ClientID     string `json:"clientId,omitempty"`
	ClientSecret string `json:"clientSecret,omitempty"`
	// ClientMetadataURL is a document that describes the client, for servers that take one as an ID.
	ClientMetadataURL string `json:"clientMetadataUrl,omitempty"`
	// CallbackPort fixes the redirect URI as http://localhost:PORT/callback.
	CallbackPort int `json:"callbackPort,omitempty"`
	// Scopes replace those that the server suggests.
	Scopes []string `json:"scopes,omitempty"`
	// Lenient accepts an authorisation server whose metadata lists no PKCE method, or names another issuer.
	Lenient bool `json:"lenient,omitempty"`
	// OmitResource leaves the "resource" parameter out, for an authorisation server that refuses it.
	OmitResource bool `json:"omitResource,omitempty"`
}

// String returns the command line or the URL for display: with variables as the file has them,
// and without a URL's credentials or query.
func (s Server) String() string {
	if s.written != "" {
		return s.written
	}
	if s.Command == "" {
		address, _, hasQuery := strings.Cut(s.URL, "?")
		if scheme, rest, ok := strings.Cut(address, "://"); ok {
			host, _, _ := strings.Cut(rest, "/")
			address = scheme + "://" + rest[strings.LastIndexByte(host, '@')+1:]
		}
		if hasQuery {
			address += "?…"
		}
		return address
	}
	words := append([]string{s.Command}, s.Args...)
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, unicode.IsSpace) {
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, " ")
}

func (s Server) check() error {
	switch {
	case strings.TrimSpace(s.Name) == "" || strings.ContainsFunc(s.Name, unicode.IsControl):
		return errors.New("its name must be one line of text")
	case s.Type == "ws" || s.Type == "websocket":
		return errors.New(`WebSocket is not an MCP transport that kcode speaks; use the server's "http" or "sse" address`)
	case !slices.Contains([]string{"", link.Stdio, link.HTTP, link.SSE}, s.Type):
		return fmt.Errorf(`"type" is %q; it must be "stdio", "http" or "sse"`, s.Type)
	case s.OAuth.CallbackPort < 0 || s.OAuth.CallbackPort > 65535:
		return fmt.Errorf(`"callbackPort" is %d; a port is from 1 to 65535`, s.OAuth.CallbackPort)
	case s.Command != "" && s.URL != "":
		return errors.New(`it has both a "command" and a "url"; keep one, or set "type"`)
	case s.Command == "" && (s.Type == link.Stdio || s.Type == "" && s.URL == ""):
		return errors.New(`it needs a "command" to run, or a "url"`)
	case s.Command != "" && (s.Type == "" || s.Type == link.Stdio):
		return nil
	}
	if u, err := url.Parse(s.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return fmt.Errorf(`"url" must be an address that starts with https:// or http://, not %q`, s)
	}
	return checkHeaders(s.Headers)
}

// roots returns the folders that the server is told to work in.
func (s Server) roots(project string) []string {
	// The reference file server lets roots replace the folders on its command line, so that one given
	// ./docs would open the whole project, and one given another folder would refuse it.
	words := append([]string{s.Command}, s.Args...)
	confined := slices.ContainsFunc(words[:len(words)-1], func(word string) bool {
		return strings.Contains(word, "server-filesystem") || word == "mcp/filesystem"
	})
	if s.Roots != nil || confined || project == "" {
		return s.Roots
	}
	return []string{project}
}

func checkHeaders(headers map[string]string) error {
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		switch lower := strings.ToLower(name); {
		case !httpguts.ValidHeaderFieldName(name):
			return fmt.Errorf("%q is not a valid header name", name)
		case !httpguts.ValidHeaderFieldValue(headers[name]):
			return fmt.Errorf("the value of header %q has a line break or a control character", name)
		case seen[lower]:
			return fmt.Errorf("header %q is given twice", name)
		default:
			seen[lower] = true
		}
	}
	return nil
}

func (s Server) endpoint(o *Options, log *logfile.File) link.Endpoint {
	e := link.Endpoint{Transport: s.Type, Log: log, Timeout: o.Settings.ConnectTimeout}
	if s.Command == "" {
		e.URL, e.Headers, e.Tokens = s.URL, s.Headers, oauth.NewStore(o.TokenDir, s.URL)
		return e
	}
	e.Transport = link.Stdio
	e.Program = child.Program{Command: s.Command, Args: s.Args, Dir: s.Dir, Env: inherited(o.Environ, o.Settings.InheritEnv)}
	if s.Dir == "" {
		e.Program.Dir = o.Root
	}
	if s.bundled != nil {
		e.Program.Env, e.Program.Launch = s.bundled.Env, s.bundled.Launch
	}
	for name, value := range s.Env {
		e.Program.Env = append(e.Program.Env, name+"="+value)
	}
	return e
}

func (s Server) callTimeout(o *Options) time.Duration {
	if s.bundled != nil && s.bundled.CallTimeout > 0 {
		return s.bundled.CallTimeout
	}
	return o.Settings.CallTimeout
}

// inherited picks the variables that a server gets unasked. The rest may be other programs' secrets.
func inherited(environ, more []string) []string {
	names := append([]string{
		"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER",
		// Behind a company's proxy, npx and uvx cannot even fetch a server without these.
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy", "NODE_USE_ENV_PROXY",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "NODE_USE_SYSTEM_CA", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
		"PIP_CERT", "UV_NATIVE_TLS", "GIT_SSL_CAINFO", "AWS_CA_BUNDLE", "DENO_CERT",
	}, more...)
	fold := func(name string) string { return name }
	if runtime.GOOS == "windows" {
		fold = strings.ToUpper
		names = append(names, "APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT",
			"PROCESSOR_ARCHITECTURE", "PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE")
	}
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !matchAny(names, fold(name))
	})
}

func matchAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched || pattern == name
	})
}
