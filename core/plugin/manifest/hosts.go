package manifest

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// An item of "net.http" is a host, and one of "net.query" a host and then a glob for the path. A host may
// take all of its name, or the start, from a setting: "{site}" or "{team}.example.com".

// hostSetting splits an item that starts with a setting's name in braces.
func hostSetting(item string) (setting, rest string, ok bool) {
	inner, opens := strings.CutPrefix(item, "{")
	setting, rest, closes := strings.Cut(inner, "}")
	return setting, rest, opens && closes && setting != ""
}

func checkHost(host string) error {
	name := strings.TrimPrefix(host, "*.")
	if _, rest, ok := hostSetting(host); ok && (rest == "" || rest[0] == '.') {
		name = "setting" + rest
	}
	if host != "*" && !isHost(name) {
		return fmt.Errorf("%q is not a host's name in ASCII, with no scheme, port or path", host)
	}
	return nil
}

func isHost(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil || name != "" && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
}

func checkEndpoint(endpoint string) error {
	host, glob, hasPath := strings.Cut(endpoint, "/")
	if !hasPath || checkHost(host) != nil || !doublestar.ValidatePattern(glob) || len(glob) > 512 || alternatives(glob) > 1000 {
		return fmt.Errorf("%.200q is not a host and then a path, with no scheme or port", endpoint)
	}
	return nil
}

// parseAddress reads a web address as people write one, with or without its scheme.
func parseAddress(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.User != nil || !isHost(address.Hostname()) {
		return nil, errors.New("must be a host's name or a web address, with no wildcard and no password")
	}
	return address, nil
}

// checkHostSettings checks the settings that hosts come from. The host of a default is granted by name as
// well, so that whoever consents to the grants sees it.
func (m *Manifest) checkHostSettings(*document) *fault {
	defaults := map[string]any{}
	for name, s := range m.Settings {
		defaults[name] = s.Default
	}
	for i, g := range m.Grants {
		if !g.hasHosts() {
			continue
		}
		for _, item := range g.Scope {
			name, _, ok := hostSetting(item)
			if ok && !slices.Contains([]string{"string", "url", "enum", "list"}, m.Settings[name].Type) {
				return faultf("capabilities", `%q takes a host from a setting; add [settings.%s] with type = "url"`, item, name)
			}
		}
		usual, err := ExpandHosts(g.Scope, defaults)
		if err != nil {
			return faultf("settings", "the default of %w", err)
		}
		for _, item := range usual {
			if !slices.Contains(m.Grants[i].Scope, item) {
				m.Grants[i].Scope = append(m.Grants[i].Scope, item)
			}
		}
	}
	if m.Grants.Has("net.query") && !m.Grants.Has("net.http") {
		return faultf("capabilities", `"net.query" opens no host by itself; add its hosts to "net.http"`)
	}
	return nil
}

func (g Grant) hasHosts() bool { return g.Capability == "net.http" || g.Capability == "net.query" }

// WithHosts returns the grants with the settings' values in the hosts that name them.
func (gs Grants) WithHosts(settings map[string]any) (_ Grants, err error) {
	gs = slices.Clone(gs)
	for i, g := range gs {
		if g.hasHosts() {
			if gs[i].Scope, err = ExpandHosts(g.Scope, settings); err != nil {
				return nil, err
			}
		}
	}
	return gs, nil
}

// ExpandHosts puts the settings' values into the items that name them. An item whose setting has no value
// is left out, and one whose setting is a list gives an item for each. The result is never nil.
func ExpandHosts(items []string, settings map[string]any) ([]string, error) {
	expanded := []string{}
	add := func(item string) {
		if !slices.Contains(expanded, item) {
			expanded = append(expanded, item)
		}
	}
	for _, item := range items {
		name, rest, ok := hostSetting(item)
		if !ok {
			add(item)
			continue
		}
		values, _ := texts(settings[name])
		if text, _ := settings[name].(string); text != "" {
			values = []string{text}
		}
		for _, value := range values {
			address, err := parseAddress(value)
			if err != nil {
				return nil, fmt.Errorf("%s is %.80q, but %w", name, value, err)
			}
			add(address.Hostname() + rest)
			// A service may live below a path, which the plugin then puts before each endpoint.
			if strings.HasPrefix(rest, "/") && !strings.ContainsAny(address.Path, `*?[{\`) {
				add(address.Hostname() + strings.TrimRight(address.Path, "/") + rest)
			}
		}
	}
	return expanded, nil
}

// describeHosts says in words which items come from a setting.
func describeHosts(items []string) []string {
	described := slices.Clone(items)
	for i, item := range items {
		if name, rest, ok := hostSetting(item); ok && rest == "" {
			described[i] = fmt.Sprintf("the host that you give as its setting %q", name)
		} else if ok {
			described[i] = fmt.Sprintf("%s with your setting %q", item, name)
		}
	}
	return described
}
