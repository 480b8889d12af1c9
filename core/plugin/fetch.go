package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"
	"unicode"

	"golang.org/x/net/http/httpproxy"
)

const fetchTime = time.Minute

// reach is how near to the user an address may be. A name's owner chooses its address, so a grant of a
// name must not open the services on the user's own machine.
type reach int

const (
	nowhere  reach = iota
	public         // for a wildcard
	intranet       // for a name that is spelled out
	anywhere       // for an address, or localhost
)

// reachOf returns what the granted hosts allow for one host.
func reachOf(granted []string, host string) (most reach) {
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

func (r reach) allows(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	within := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) }
	if within("64:ff9b::/96") { // NAT64 leads to the IPv4 address at its end
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	switch {
	case !address.IsGlobalUnicast() || within("0.0.0.0/8"):
		return r >= anywhere
	case address.IsPrivate() || within("100.64.0.0/10"):
		return r >= intranet
	}
	return r >= public
}

// grantedTransport checks each request of a fetch, and so each redirect.
type grantedTransport struct {
	hosts []string
	send  func(*http.Request, reach) (*http.Response, error)
}

func (t grantedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return nil, errors.New("the URL must start with https:// or http://")
	}
	allowed := reachOf(t.hosts, req.URL.Hostname())
	if allowed == nowhere {
		return nil, fmt.Errorf(`the host %.200q is outside the capability "net.http" = %s, in which names are ASCII and a wildcard covers public addresses only`, req.URL.Hostname(), tomlList(t.hosts))
	}
	req = req.Clone(req.Context())
	req.URL.RawQuery = escapeQuery(req.URL.RawQuery)
	return t.send(req, allowed)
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

// headerValue is a string or a number.
type headerValue string

func (v *headerValue) UnmarshalJSON(data []byte) error {
	if kind := shape(data); kind != "string" && kind != "number" {
		return fmt.Errorf("a header's value is %.80s, but must be a string or a number", data)
	}
	*v = headerValue(asText(data))
	return nil
}

// network makes real requests, through the proxy that the environment names.
type network struct{ getenv func(string) string }

func (n network) send(req *http.Request, allowed reach) (*http.Response, error) {
	either := func(name string) string { return cmp.Or(n.getenv(name), n.getenv(strings.ToLower(name))) }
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
	transport := &http.Transport{Proxy: http.ProxyURL(proxy), DialContext: dialer.DialContext, DisableKeepAlives: true, MaxResponseHeaderBytes: 1 << 20}
	return transport.RoundTrip(req)
}

type fetchOptions struct {
	Method  string                          `json:"method"`
	Headers lenient[map[string]headerValue] `json:"headers"`
	Body    Bytes                           `json:"body"`
}

type fetched struct {
	Status  int               `json:"status"`
	Body    Bytes             `json:"body"`
	Headers map[string]string `json:"headers"`
	// truncated says that Body is only the start.
	truncated bool
}

func (c *call) fetch(address string, opts fetchOptions) (*fetched, error) {
	reply, err := c.request(address, opts, maxData)
	if err == nil && reply.truncated {
		return nil, fmt.Errorf("the reply is past the limit of %d MB; ask for a part with a Range header", maxData>>20)
	}
	return reply, err
}

// request fetches from a granted host, and keeps limit bytes of the body.
func (c *call) request(address string, opts fetchOptions, limit int) (*fetched, error) {
	method := strings.ToUpper(cmp.Or(opts.Method, http.MethodGet))
	if err := c.mayChange(); err != nil && method != http.MethodGet && method != http.MethodHead {
		return nil, fmt.Errorf("%.20s: %w", method, err)
	}
	if len(opts.Body) > maxData || method == http.MethodConnect {
		return nil, fmt.Errorf("a request may have a body of %d MB at most, and any method but CONNECT", maxData>>20)
	}
	ctx, cancel := context.WithTimeoutCause(c.ctx, fetchTime, fmt.Errorf("there was no whole reply within %v", fetchTime))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(string(opts.Body)))
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "kcode-plugin/"+c.slot.name)
	for name, value := range opts.Headers.value {
		req.Header.Set(name, string(value))
	}
	grant, _ := c.grants.Find("net.http")
	client := http.Client{Transport: grantedTransport{grant.Scope, c.slot.loader.outside.send}}
	res, err := client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err // without the URL, which may hold a token
	}
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, int64(limit)+1))
	reply := &fetched{Status: res.StatusCode, Body: Bytes(body[:min(len(body), limit)]), Headers: map[string]string{}, truncated: len(body) > limit}
	for name, values := range res.Header {
		reply.Headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	return reply, err
}
