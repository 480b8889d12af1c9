package oci

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"path"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"kcode.invalid/kcode.git/core/support/retryafter"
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
// elsewhere from sending the client to this machine's own services. It also adds what package
// remote lacks: it heeds Retry-After, reads every page of referrers, and bounds all that is read into memory.
type guard struct {
	next http.RoundTripper
	// loopback says that the registry itself is on this machine.
	loopback bool
}

func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := g.send(req)
	if err != nil || resp.StatusCode != http.StatusOK || resourceKind(req) != "referrers" || nextPage(req.URL, resp.Header) == nil {
		return resp, err
	}
	return g.joinPages(req, resp)
}

func (g guard) send(req *http.Request) (*http.Response, error) {
	switch local := isLoopback(req.URL.Host); {
	case local && !g.loopback:
		return nil, fmt.Errorf("a registry on another machine may not refer to %s", req.URL.Host)
	case !local && req.URL.Scheme != "https":
		return nil, fmt.Errorf("%s needs HTTPS, as plain HTTP is only for localhost and loopback addresses", req.URL.Host)
	}
	resp, err := g.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	kind := resourceKind(req)
	resp.Body = &body{ReadCloser: resp.Body, streamed: kind == "blobs" && resp.StatusCode == http.StatusOK}
	switch wait, _ := retryafter.Parse(resp.Header); {
	case isTemporaryStatus(resp.StatusCode) && wait > 0:
		defer resp.Body.Close()
		return nil, busyError{transport.CheckError(resp), wait}
	case kind == "referrers" && (resp.StatusCode == http.StatusForbidden || resp.StatusCode == http.StatusMethodNotAllowed):
		// The specification asks for 404 from a registry without this API, and only then does the library use the tag.
		resp.StatusCode = http.StatusNotFound
	}
	return resp, nil
}

// resourceKind returns "blobs", "manifests", "referrers" or "tags" for a request, or for the one that
// was redirected to it.
func resourceKind(req *http.Request) string {
	for req.Response != nil {
		req = req.Response.Request
	}
	return path.Base(path.Dir(req.URL.Path))
}

// busyError is a refusal that says when to come back.
type busyError struct {
	error
	wait time.Duration
}

func (b busyError) Unwrap() error { return b.error }

// body bounds a response, and marks the faults of its transfer.
type body struct {
	io.ReadCloser
	// streamed is set for a blob, which its descriptor bounds.
	streamed bool
	size     int
}

// transferError is needed because HTTP/2 has no exported type for a stream that was reset.
type transferError struct{ error }

func (t transferError) Unwrap() error { return t.error }

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.size += n
	switch {
	case !b.streamed && b.size > MaxDocument:
		return 0, fmt.Errorf("the registry's answer is past the limit of %d MB", MaxDocument>>20)
	case err != nil && err != io.EOF: // only a bare EOF ends a stream
		return n, transferError{err}
	}
	return n, err
}
