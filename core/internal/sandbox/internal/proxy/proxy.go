// Package proxy is the HTTP proxy through which a confined command reaches hosts by name. The command
// itself can look no name up, so the proxy is where a name is seen, and where a request waits for its answer.
package proxy

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/net/http/httpproxy"

	"kcode.invalid/kcode.git/core/internal/netscope"
	"kcode.invalid/kcode.git/core/support/environ"
)

// Options say whom a [Proxy] serves, and how.
type Options struct {
	// Permit says whether HOST:PORT may be reached, and how near an address its name may lead to. It may wait.
	Permit func(ctx context.Context, target string) (nearest netscope.Scope, ok bool)
	// Admit says whether the connection from a loopback port is the command's.
	Admit func(port uint16) bool
	// Environ may name the user's own proxy, which is then used in turn.
	Environ []string
}

// Proxy serves one command.
type Proxy struct {
	listener net.Listener
	options  Options
	server   *http.Server
	life     context.Context
	end      context.CancelFunc
	serving  sync.WaitGroup
}

// Listen takes a port on 127.0.0.1, or with 0 any. The caller closes the proxy.
func Listen(port uint16) (*Proxy, error) {
	listener, err := net.Listen("tcp4", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener}
	p.life, p.end = context.WithCancel(context.Background())
	p.server = &http.Server{
		Handler:     http.HandlerFunc(p.handle),
		BaseContext: func(net.Listener) context.Context { return p.life },
		ErrorLog:    log.New(io.Discard, "", 0),
	}
	return p, nil
}

// Address returns where the proxy listens.
func (p *Proxy) Address() netip.AddrPort {
	address := p.listener.Addr().(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(address.Addr().Unmap(), address.Port())
}

// Variables returns the environment that has programs use the proxy for every host but this machine.
func (p *Proxy) Variables() (variables []string) {
	const direct = "localhost,127.0.0.1,::1,0.0.0.0"
	own := "http://" + p.Address().String()
	for _, setting := range []string{"http_proxy=" + own, "https_proxy=" + own, "all_proxy=" + own, "no_proxy=" + direct} {
		name, value, _ := strings.Cut(setting, "=")
		variables = append(variables, setting, strings.ToUpper(name)+"="+value)
	}
	return variables
}

// Serve starts to answer.
func (p *Proxy) Serve(options Options) {
	p.options = options
	p.serving.Go(func() { _ = p.server.Serve(admitting{p.listener, options.Admit}) }) // it ends with Close
}

// Close ends every connection. It is safe to call twice.
func (p *Proxy) Close() {
	p.end()
	p.server.Close()
	p.listener.Close()
	p.serving.Wait()
}

type admitting struct {
	net.Listener
	admit func(port uint16) bool
}

func (l admitting) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil || l.admit(conn.RemoteAddr().(*net.TCPAddr).AddrPort().Port()) {
			return conn, err
		}
		conn.Close()
	}
}

func (p *Proxy) handle(w http.ResponseWriter, r *http.Request) {
	target, err := targetOf(r)
	if err != nil {
		http.Error(w, "kcode's sandbox: "+err.Error(), http.StatusBadRequest)
		return
	}
	nearest, ok := p.options.Permit(r.Context(), target.Host)
	if !ok {
		http.Error(w, "kcode's sandbox refused to connect to "+target.Host, http.StatusForbidden)
		return
	}
	route, err := p.route(target, nearest)
	if err != nil {
		fail(w, r, err)
		return
	}
	if r.Method == http.MethodConnect {
		p.tunnel(w, r, route)
		return
	}
	forward := httputil.ReverseProxy{
		// The request goes to the host that was judged, and names no other.
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Host = target.Host
			r.Out.URL.RawQuery = r.In.URL.RawQuery
		},
		Transport: &http.Transport{
			Proxy: http.ProxyURL(route.upstream), DialContext: route.dialer.DialContext, DisableKeepAlives: true, DisableCompression: true,
		},
		FlushInterval: -1,
		ErrorHandler:  fail,
		ErrorLog:      p.server.ErrorLog,
	}
	forward.ServeHTTP(w, r)
}

func fail(w http.ResponseWriter, _ *http.Request, err error) {
	http.Error(w, "kcode's sandbox: "+err.Error(), http.StatusBadGateway)
}

// route is the way to one host.
type route struct {
	target string
	// upstream is the user's own proxy, or nil.
	upstream *url.URL
	dialer   *net.Dialer
}

func (p *Proxy) route(target *url.URL, nearest netscope.Scope) (r route, err error) {
	either := func(name string) string {
		if value := environ.Get(p.options.Environ, name); value != "" {
			return value
		}
		return environ.Get(p.options.Environ, strings.ToLower(name))
	}
	proxies := httpproxy.Config{HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY")}
	r = route{target: target.Host, dialer: &net.Dialer{Timeout: 30 * time.Second}}
	if r.upstream, err = proxies.ProxyFunc()(target); err != nil || r.upstream != nil {
		return r, err
	}
	// The address is checked as it is dialled, so a name cannot change its answer after the check.
	r.dialer.Control = func(_, address string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(address); err != nil || netscope.Of(to.Addr()) > nearest {
			return fmt.Errorf("%s leads to a local or private address, which its rule does not cover", target.Hostname())
		}
		return nil
	}
	return r, nil
}
