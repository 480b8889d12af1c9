package openapi

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/support/echo"
	"kcode.invalid/kcode.git/core/support/environ"
	"kcode.invalid/kcode.git/mcp/openapi/internal/spec"
)

// client holds an API's address and its credentials. It does not change once the API is loaded.
type client struct {
	name    string
	lookup  func(string) (string, bool)
	timeout time.Duration
	// base is nil until it is known. fixedBase says that the settings give it.
	base      *url.URL
	fixedBase bool
	header    http.Header
	query     url.Values
	// secrets match the values that no result or error may hold.
	secrets []*regexp.Regexp
	// fault is why no call can be made.
	fault error
}

// shortestSecret keeps a value such as "en" or "2" from being taken for a secret, and hidden in every text.
const shortestSecret = 6

func newClient(name string, settings config.OpenAPI, opts Options) (*client, error) {
	if err := checkSettings(name, settings); err != nil {
		return nil, err
	}
	c := &client{name: name, lookup: opts.Lookup, timeout: opts.Timeout, header: http.Header{}, query: url.Values{}}
	for _, key := range slices.Sorted(maps.Keys(settings.Headers)) {
		value := strings.TrimSpace(c.expandSecret(key, settings.Headers[key]))
		if !httpguts.ValidHeaderFieldName(key) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("the header %q has a character in its name or its value that HTTP does not allow", key)
		}
		c.header.Set(key, value)
	}
	for _, key := range slices.Sorted(maps.Keys(settings.Query)) {
		c.query.Set(key, c.expandSecret(key, settings.Query[key]))
	}
	if settings.BaseURL == "" {
		return c, nil
	}
	c.fixedBase = true
	expanded, unset := environ.Expand(strings.TrimSpace(settings.BaseURL), func(name string) (string, bool) {
		value, ok := c.lookup(name)
		// Other variables here hold a host or a version, which results must keep.
		_, query, _ := strings.Cut(settings.BaseURL, "?")
		if soundsSecret(name) || strings.Contains(query, "${"+name) {
			c.addSecret(strings.TrimSpace(value))
		}
		return value, ok
	})
	if c.noteUnset(unset) {
		return c, nil
	}
	base, err := url.Parse(expanded)
	if err != nil || !isWeb(base) {
		return nil, fmt.Errorf("base_url must start with https:// or http://, as %q does not", withoutQuery(settings.BaseURL))
	}
	c.addSecretsOf(base)
	c.setBase(base)
	return c, nil
}

// addSecretsOf takes for secrets the password in an address, and the parameters whose names sound like one's.
func (c *client) addSecretsOf(base *url.URL) {
	if base.User != nil {
		password, _ := base.User.Password()
		c.addSecret(cmp.Or(password, base.User.Username()))
		c.addSecret(base64.StdEncoding.EncodeToString([]byte(base.User.Username() + ":" + password)))
	}
	for key, values := range base.Query() {
		if soundsSecret(key) {
			c.addSecret(values[0])
		}
	}
}

func soundsSecret(key string) bool {
	return hasAny(key, "auth", "key", "token", "secret", "cookie", "pass", "pwd", "credential", "session", "signature")
}

func hasAny(name string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
}

// isSecretVariable reports whether a variable holds a credential, given the names of it and of its header or parameter.
// Otherwise it is an account, a region or the like, which results must keep. In doubt, a long value is a credential.
func isSecretVariable(names, value string) bool {
	const shortestKey = 16
	identifies := hasAny(names, "account", "tenant", "project", "org", "team", "workspace", "region", "version", "agent", "mail")
	return soundsSecret(names) || len(value) >= shortestKey && !identifies
}

// expandSecret expands the value of a header or a parameter, and notes the secrets in it: those of its
// variables, and its last word if its key sounds like a secret's.
func (c *client) expandSecret(key, written string) string {
	value, unset := environ.Expand(written, func(name string) (string, bool) {
		value, ok := c.lookup(name)
		if isSecretVariable(key+" "+name, value) {
			c.addSecret(strings.TrimSpace(value))
		}
		return value, ok
	})
	c.noteUnset(unset)
	if soundsSecret(key) && unset == nil {
		c.addSecret(value[strings.LastIndexByte(value, ' ')+1:])
	}
	return value
}

func (c *client) addSecret(secret string) {
	if len(secret) < shortestSecret {
		return
	}
	pattern := echo.Pattern(secret)
	if !slices.ContainsFunc(c.secrets, func(known *regexp.Regexp) bool { return known.String() == pattern.String() }) {
		c.secrets = append(c.secrets, pattern)
	}
}

// hide takes the credentials out of a text.
func (c *client) hide(text string) string {
	for _, secret := range c.secrets {
		text = secret.ReplaceAllLiteralString(text, "[hidden]")
	}
	return text
}

func (c *client) noteUnset(unset []string) bool {
	if unset != nil {
		c.fail(fmt.Errorf("%s is not set, so no call can be made; set it where kcode starts", unset[0]))
	}
	return unset != nil
}

func (c *client) fail(err error) {
	if c.fault == nil {
		c.fault = err
	}
}

func (c *client) setBase(base *url.URL) {
	query := base.Query()
	maps.Copy(query, c.query)
	base.RawQuery, base.Fragment = query.Encode(), ""
	c.base = base
}

func (c *client) hasCredentials() bool { return len(c.header)+len(c.query) > 0 }

// chooseServer takes the address from the description at source, unless the settings give one. A
// description on the web may change at any time, so it cannot draw the credentials to another origin.
func (c *client) chooseServer(server string, source *url.URL) {
	if c.fixedBase {
		return
	}
	if strings.HasPrefix(server, "//") && !isWeb(source) { // a file has no scheme to lend it
		server = "https:" + server
	}
	base, err := source.Parse(cmp.Or(server, "/"))
	switch {
	case err != nil || !isWeb(base):
		c.fail(errors.New("its description does not say where the API is, so no call can be made; set base_url"))
	case isWeb(source) && c.hasCredentials() && !sameOrigin(base, source):
		c.fail(fmt.Errorf("its description would send the credentials to another host; if that is right, set base_url = %q", base))
	default:
		base.User = nil
		c.setBase(base)
	}
}

// foreignServer says why an operation is left out if the description has it served from another origin.
func (c *client) foreignServer(op *spec.Operation) string {
	if _, ok := c.baseOf(op); ok {
		return ""
	}
	return fmt.Sprintf("it is served from %.200s; add the API a second time, with that as its base_url", op.Server)
}

// baseOf returns the address that an operation's path is added to, and whether it is the API's own origin.
func (c *client) baseOf(op *spec.Operation) (*url.URL, bool) {
	if c.fixedBase || c.base == nil || op.Server == "" {
		return c.base, true
	}
	own, err := c.base.Parse(op.Server)
	if err != nil || !sameOrigin(own, c.base) {
		return nil, false
	}
	own.User, own.RawQuery = nil, c.base.RawQuery
	return own, true
}

// dropGivenParams takes the parameters that the settings give out of an operation, so that no caller is
// asked for a credential, or can replace one.
func (c *client) dropGivenParams(op *spec.Operation) {
	var dropped []string
	op.Params = slices.DeleteFunc(op.Params, func(p spec.Param) bool {
		given := p.In == spec.InHeader && c.header.Get(p.Name) != "" || p.In == spec.InQuery && c.query.Has(p.Name)
		if p.In == spec.InCookie {
			_, err := (&http.Request{Header: c.header}).Cookie(p.Name)
			given = err == nil
		}
		if given {
			dropped = append(dropped, p.Key())
		}
		return given
	})
	if dropped != nil {
		op.Input = spec.WithoutProperties(op.Input, dropped)
	}
}

func isWeb(u *url.URL) bool { return (u.Scheme == "https" || u.Scheme == "http") && u.Host != "" }

func sameOrigin(a, b *url.URL) bool {
	origin := func(u *url.URL) string {
		defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
		return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
	}
	return origin(a) == origin(b)
}
