package link

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/mcp/internal/lines"
	"kcode.invalid/kcode.git/mcp/internal/oauth"
)

// listenWait bounds the wait for the optional stream of notifications. The SDK's handshake waits
// for its headers, which a buffering proxy never passes on.
const listenWait = 5 * time.Second

// answerWait bounds the wait for the answers to the other messages of a forgotten session.
const answerWait = 3 * time.Second

var errExpired = errors.New("it no longer knows the session")

// remote is the HTTP client under both remote transports.
type remote struct {
	link *Link
	url  *url.URL
	base *http.Transport
	// posts holds the messages that await the server's verdict.
	posts inFlight
}

func (l *Link) startRemote() (sdk.Transport, error) {
	target, err := url.Parse(l.endpoint.URL)
	if err != nil {
		return nil, errors.New("its URL is malformed")
	}
	base := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute}
	l.remote = &remote{link: l, url: target, base: base}
	client := &http.Client{Transport: l.remote, CheckRedirect: limitRedirects}
	if l.Transport == HTTP {
		// The SDK needs this connection unwrapped, so the listening is done on response bodies.
		return &sdk.StreamableClientTransport{Endpoint: l.endpoint.URL, HTTPClient: client, MaxEventSize: lines.MaxMessage}, nil
	}
	legacy := &sdk.SSEClientTransport{Endpoint: l.endpoint.URL, HTTPClient: client, MaxEventSize: lines.MaxMessage}
	return transportFunc(func(ctx context.Context) (sdk.Connection, error) {
		conn, err := legacy.Connect(ctx)
		if err != nil {
			return nil, err
		}
		return l.tap(conn), nil
	}), nil
}

// limitRedirects takes the place of the SDK's rule, which follows none to another origin. That is safe
// here: [remote.attempt] refuses one if there are headers, and [remote.send] gives it no token.
func limitRedirects(_ *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return errors.New("it redirects more than 10 times")
	}
	return nil
}

// redact takes the server's URL out of an error.
func (l *Link) redact(err error) error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		return inner.Err
	}
	if l.remote == nil || !strings.Contains(err.Error(), l.remote.url.Host) {
		return err
	}
	return errors.New(strings.ReplaceAll(err.Error(), l.remote.url.RequestURI(), "/…"))
}

func (r *remote) RoundTrip(req *http.Request) (*http.Response, error) {
	x := exchangeIn(req.Context())
	listening := r.link.Transport == HTTP && req.Method == http.MethodGet && req.Header.Get("Last-Event-ID") == ""
	if x == nil || listening || !x.owns(req) {
		x = &exchange{}
	}
	ctx, cancel := context.WithCancel(req.Context())
	detach := context.AfterFunc(r.link.life, cancel)
	release := func() { detach(); cancel() }
	if listening {
		defer time.AfterFunc(listenWait, cancel).Stop()
	}
	resp, err := r.attempt(req.WithContext(ctx), x, listening)
	if err == nil {
		resp.Body = r.watch(resp, x, release)
		return resp, nil
	}
	release()
	if listening {
		r.link.endpoint.Log.Notef("no stream of notifications: %v", err)
		return &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody, Request: req}, nil
	}
	if r.link.life.Err() != nil {
		x.fail(context.Cause(r.link.life))
	} else {
		x.fail(err)
	}
	return nil, err
}

// attempt sends a request, and notes in x what its outcome says of the request and of the link.
func (r *remote) attempt(req *http.Request, x *exchange, listening bool) (*http.Response, error) {
	posts, done := int32(0), func() {}
	if req.Method == http.MethodPost {
		posts, done = 1, r.posts.begin()
		if done == nil {
			r.expire()
			return nil, errExpired
		}
	}
	defer done()
	x.sent.Add(posts)
	resp, err := r.send(req)
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
			x.sent.Add(-posts)
			r.link.lose(err)
		}
		return nil, err
	}
	x.status.Store(int32(resp.StatusCode))
	if to, err := resp.Location(); err == nil && resp.StatusCode/100 == 3 {
		// Python's servers send /mcp on to /mcp/. Any other address may be someone else's, even on this host.
		if len(r.link.endpoint.Headers) > 0 && (!r.own(to) || strings.TrimSuffix(to.Path, "/") != strings.TrimSuffix(req.URL.Path, "/")) {
			_ = resp.Body.Close()
			return nil, fmt.Errorf("it redirects to %s://%s%s, and headers are not sent to another address; configure that URL", to.Scheme,
				to.Host, to.Path)
		}
		if resp.StatusCode == http.StatusTemporaryRedirect || resp.StatusCode == http.StatusPermanentRedirect {
			x.sent.Add(-posts) // It is for the new address to act on.
		}
	}
	if resp.StatusCode < 400 || listening {
		return resp, nil
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	_ = resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))
	if r.expired(req, resp.StatusCode, body) {
		x.sent.Add(-posts)
		done()
		r.expire()
	}
	x.fail(refusal(resp, body))
	return resp, nil
}

// expire loses the link once the other messages have had their own answers. A call that is cut off
// before its answer may have run, and could not be sent again.
func (r *remote) expire() {
	select {
	case <-r.posts.drain():
	case <-r.link.life.Done():
	case <-time.After(answerWait):
	}
	r.link.lose(errExpired)
}

// expired recognises a restarted server. The protocol asks for 404; the TypeScript SDK's example,
// which many servers copy, answers 400 and names the session.
func (r *remote) expired(req *http.Request, status int, body []byte) bool {
	if req.Header.Get("Mcp-Session-Id") == "" {
		return r.link.Transport == SSE && req.Method == http.MethodPost && status == http.StatusNotFound
	}
	return status == http.StatusNotFound ||
		status == http.StatusBadRequest && bytes.Contains(bytes.ToLower(body), []byte("valid session"))
}

func refusal(resp *http.Response, body []byte) error {
	if message, err := jsonrpc.DecodeMessage(body); err == nil {
		if reply, ok := message.(*jsonrpc.Response); ok && reply.Error != nil {
			body = []byte(reply.Error.Error())
		}
	}
	status := fmt.Sprintf("HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	if said := plain.Line(string(bytes.TrimSpace(body))); said != "" && said[0] != '<' {
		return fmt.Errorf("it answered %s: %.300s", status, said)
	}
	return fmt.Errorf("it answered %s", status)
}

// own reports whether an address is at the configured origin.
func (r *remote) own(address *url.URL) bool {
	return address.Scheme == r.url.Scheme && strings.EqualFold(address.Host, r.url.Host)
}

// send adds the headers and the token, which go to the configured origin only.
func (r *remote) send(req *http.Request) (*http.Response, error) {
	e := r.link.endpoint
	if !r.own(req.URL) {
		return r.base.RoundTrip(req)
	}
	req.Header = req.Header.Clone()
	for name, value := range e.Headers {
		if req.Header.Get(name) == "" { // The protocol's own headers win.
			req.Header.Set(name, value)
		}
	}
	if req.Header.Get("Authorization") != "" {
		return r.base.RoundTrip(req)
	}
	return oauth.Send(e.Tokens, r.base, req)
}
