package mcp

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin/policy"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/mcp/internal/link"
	"kcode.invalid/kcode.git/mcp/internal/logfile"
)

const (
	// A changed list is read again after relistQuiet with no further change, or after relistLatest.
	relistQuiet  = 300 * time.Millisecond
	relistLatest = 3 * time.Second
	// relistLeast is the shortest time for which a list is kept, whatever its server says.
	relistLeast = time.Minute
	// Connecting resets the backoff, but for the connections in a row that neither lasted this long nor
	// answered a request. Otherwise a server that crashes after its handshake would restart at full speed.
	provenAfter = 5 * time.Second
)

// client keeps one server of a pool connected.
type client struct {
	pool   *Pool
	server Server
	opts   *Options
	log    *logfile.File
	// source is guarded by the pool's mu.
	source Source

	ctx  context.Context
	stop context.CancelCauseFunc
	// tried is closed after the first attempt, and done when the server's process is gone.
	tried, done chan struct{}
	// retryNow cuts the backoff short, and changed asks for a new listing.
	retryNow, changed chan struct{}
	answered          atomic.Bool
	// staleAt is when the list of tools expires, if it does.
	staleAt  atomic.Pointer[time.Time]
	requests requests
	// prompts is the latest list of them, and promptsDue brings the next. Only [client.run] and what it calls use these.
	prompts    []prompt
	promptsDue <-chan promptListing
	// questions counts those that wait for dialog, which keeps the fields of two forms from alternating.
	questions atomic.Int32
	dialog    sync.Mutex

	mu   sync.Mutex
	link *link.Link
	err  error
	// attempted is closed, and replaced, at the end of each attempt.
	attempted chan struct{}
}

func newClient(p *Pool, s Server, opts *Options) *client {
	c := &client{
		pool: p, server: s, opts: opts,
		tried: make(chan struct{}), done: make(chan struct{}), retryNow: make(chan struct{}, 1), changed: make(chan struct{}, 1),
	}
	c.attempted = c.tried
	c.ctx, c.stop = context.WithCancelCause(context.Background())
	c.source = c.describe(Connecting, errors.New("it is still connecting"))
	c.log = logfile.New(c.source.Log)
	if err := opts.refusal(s); err != nil {
		c.source = c.describe(Disabled, err)
		c.stop(err)
	}
	return c
}

func (c *client) describe(status Status, cause error) Source {
	source := Source{Name: c.server.Name, Server: c.server, Status: status}
	if cause != nil {
		source.Err = c.nameServer(cause)
	}
	if c.opts.LogDir != "" {
		source.Log = filepath.Join(c.opts.LogDir, url.QueryEscape(c.server.Name)+".log")
	}
	return source
}

// nameServer names the server in an error, and adds the fix for a missing login.
func (c *client) nameServer(err error) error {
	if _, named := errors.AsType[*policy.Refusal](err); named {
		return err
	}
	if errors.Is(err, errLogin) {
		return fmt.Errorf("MCP server %q: %w; run `kcode mcp login %s`", c.server.Name, err, c.server.Name)
	}
	return fmt.Errorf("MCP server %q: %w", c.server.Name, err)
}

func (c *client) wait(ctx context.Context) error {
	select {
	case <-c.tried:
	case <-c.done:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

func (c *client) run() {
	defer close(c.done)
	defer c.log.Close()
	var record failureCount
	for c.ctx.Err() == nil {
		failures := record.add(c.serve())
		select {
		case <-time.After(backoff(c.opts.Settings.Reconnect, failures)):
		case <-c.retryNow:
		case <-c.ctx.Done():
		}
	}
}

// failureCount counts the faults since a server was last sound.
type failureCount struct{ failures, crashes int }

// add notes how an attempt ended, and returns how many faults the next wait is for.
func (s *failureCount) add(connected, proven bool) int {
	if proven {
		s.crashes = 0
	}
	if connected {
		s.failures = s.crashes
		s.crashes++
	}
	s.failures++
	return s.failures - 1
}

// backoff doubles with each failure up to the limit, and varies by a fifth either way.
func backoff(r config.Reconnect, failures int) time.Duration {
	delay := r.InitialDelay
	for ; failures > 0 && delay < r.MaxDelay; failures-- {
		delay *= 2
	}
	return time.Duration(float64(min(delay, r.MaxDelay)) * (0.8 + 0.4*rand.Float64()))
}

// serve connects, stays until the connection is lost, and reports whether there was one, and a sound one.
func (c *client) serve() (connected, proven bool) {
	l, err := link.Dial(c.ctx, c.sdkClient(), c.server.endpoint(c.opts, c.log))
	if err != nil {
		c.finishAttempt(nil, Source{}, err)
		return false, false
	}
	defer l.Close()
	source, err := c.list(l)
	c.finishAttempt(l, source, err)
	if err != nil {
		return false, false
	}
	since := time.Now()
	c.watchLists(l, source)
	c.lost(l.Err())
	return true, c.answered.Swap(false) || time.Since(since) > provenAfter
}

// finishAttempt publishes the outcome of an attempt, then releases those who wait for it.
func (c *client) finishAttempt(l *link.Link, source Source, err error) {
	if c.ctx.Err() != nil {
		return
	}
	c.mu.Lock()
	c.link, c.err = l, err
	if err != nil {
		c.link = nil
	}
	select {
	case <-c.retryNow:
	default:
	}
	attempted := c.attempted
	c.attempted = make(chan struct{})
	c.mu.Unlock()

	defer close(attempted)
	if err != nil {
		c.lost(err)
		return
	}
	c.log.Notef("connected over %s: %s", l.Transport, plain.Count(len(source.Tools), "tool"))
	c.publish(source)
}

func (c *client) lost(err error) {
	if c.ctx.Err() != nil {
		return
	}
	c.log.Notef("%v", err)
	status := Unavailable
	if errors.Is(err, errLogin) {
		status = NeedsLogin
	}
	c.publish(c.describe(status, err))
}

func (c *client) publish(source Source) {
	c.pool.change(func() {
		source.revision = c.pool.Catalog().Revision + 1
		c.source = source
	})
}

// watchLists keeps the listing current until the link is lost or the client is stopped.
func (c *client) watchLists(l *link.Link, source Source) {
	var quiet, latest <-chan time.Time
	for {
		select {
		case <-l.Lost():
			return
		case <-c.ctx.Done():
			return
		case listing := <-c.promptsDue:
			if c.takePrompts(listing) {
				source.prompts = c.prompts
				c.publish(source)
			}
			continue
		case <-c.changed:
			quiet = time.After(relistQuiet)
			if latest == nil {
				latest = time.After(relistLatest)
			}
			continue
		case <-quiet:
		case <-latest:
		}
		quiet, latest = nil, nil
		if fresh, err := c.list(l); err == nil {
			source = fresh
			c.publish(source)
		} else if c.ctx.Err() == nil {
			c.log.Notef("keeping the old list: %v", err)
		}
	}
}

// connected returns a live link. If there is none it has an attempt made at once, and waits for it.
func (c *client) connected(ctx context.Context) (*link.Link, error) {
	c.mu.Lock()
	l, attempted := c.link, c.attempted
	live := l != nil && l.Err() == nil
	if !live {
		signal(c.retryNow)
	}
	c.mu.Unlock()
	if live {
		return l, nil
	}
	select {
	case <-attempted:
	case <-c.ctx.Done():
		return nil, context.Cause(c.ctx)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.link, c.err
}

func signal(ch chan struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}
