// Package link is one connection to one server, from its handshake to its loss.
//
// The SDK speaks the protocol, but decodes results through float64 and maps, which rounds large
// integers and reorders schemas. So a link listens in on the transport and hands back the server's
// own bytes. The same vantage point tells whether a failed request can have reached the server.
package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"kcode.invalid/kcode.git/mcp/internal/child"
	"kcode.invalid/kcode.git/mcp/internal/lines"
	"kcode.invalid/kcode.git/mcp/internal/logfile"
	"kcode.invalid/kcode.git/mcp/internal/oauth"
)

// The transports.
const (
	Stdio = "stdio"
	HTTP  = "http"
	SSE   = "sse"
)

const (
	// handshakeVersion is the last version that opens with "initialize". A local program is tried with it
	// first, because many older ones exit or fall silent on the newer opening, "server/discover".
	handshakeVersion = "2025-11-25"
	// probeTimeout bounds the newer opening over HTTP, for a server that leaves an unknown request unanswered.
	probeTimeout = 10 * time.Second
	// Past this many notifications a second a server is read more slowly, so no queue grows.
	notificationRate = 2000
	// closeTimeout bounds the wait for a remote server to end its session.
	closeTimeout = time.Second
)

// Endpoint says how to reach a server.
type Endpoint struct {
	// Transport is empty for a URL that may be either kind.
	Transport string
	Program   child.Program
	URL       string
	Headers   map[string]string
	// Tokens may be nil.
	Tokens *oauth.Store
	Log    *logfile.File
	// Timeout bounds the handshake.
	Timeout time.Duration
}

// Link is a session with a server. It is safe for concurrent use.
type Link struct {
	// Transport is the one in use.
	Transport string
	Session   *sdk.ClientSession

	endpoint Endpoint
	pace     *rate.Limiter
	// health ends when the link is known to be lost. life ends later, and aborts what is in flight.
	health, life context.Context
	lose, abort  context.CancelCauseFunc
	process      *child.Process
	stderr       logfile.Tail
	remote       *remote
	closing      sync.Once
}

// Dial connects, finding the transport and the protocol's generation by trial. Ending ctx aborts the
// handshake, but not a link that Dial has returned.
func Dial(ctx context.Context, client *sdk.Client, e Endpoint) (*Link, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, e.Timeout,
		fmt.Errorf("it did not answer within %s (mcp.connect_timeout)", e.Timeout))
	defer cancel()
	transport := e.Transport
	if transport == "" {
		transport = HTTP
	}
	triedNewest := false
	if transport == HTTP {
		// With no version, the SDK opens with the newest, and falls back if that is turned down.
		probe, cancel := context.WithTimeout(ctx, min(probeTimeout, e.Timeout/2))
		defer cancel()
		l, _, err := open(probe, client, e, HTTP, "")
		if err == nil || errors.Is(err, oauth.ErrLogin) {
			return l, err
		}
		triedNewest = probe.Err() == nil
	}
	l, refused, err := open(ctx, client, e, transport, handshakeVersion)
	if !refused {
		return l, err
	}
	if !triedNewest {
		if l, _, err := open(ctx, client, e, transport, ""); err == nil {
			return l, nil
		}
	}
	if e.Transport == "" {
		if l, _, err := open(ctx, client, e, SSE, handshakeVersion); err == nil || errors.Is(err, oauth.ErrLogin) {
			return l, err
		}
	}
	return nil, err
}

// open makes one try. refused means that a server is there and turned this way of opening down.
func open(ctx context.Context, client *sdk.Client, e Endpoint, transport, version string) (_ *Link, refused bool, err error) {
	l := &Link{Transport: transport, endpoint: e, pace: rate.NewLimiter(notificationRate, notificationRate)}
	l.life, l.abort = context.WithCancelCause(context.Background())
	l.health, l.lose = context.WithCancelCause(l.life)
	t, err := l.transport()
	if err != nil {
		l.Close()
		return nil, false, err
	}
	detach := context.AfterFunc(ctx, func() { l.abort(context.Cause(ctx)) })
	x := &exchange{}
	l.Session, err = client.Connect(x.into(l.life), t, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if !detach() {
		err = context.Cause(ctx)
	} else if err != nil {
		err = l.explain(x, err)
		refused = errors.As(err, new(*ServerError)) || x.refused()
	}
	if err != nil {
		l.Close()
		return nil, refused, err
	}
	x.close()
	go func() { l.lose(l.ended(l.Session.Wait())) }()
	return l, false, nil
}

func (l *Link) transport() (sdk.Transport, error) {
	if l.Transport == Stdio {
		return l.startProgram()
	}
	return l.startRemote()
}

// Stateless reports whether the server speaks 2026-07-28 or later, which has no handshake and no session.
func (l *Link) Stateless() bool {
	return l.Session.InitializeResult().ProtocolVersion > handshakeVersion
}

// Lost is closed when the link is of no more use. [Link.Err] then says why.
func (l *Link) Lost() <-chan struct{} { return l.health.Done() }

// Err returns why the link was lost, or nil.
func (l *Link) Err() error { return context.Cause(l.health) }

// Close ends the session and the server's processes, and waits for both.
func (l *Link) Close() {
	l.closing.Do(func() {
		l.lose(errors.New("the connection was closed"))
		abort := func() { l.abort(l.Err()) }
		defer abort()
		if l.process != nil {
			abort()
			l.process.Stop()
		}
		if l.Session != nil {
			defer time.AfterFunc(closeTimeout, abort).Stop()
			_ = l.Session.Close()
		}
		if l.remote != nil {
			l.remote.base.CloseIdleConnections()
		}
	})
}

// ServerError is a JSON-RPC error that the server sent.
type ServerError struct {
	Code    int64
	Message string
}

func (e *ServerError) Error() string { return fmt.Sprintf("%s (error %d)", e.Message, e.Code) }

// UnsentError is the loss of a link before the server took the request, which is therefore safe to
// send again.
type UnsentError struct{ error }

func (e UnsentError) Unwrap() error { return e.error }

// UncertainError is a failure after which the server may or may not have acted.
type UncertainError struct{ error }

func (e UncertainError) Unwrap() error { return e.error }

// Do makes the one request that send makes, and returns the result as the server wrote it.
// The error is an [UnsentError], an [UncertainError], or the server's refusal.
func (l *Link) Do(ctx context.Context, send func(context.Context, *sdk.ClientSession) (any, error)) (json.RawMessage, error) {
	if err := l.Err(); err != nil {
		return nil, UnsentError{err}
	}
	x := &exchange{}
	inner, cancel := context.WithCancel(x.into(ctx))
	defer context.AfterFunc(l.life, cancel)()
	decoded, err := send(inner, l.Session)
	raw := x.close()
	if err == nil && l.Transport == HTTP {
		time.AfterFunc(closeTimeout, cancel) // Let the response end, so that its connection is used again.
	} else {
		cancel()
	}
	switch {
	case raw != nil: // Even if the SDK could not decode it, as with a kind of content new to it.
		return raw, nil
	case err == nil: // From the SDK's cache.
		return json.Marshal(decoded)
	case ctx.Err() != nil:
		return nil, UncertainError{context.Cause(ctx)}
	}
	switch err = l.explain(x, err); {
	case x.sent.Load() == 0 && l.Err() != nil:
		return nil, UnsentError{err}
	case x.sent.Load() == 0 || x.refused() || errors.As(err, new(*ServerError)) || errors.Is(err, oauth.ErrLogin):
		return nil, err
	}
	return nil, UncertainError{err}
}

// explain replaces an error of the SDK's, which can quote a URL with a secret in it, by its cause.
func (l *Link) explain(x *exchange, err error) error {
	if cause := x.failure.Load(); cause != nil {
		return *cause
	}
	if l.Err() != nil || broken(err) {
		l.lose(l.ended(err))
		return l.Err()
	}
	return l.redact(err)
}

// broken reports whether err is the failure of a connection, not of one request.
func broken(err error) bool {
	return errors.As(err, new(*fs.PathError)) || slices.ContainsFunc(
		[]error{sdk.ErrConnectionClosed, sdk.ErrSessionMissing, io.EOF, lines.ErrTooLong},
		func(target error) bool { return errors.Is(err, target) })
}
