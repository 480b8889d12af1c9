package openapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp/openapi/internal/request"
	"kcode.invalid/kcode.git/mcp/openapi/internal/spec"
)

const (
	maxResponse  = 32 << 20
	maxRedirects = 10
)

// web keeps enough idle connections for a script's calls at once.
var web = sync.OnceValue(func() *http.Client {
	return &http.Client{
		CheckRedirect: stayAtOrigin,
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
			TLSHandshakeTimeout: 30 * time.Second, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute,
		},
	}
})

// stayAtOrigin hands back a redirect that leads to another origin, or that would quietly turn a write
// into a read. So neither the credentials nor a request go where the user did not send them.
func stayAtOrigin(next *http.Request, via []*http.Request) error {
	changesMethod := next.Method != via[0].Method && next.Response.StatusCode != http.StatusSeeOther
	if !sameOrigin(next.URL, via[0].URL) || changesMethod || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

func (c *client) call(ctx context.Context, op *spec.Operation, call tool.Call) (tool.Result, error) {
	if c.fault != nil {
		return tool.Result{}, fmt.Errorf("API %q: %w", c.name, c.fault)
	}
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("it did not answer within %s (mcp.call_timeout)", c.timeout))
		defer cancel()
	}
	if len(call.Args) == 0 {
		call.Args = []byte("{}")
	}
	base, _ := c.baseOf(op) // an operation with a foreign one has no tool
	req, err := request.New(ctx, base, op, call.Args)
	if err != nil {
		return tool.Result{}, fmt.Errorf("invalid arguments for %s: %w", call.Name, err)
	}
	c.authorize(req)
	resp, body, err := send(req, maxResponse) //nolint:bodyclose // send has closed it
	if err != nil {
		return tool.Result{}, c.explain(op, err)
	}
	return c.result(resp, body, call.Caller == tool.ByCodeMode), nil
}

func (c *client) authorize(req *http.Request) {
	cookies := req.Header.Get("Cookie")
	for name, values := range c.header {
		req.Header[name] = values
	}
	if own := c.header.Get("Cookie"); own != "" && cookies != "" {
		req.Header.Set("Cookie", own+"; "+cookies)
	}
}

// send reads a whole response. Its error holds no URL, which may have a key in it.
func send(req *http.Request, limit int) (resp *http.Response, body []byte, err error) {
	if req.Header.Get("User-Agent") == "" {
		req.Header.Set("User-Agent", "kcode")
	}
	resp, err = web().Do(req)
	if err == nil {
		defer resp.Body.Close()
		body, err = io.ReadAll(io.LimitReader(resp.Body, int64(limit)+1))
	}
	switch outer, wrapped := errors.AsType[*url.Error](err); {
	case err != nil && req.Context().Err() != nil:
		return nil, nil, context.Cause(req.Context())
	case wrapped:
		return nil, nil, outer.Err
	case len(body) > limit:
		return nil, nil, fmt.Errorf("its answer is past the limit of %d MB", limit>>20)
	}
	return resp, body, err
}

// explain words the failure of a request. None is sent twice, since the API may have acted on it.
func (c *client) explain(op *spec.Operation, err error) error {
	text := fmt.Sprintf("API %q: %s", c.name, c.hide(err.Error()))
	dial, _ := errors.AsType[*net.OpError](err)
	if unsent := dial != nil && dial.Op == "dial"; !unsent && op.Method != http.MethodGet && op.Method != http.MethodHead {
		text += "; the call may have run, so check before repeating it"
	}
	return errors.New(text)
}
