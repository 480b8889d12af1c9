package proxy

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/internal/netscope"
)

// serve starts a proxy that permits each target as far as nearest, or with 0 none.
func serve(t *testing.T, nearest netscope.Scope, environ ...string) *Proxy {
	p, err := Listen(0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	permit := func(context.Context, string) (netscope.Scope, bool) { return nearest, nearest != 0 }
	p.Serve(Options{Permit: permit, Admit: func(uint16) bool { return true }, Environ: environ})
	return p
}

func fetch(p *Proxy, server *httptest.Server, address string) string {
	transport := server.Client().Transport.(*http.Transport).Clone()
	transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: p.Address().String()})
	defer transport.CloseIdleConnections()
	reply, err := (&http.Client{Transport: transport}).Get(address)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return string(body)
}

var hello = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") })

func TestRequestsAndTunnelsGoOnlyWhereTheyArePermitted(t *testing.T) {
	plain, secure := httptest.NewServer(hello), httptest.NewTLSServer(hello)
	defer plain.Close()
	defer secure.Close()
	for _, server := range []*httptest.Server{plain, secure} {
		for nearest, want := range map[netscope.Scope]bool{0: false, netscope.Private: false, netscope.Local: true} {
			if got := fetch(serve(t, nearest), server, server.URL); (got == "hello") != want {
				t.Errorf("%s, as near as %d: %s", server.URL, nearest, got)
			}
		}
	}
}

func TestATunnelGoesThroughTheUsersOwnProxy(t *testing.T) {
	secure := httptest.NewTLSServer(hello) // its certificate is for example.com too
	defer secure.Close()
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "example.com:443" || r.Header.Get("Proxy-Authorization") != "Basic bWU6cHc=" {
			http.Error(w, "", http.StatusProxyAuthRequired)
			return
		}
		(&Proxy{life: t.Context()}).tunnel(w, r, route{target: secure.Listener.Addr().String(), dialer: &net.Dialer{}})
	}))
	defer upstream.Close()
	for login, want := range map[string]string{"me:pw@": "hello", "": "Bad Gateway"} {
		p := serve(t, netscope.Public, "HTTPS_PROXY=http://"+login+upstream.Listener.Addr().String())
		if got := fetch(p, secure, "https://example.com"); !strings.Contains(got, want) {
			t.Errorf("with %q: %s", login, got)
		}
	}
}

// FuzzTargetOf checks that a target has one spelling, which no rule's pattern can take for another host's.
func FuzzTargetOf(f *testing.F) {
	for _, line := range []string{"CONNECT A.test.:0443", "GET http://a.test@b.test/c", "GET http://[::ffff:1.2.3.4]:80", "GET /", "CONNECT [::1%25a]:1"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		read := func(line string) (*url.URL, error) {
			r, err := http.ReadRequest(bufio.NewReader(strings.NewReader(line + " HTTP/1.1\r\nHost: a\r\n\r\n")))
			if err != nil {
				return nil, err
			}
			return targetOf(r)
		}
		target, err := read(line)
		if err != nil {
			return
		}
		again, err := read("CONNECT " + target.Host)
		if err != nil || again.Host != target.Host || strings.ContainsAny(target.Host, "/@%*?# ") {
			t.Errorf("%q gives %q, and that %v, %v", line, target.Host, again, err)
		}
	})
}
