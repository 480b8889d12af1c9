// Package egress makes a plugin's HTTP requests. It keeps them to the hosts that the plugin was granted, and
// puts in the secrets for which the plugin holds only placeholders.
package egress

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"path"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/net/http/httpproxy"

	"kcode.invalid/kcode.git/core/internal/netscope"

	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

// Reach is how near to the user an address may be. A name's owner chooses its address, so a grant of a
// name must not open the services on the user's own machine.
type Reach int

const (
	nowhere  = Reach(0)
	public   = Reach(netscope.Public)  // for a wildcard
	intranet = Reach(netscope.Private) // for a name that is spelled out
	anywhere = Reach(netscope.Local)   // for an address, or localhost
)

// reachOf returns what the granted hosts allow for one host.
func reachOf(granted []string, host string) (most Reach) {
	// The name that is dialled would not be the one that was compared: "İ" lowers to "i" here, and not there.
	if strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
		return nowhere
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	address, notAddress := netip.ParseAddr(host)
	for _, grant := range granted {
		grant = strings.TrimSuffix(strings.ToLower(grant), ".")
		switch suffix, wild := strings.CutPrefix(grant, "*"); {
		case grant == host && !wild && (notAddress == nil || host == "localhost"):
			return anywhere
		case grant == host && !wild:
			most = intranet
		case notAddress == nil: // which is in no domain, though its zone can be made to end like one
			if grant == "*" && public.allows(address) {
				most = public
			}
		case wild && strings.HasSuffix(host, suffix) && host != "localhost":
			most = max(most, public)
		}
	}
	return most
}

func (r Reach) allows(address netip.Addr) bool { return Reach(netscope.Of(address)) <= r }

// Transport checks each request of a fetch, and so each redirect, against the granted hosts.
type Transport struct {
	Hosts []string
	// Secrets take the place of their placeholders in each request's headers, and are taken out of the reply's.
	Secrets Secrets
	// Check may refuse a request for a reason other than its host.
	Check func(*http.Request) error
	// Send makes a request that has passed.
	Send func(*http.Request, Reach) (*http.Response, error)
}

// RoundTrip implements [http.RoundTripper].
func (t Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return nil, errors.New("the URL must start with https:// or http://")
	}
	allowed := reachOf(t.Hosts, req.URL.Hostname())
	if allowed == nowhere {
		return nil, fmt.Errorf(`the host %.200q is outside the capability "net.http" = %s, `+
			"in which names are ASCII and a wildcard covers public addresses only", req.URL.Hostname(), wire.TOMLList(t.Hosts))
	}
	if err := t.Check(req); err != nil {
		return nil, err
	}
	sent := req.Clone(req.Context())
	sent.URL.RawQuery = escapeQuery(sent.URL.RawQuery)
	if len(t.Secrets) == 0 {
		return t.Send(sent, allowed)
	}
	if err := t.Secrets.fill(sent); err != nil {
		return nil, err
	}
	// A secret can be found only in a reply that is whole and not compressed.
	for _, name := range []string{"Accept-Encoding", "Range", "If-Range"} {
		sent.Header.Del(name)
	}
	res, err := t.Send(sent, allowed)
	if err != nil {
		return nil, err
	}
	if isCompressed(sent, res) {
		_ = res.Body.Close()
		return nil, errors.New("the server compressed its reply in a way that was not asked for, so secrets cannot be taken out of it")
	}
	// This comes before the client follows a redirect, whose address might otherwise carry a secret away.
	redactor, header := t.Secrets.Redactor(), http.Header{}
	for name, values := range res.Header {
		for _, value := range values {
			header.Add(redactor.Replace(strings.ToLower(name)), redactor.Replace(value))
		}
	}
	res.Header = header
	return res, nil
}

// isCompressed reports whether a reply has a body that net/http has not decompressed.
func isCompressed(req *http.Request, res *http.Response) bool {
	if req.Method == http.MethodHead || res.Body == nil || res.Body == http.NoBody || res.ContentLength == 0 {
		return false
	}
	for coding := range strings.SplitSeq(strings.ToLower(strings.Join(res.Header.Values("Content-Encoding"), ",")), ",") {
		if slices.Contains([]string{"gzip", "x-gzip", "deflate", "br", "zstd", "compress"}, strings.TrimSpace(coding)) {
			return true
		}
	}
	return false
}

// IsQuery reports whether a request is a POST to one of the endpoints of "net.query", each a host and a glob for the path.
func IsQuery(endpoints []string, req *http.Request) bool {
	// A server could take a path with dot segments or an escaped slash for another than the glob does.
	given := cmp.Or(req.URL.Path, "/")
	if req.Method != http.MethodPost || strings.Contains(strings.ToLower(req.URL.RawPath), "%2f") ||
		strings.ContainsAny(given, `\;`) || path.Clean(given) != cmp.Or(strings.TrimSuffix(given, "/"), "/") {
		return false
	}
	return slices.ContainsFunc(endpoints, func(endpoint string) bool {
		host, glob, _ := strings.Cut(endpoint, "/")
		return reachOf([]string{host}, req.URL.Hostname()) != nowhere && doublestar.MatchUnvalidated("/"+glob, given)
	})
}

// escapeQuery escapes what cannot stand in a request's first line, as net/url does for a path only.
func escapeQuery(query string) string {
	var escaped []byte
	for _, c := range []byte(query) {
		if c == ' ' || c > unicode.MaxASCII {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

// Network makes real requests, through the proxy that the environment names.
type Network struct{ Getenv func(string) string }

// Send makes one request, and follows no redirect.
func (n Network) Send(req *http.Request, allowed Reach) (*http.Response, error) {
	either := func(name string) string { return cmp.Or(n.Getenv(name), n.Getenv(strings.ToLower(name))) }
	proxies := httpproxy.Config{HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY")}
	proxy, err := proxies.ProxyFunc()(req.URL)
	if err != nil {
		return nil, err
	}
	// The address is checked as it is dialled, so a name cannot change its answer after the check.
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(address); proxy == nil && (err != nil || !allowed.allows(target.Addr())) {
			return fmt.Errorf("%s leads to a local or private address, which only a grant of that address allows", req.URL.Hostname())
		}
		return nil
	}}
	transport := &http.Transport{
		Proxy: http.ProxyURL(proxy), DialContext: dialer.DialContext, DisableKeepAlives: true, MaxResponseHeaderBytes: 1 << 20,
	}
	return transport.RoundTrip(req)
}
