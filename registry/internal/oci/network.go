package oci

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"
)

var network = sync.OnceValue(func() *http.Transport { return newTransport(time.Minute) })

// newTransport gives up a connection that carries nothing for as long as silence.
func newTransport(silence time.Duration) *http.Transport {
	dialer := &net.Dialer{Timeout: 15 * time.Second}
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 16,
		TLSHandshakeTimeout: 15 * time.Second, IdleConnTimeout: silence / 2,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return watchedConn{conn, silence}, nil
		},
	}
}

// watchedConn fails once it falls silent, which bounds a stall and leaves a slow transfer alone.
type watchedConn struct {
	net.Conn
	silence time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.silence)) // on a closed connection the read fails too
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.silence))
	return c.Conn.Write(p)
}

// guard sees every request, those to token servers and after redirects too. It keeps plain HTTP to
// loopback, where go-containerregistry would also use it for private addresses, and keeps a registry
// elsewhere from sending the client to this machine's own services.
type guard struct {
	next http.RoundTripper
	// loopback says that the registry itself is on this machine.
	loopback bool
}

func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	switch local := isLoopback(req.URL.Host); {
	case local && !g.loopback:
		return nil, fmt.Errorf("a registry on another machine may not refer to %s", req.URL.Host)
	case !local && req.URL.Scheme != "https":
		return nil, fmt.Errorf("%s needs HTTPS, as plain HTTP is only for localhost and loopback addresses", req.URL.Host)
	}
	return g.next.RoundTrip(req)
}
