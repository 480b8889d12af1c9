package provider

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/wire"
)

const (
	maxStream    = 256 << 20
	maxErrorBody = 64 << 10
	// usageWait is for the token counts that follow a whole reply, and closeWait for the end of the
	// response, which frees the connection for the next request.
	usageWait = 5 * time.Second
	closeWait = 100 * time.Millisecond
)

var client = sync.OnceValue(func() *http.Client {
	return &http.Client{
		// A redirect would take the key, and the conversation, somewhere that the user did not name.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
			TLSHandshakeTimeout: 30 * time.Second,
			IdleConnTimeout:     90 * time.Second,
			MaxIdleConnsPerHost: 16,
			DisableCompression:  true, // A proxy that compresses a stream also holds it back.
			ForceAttemptHTTP2:   true,
			// Without pings, every retry would wait on the connection that died while a laptop slept.
			HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		},
	}
})

var errIdle = errors.New("idle")

// attempt sends the request once.
func (x *exchange) attempt(ctx context.Context) (*model.Reply, *failure) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(x.idle, func() { cancel(errIdle) })
	defer watchdog.Stop()

	x.emitted = false
	f := &failure{}
	accept := "text/event-stream"
	if x.target.Dialect == wire.BedrockRuntime {
		accept = "application/vnd.amazon.eventstream"
	}
	resp, err := x.service.send(ctx, x.endpoint, x.credential, x.body, accept)
	if err == nil {
		defer resp.Body.Close()
		f.header = resp.Header
		var reply *model.Reply
		if reply, err = x.read(resp, watchdog); err == nil {
			return reply, nil
		}
	}
	if _, reported := errors.AsType[*wire.Error](err); !reported && errors.Is(context.Cause(ctx), errIdle) {
		err = fmt.Errorf("no part of a reply came for %s (the setting requests.idle_timeout)", x.idle)
	}
	f.cause = err
	return nil, f
}

// send makes a POST of body, or with none a GET.
func (s *service) send(ctx context.Context, to endpoint, c credential, body []byte, accept string) (*http.Response, error) {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	r, err := http.NewRequestWithContext(ctx, method, to.url.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", accept)
	r.Header.Set("User-Agent", "kcode")
	if to.api == wire.Anthropic && to.dialect != wire.Vertex && to.dialect != wire.BedrockRuntime { // Those two have it in the body.
		r.Header.Set("Anthropic-Version", wire.AnthropicVersion)
	}
	c.authorize(r.Header, to, s.compatible)
	maps.Copy(r.Header, s.header)
	// This header is not sent. It lets net/http replace a kept connection that the server has closed.
	r.Header["Idempotency-Key"] = s.header["Idempotency-Key"]

	resp, err := client().Do(r)
	if withURL, ok := errors.AsType[*url.Error](err); ok { // The URL can hold a key.
		return nil, fmt.Errorf("no answer: %w", withURL.Err)
	}
	return resp, err
}

// read returns the reply in resp.
func (x *exchange) read(resp *http.Response, watchdog *time.Timer) (*model.Reply, error) {
	if resp.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // The status says enough without it.
		return nil, wire.ParseError(resp.StatusCode, body)
	}
	decoder := x.target.NewDecoder(func(d model.Delta) {
		watchdog.Stop() // A slow reader is no fault of the service.
		x.emitted = true
		x.emit(d)
	})
	body := &tap{Reader: resp.Body}
	err := x.pump(body, decoder, watchdog)
	if _, reported := errors.AsType[*wire.Error](err); reported {
		return nil, err
	}
	if reply := decoder.Reply(x.req.Messages); reply != nil {
		return reply, x.checkWindow(reply)
	}
	// Ollama's stream is lines of JSON, so for it only a page is a surprise.
	if head := bytes.TrimSpace(body.head); len(head) > 0 && (head[0] == '<' || x.target.API != wire.OllamaChat && startsJSON(head)) {
		return nil, notAStream(head)
	}
	if err != nil {
		return nil, fmt.Errorf("the reply broke off: %w", err)
	}
	return nil, errors.New("the stream ended before the reply was complete")
}

// pump feeds decoder until the stream ends. Only an event that adds to the reply puts off the watchdog.
func (x *exchange) pump(body io.Reader, decoder *wire.Decoder, watchdog *time.Timer) error {
	for event, err := range x.target.Events(body) {
		if errors.Is(err, bufio.ErrTooLong) {
			return errTooLarge
		}
		if err != nil {
			return err
		}
		switch state, err := decoder.Event(event); {
		case err != nil:
			return err
		case state == wire.Progress:
			watchdog.Reset(x.idle)
		case state == wire.Finished:
			watchdog.Reset(min(x.idle, usageWait))
		case state == wire.Closed:
			watchdog.Reset(closeWait)
			_, _ = io.CopyN(io.Discard, body, maxErrorBody)
			return nil
		}
	}
	return nil
}

var errTooLarge = errors.New("it passed the limit of 16 MiB for an event or 256 MiB for a stream")

// tap bounds a stream, and keeps its start in case it turns out to be none.
type tap struct {
	io.Reader
	head []byte
	size int
}

func (t *tap) Read(p []byte) (int, error) {
	n, err := t.Reader.Read(p)
	t.head = append(t.head, p[:min(n, 4096-len(t.head))]...)
	t.size += n
	if t.size > maxStream {
		return 0, errTooLarge
	}
	return n, err
}

func startsJSON(data []byte) bool { return data[0] == '{' || data[0] == '[' }

func notAStream(head []byte) error {
	e := wire.ParseError(http.StatusOK, head)
	if e.Message == string(head) {
		e.Message = "the answer is not a stream of events"
	}
	return e
}

// final reports whether a failure of the connection would only repeat itself.
func final(err error) bool {
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	return certificate || errors.Is(err, http.ErrSchemeMismatch) || errors.Is(err, errTooLarge)
}
