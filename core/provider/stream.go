package provider

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/wire"
)

const (
	firstWait      = 500 * time.Millisecond
	longestBackoff = 8 * time.Second
	// longestWait is the most that a service may ask for. Past it, the user should decide.
	longestWait = time.Minute
	defaultIdle = 5 * time.Minute
)

// Stream implements [model.Provider]; emit may be nil. It tries a failed request again as the
// settings allow, announcing each time with a [model.Retry], and fills in the reply's cost.
// When ctx ends, its error is returned.
func (d *Directory) Stream(ctx context.Context, req *model.Request, emit func(model.Delta)) (*model.Reply, error) {
	s, id, err := d.route(req.Model)
	if err != nil {
		return nil, err
	}
	if s.fault != nil {
		return nil, s.fault
	}
	if emit == nil {
		emit = func(model.Delta) {}
	}
	x := &exchange{service: s, target: d.target(s, id), req: req, emit: emit, idle: cmp.Or(max(d.cfg.Requests.IdleTimeout, 0), defaultIdle)}
	if refused, ok := d.refused.Load(x.target.Name); ok {
		x.target.Refused = refused.(wire.Option)
	}
	if x.credential, err = d.credential(s); err != nil {
		return nil, err
	}
	reply, err := x.run(ctx, d.cfg.Requests.MaxRetries)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if x.target.Refused != 0 {
		d.refused.Store(x.target.Name, x.target.Refused)
	}
	for _, warning := range x.warnings(reply) {
		if _, given := d.warned.LoadOrStore(warning, true); !given {
			emit(model.Delta{Warning: warning})
		}
	}
	if u, m := &reply.Usage, x.target.Model; u.Cost == 0 {
		u.Cost = (float64(u.Input)*m.Input + float64(u.Output)*m.Output + float64(u.CacheRead)*m.CacheRead + float64(u.CacheWrite)*m.CacheWrite) / 1e6
	}
	return reply, nil
}

// exchange is one request, through all of its attempts.
type exchange struct {
	service *service
	target  wire.Target
	req     *model.Request
	emit    func(model.Delta)
	idle    time.Duration
	credential
	body    []byte
	renewed bool // the key command has been run again
}

func (x *exchange) run(ctx context.Context, retries int) (_ *model.Reply, err error) {
	if x.body, err = x.target.Encode(x.req); err != nil {
		return nil, err
	}
	if x.source == commandSource {
		if x.key, err = x.service.command.Key(ctx, ""); err != nil {
			return nil, fmt.Errorf("provider %q: api_key_command failed: %w", x.service.name, err)
		}
	}
	for retry := 1; ; {
		reply, f := x.attempt(ctx)
		if f == nil {
			return reply, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if !f.began && (x.simplify(f) || x.renewKey(ctx, f)) {
			continue
		}
		x.judge(f)
		if !f.transient || retries == 0 {
			return nil, f
		}
		if retry > retries {
			return nil, fmt.Errorf("%w; gave up after %d attempts", f, retry)
		}
		wait := f.wait
		if wait < 0 {
			wait = min(firstWait<<min(retry-1, 8), longestBackoff)
			wait -= rand.N(wait / 4)
		}
		x.emit(model.Delta{Retry: &model.Retry{Attempt: retry, Of: retries, Wait: wait, Cause: f}})
		select {
		case <-time.After(wait):
			retry++
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// simplify drops from the request an option that the service has refused, and reports whether there
// was one. Each goes once, so this ends.
func (x *exchange) simplify(f *failure) bool {
	refusal, ok := errors.AsType[*wire.Error](f.cause)
	if !ok {
		return false
	}
	for _, option := range refusal.Blames() {
		simpler := x.target
		simpler.Refused |= option
		if body, err := simpler.Encode(x.req); err == nil && !bytes.Equal(body, x.body) {
			x.target, x.body = simpler, body
			return true
		}
	}
	return false
}

// renewKey runs the key command again, once, in case its key has expired, and reports whether that
// gave another.
func (x *exchange) renewKey(ctx context.Context, f *failure) bool {
	if f.status() != http.StatusUnauthorized || x.source != commandSource || x.renewed {
		return false
	}
	x.renewed = true
	key, err := x.service.command.Key(ctx, x.key)
	if err != nil || key == x.key {
		return false
	}
	x.key = key
	return true
}

func (x *exchange) warnings(reply *model.Reply) (warnings []string) {
	if x.target.Refused&wire.Effort != 0 && x.req.Effort != "" {
		warnings = append(warnings, fmt.Sprintf("%s refused the effort setting, so it runs at its own default", x.target.Name))
	}
	if x.target.Dialect == wire.Ollama && cutShort(x.req, reply.Usage) {
		warnings = append(warnings, fmt.Sprintf("Ollama seems to have cut the prompt to fit its context window, so the model missed part of it; "+
			"restart it with OLLAMA_CONTEXT_LENGTH=65536, and set the same context_window under [models.%q]", x.target.Name))
	}
	return warnings
}

// cutShort reports whether the service counted far fewer tokens than req can have had.
func cutShort(req *model.Request, u model.Usage) bool {
	const mostBytesPerToken = 6 // spaces aside; prose and code have 3 or 4
	size := 0
	count := func(text string) { size += len(text) - strings.Count(text, " ") }
	count(req.System)
	for _, t := range req.Tools {
		count(t.Description + string(t.Schema))
	}
	for _, m := range req.Messages {
		count(m.Text())
	}
	read := u.Total() - u.Output
	return read > 0 && size > mostBytesPerToken*read
}
