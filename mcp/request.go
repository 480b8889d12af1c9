package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp/internal/content"
	"kcode.invalid/kcode.git/mcp/internal/link"
)

func (p *Pool) callTool(ctx context.Context, server, name string, call tool.Call) (tool.Result, error) {
	c, err := p.client(server)
	if err != nil {
		return tool.Result{}, err
	}
	raw, err := c.request(ctx, call.OnProgress, func(ctx context.Context, s *sdk.ClientSession) (any, error) {
		params := &sdk.CallToolParams{Name: name}
		if len(call.Args) > 0 {
			params.Arguments = call.Args
		}
		params.SetProgressToken(ctx.Value(requestKey{}).(*request).token)
		return s.CallTool(ctx, params)
	})
	if err != nil {
		return tool.Result{}, err
	}
	result, err := content.Result(raw)
	if err != nil {
		return result, c.nameServer(err)
	}
	if call.Caller == tool.ByModel { // a program reads the two apart
		result.Text = content.ForModel(result)
	}
	return result, nil
}

// request makes a request on behalf of a caller. It is sent a second time, on a new connection, only
// if the server cannot have acted on the first.
func (c *client) request(caller context.Context, onProgress func(string), send sender) (json.RawMessage, error) {
	ctx, end := c.requests.begin(caller, c.server.callTimeout(c.opts), onProgress)
	defer end()
	for again := true; ; again = false {
		l, err := c.connected(ctx)
		if err != nil {
			return nil, c.nameServer(fmt.Errorf("the call was not sent: %w", err))
		}
		raw, err := l.Do(ctx, send)
		switch {
		case err == nil:
			c.answered.Store(true)
			c.relistIfStale()
			return raw, nil
		case caller.Err() != nil:
			return nil, context.Cause(caller)
		case again && errors.As(err, new(link.UnsentError)):
			continue
		case errors.As(err, new(link.UncertainError)):
			err = fmt.Errorf("%w; the call may have run, so check before repeating it", err)
		}
		return nil, c.nameServer(err)
	}
}

// requests are those in flight to one server. They receive its progress and lend their contexts to
// its questions.
type requests struct {
	mu       sync.Mutex
	last     int64
	inFlight map[int64]*request
	// asking counts the questions before the user, for which no request's time runs out.
	asking int
}

type request struct {
	token      int64
	ctx        context.Context
	onProgress func(string)
	timeout    time.Duration
	timer      *time.Timer
}

type requestKey struct{}

func (r *request) extend() {
	if r.timer != nil {
		r.timer.Reset(r.timeout)
	}
}

// begin returns a context that ends when the server has been silent for timeout, if that is set.
func (rs *requests) begin(ctx context.Context, timeout time.Duration, onProgress func(string)) (_ context.Context, end func()) {
	r := &request{onProgress: onProgress, timeout: timeout}
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, requestKey{}, r))
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.last++
	r.token, r.ctx = rs.last, ctx
	if rs.inFlight == nil {
		rs.inFlight = map[int64]*request{}
	}
	rs.inFlight[r.token] = r
	if timeout > 0 {
		r.timer = time.AfterFunc(timeout, func() {
			rs.mu.Lock()
			defer rs.mu.Unlock()
			if rs.asking == 0 {
				cancel(fmt.Errorf("it gave no result and no progress for %s (mcp.call_timeout) and was told to stop", timeout))
			}
		})
	}
	return ctx, func() {
		rs.mu.Lock()
		defer rs.mu.Unlock()
		delete(rs.inFlight, r.token)
		if r.timer != nil {
			r.timer.Stop()
		}
		cancel(nil)
	}
}

// progress holds the lock while it reports, so that nothing is reported after a call has returned.
func (rs *requests) progress(p *sdk.ProgressNotificationParams) {
	token, _ := p.ProgressToken.(float64)
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r := rs.inFlight[int64(token)]
	if r == nil {
		return
	}
	r.extend()
	text := p.Message
	if p.Total > 0 {
		text = fmt.Sprintf("%s (%g of %g)", text, p.Progress, p.Total)
	} else if text == "" {
		text = fmt.Sprintf("(%g done)", p.Progress)
	}
	if r.onProgress != nil {
		r.onProgress(strings.TrimSpace(text) + "\n")
	}
}

// question returns the context to ask in. The protocol may not say which call a question belongs to;
// it is then put down to the newest, which tells a host whose session is asking.
func (rs *requests) question(ctx context.Context) (_ context.Context, end func()) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.asking++
	owner := ctx
	if ctx.Value(requestKey{}) == nil && len(rs.inFlight) > 0 {
		owner = rs.inFlight[slices.Max(slices.Collect(maps.Keys(rs.inFlight)))].ctx
	}
	owner, cancel := context.WithCancel(owner)
	detach := context.AfterFunc(ctx, cancel)
	return owner, func() {
		detach()
		cancel()
		rs.mu.Lock()
		defer rs.mu.Unlock()
		rs.asking--
		for _, r := range rs.inFlight {
			r.extend()
		}
	}
}
