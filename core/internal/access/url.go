package access

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"golang.org/x/net/idna"

	"kcode.invalid/kcode.git/core/support/wildcard"
)

// hostOf returns the host that a request for the URL goes to, or "" if it is malformed.
func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return asciiHost(u.Hostname())
}

// asciiHost spells a host as net/http does when it connects.
func asciiHost(host string) string {
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	return strings.TrimSuffix(strings.ToLower(host), ".")
}

func checkURLPattern(pattern string) error {
	if host, ok := strings.CutPrefix(pattern, "domain:"); ok {
		return fmt.Errorf("its pattern is the host alone, as in %q", fetchRule+"("+host+")")
	}
	return nil
}

// unixPrefix starts the address of a Unix socket. No pattern for hosts matches one.
const unixPrefix = "unix:"

func checkHostPattern(pattern string) error {
	if strings.Contains(pattern, "/") && !strings.HasPrefix(pattern, unixPrefix) || strings.HasPrefix(pattern, "domain:") {
		return errors.New(`its pattern is HOST, HOST:PORT or unix:PATH, as in "net(registry.npmjs.org:443)"`)
	}
	return nil
}

// matchURL matches a URL against [SCHEME://]HOST[:PORT][/PATH]. Each part is matched on its own, so
// a "*" in the host never reaches into the path.
func matchURL(pattern, address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	if scheme, rest, ok := strings.Cut(pattern, "://"); ok {
		pattern = rest
		if !wildcard.Match(strings.ToLower(scheme), u.Scheme) {
			return false
		}
	}
	host, below, _ := strings.Cut(pattern, "/")
	if i := strings.LastIndexByte(host, ':'); i >= 0 && (strings.Count(host, ":") == 1 || strings.HasSuffix(host[:i], "]")) {
		if !wildcard.Match(host[i+1:], portOf(u)) {
			return false
		}
		host = host[:i]
	}
	if !wildcard.Match(asciiHost(strings.Trim(host, "[]")), asciiHost(u.Hostname())) {
		return false
	}
	file := path.Clean("/" + u.Path)
	return below == "" || wildcard.Match("/"+below, file) || wildcard.Match("/"+below, file+"/")
}

func portOf(u *url.URL) string {
	switch {
	case u.Port() != "":
		return strings.TrimLeft(u.Port(), "0")
	case u.Scheme == "https":
		return "443"
	}
	return "80"
}
