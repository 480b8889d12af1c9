package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
)

// Options configures a [Pool].
type Options struct {
	// Settings are the timeouts and the like. A zero ConnectTimeout is 60 s, and zero delays are
	// 250 ms and 30 s.
	Settings config.MCP
	// Environ is where local servers inherit their few variables from. Nil is the process's.
	Environ []string
	// Root is the absolute folder that servers are told to work in, and that local ones start in.
	Root string
	// LogDir gets each server's stderr. Empty discards it.
	LogDir string
	// TokenDir holds the logins made with [Login]. Empty uses none.
	TokenDir string
	// Allow returns why a server may not be used, or nil. Nil allows all.
	Allow func(name string) error
	// Ask puts a server's question to the user. ctx comes from the call that led to it.
	// With nil, servers are told that they cannot ask.
	Ask func(ctx context.Context, d core.Dialog) (core.Answer, error)
	// OnChange gets each new catalog, in order. It must not wait for the pool or change it.
	OnChange func(*Catalog)

	promptsWait time.Duration
}

func (o *Options) withDefaults() *Options {
	var filled Options
	if o != nil {
		filled = *o
	}
	if filled.Environ == nil {
		filled.Environ = os.Environ()
	}
	filled.promptsWait = cmp.Or(filled.promptsWait, promptsWait)
	s := &filled.Settings
	s.ConnectTimeout = cmp.Or(max(s.ConnectTimeout, 0), time.Minute)
	s.Reconnect.InitialDelay = cmp.Or(max(s.Reconnect.InitialDelay, 0), 250*time.Millisecond)
	s.Reconnect.MaxDelay = cmp.Or(max(s.Reconnect.MaxDelay, 0), 30*time.Second)
	return &filled
}

// Pool keeps servers connected. One that fails or drops is tried again for ever, with backoff, and
// disturbs no other. A call that may have run is never sent again. It is safe for concurrent use.
type Pool struct {
	catalog atomic.Pointer[Catalog]
	running sync.WaitGroup
	// publishing orders the catalogs and the calls of OnChange. It is taken before mu.
	publishing sync.Mutex

	mu      sync.Mutex
	opts    *Options
	clients map[string]*client
	closed  bool
}

var errClosed = errors.New("the MCP servers have been shut down")

// Connect starts to connect to the servers, all at once, and returns without waiting for them.
// Of two with one name the last wins. The caller must close the pool.
func Connect(servers []Server, opts *Options) *Pool {
	p := &Pool{opts: opts.withDefaults(), clients: map[string]*client{}}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range byName(servers) {
		p.start(s)
	}
	p.catalog.Store(p.snapshot(0))
	return p
}

func byName(servers []Server) map[string]Server {
	named := map[string]Server{}
	for _, s := range servers {
		named[s.Name] = s
	}
	return named
}

// Catalog returns the newest catalog.
func (p *Pool) Catalog() *Catalog { return p.catalog.Load() }

// Wait returns once each server has connected or failed for the first time, and [Options.OnChange]
// has seen that. It fails only when ctx ends.
func (p *Pool) Wait(ctx context.Context) error {
	p.mu.Lock()
	clients := slices.Collect(maps.Values(p.clients))
	p.mu.Unlock()
	for _, c := range clients {
		if err := c.wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

// restart starts a server in place of any other of its name, and returns the outcome.
func (p *Pool) restart(ctx context.Context, s Server) error {
	var c *client
	p.change(func() { c = p.start(s) })
	if c == nil {
		return errClosed
	}
	if err := c.wait(ctx); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return c.source.Err
}

// Close ends every connection and waits until the servers' processes are gone.
func (p *Pool) Close() error {
	p.mu.Lock()
	p.closed = true
	for _, c := range p.clients {
		c.stop(errClosed)
	}
	p.mu.Unlock()
	p.running.Wait()
	return nil
}

// reconfigure replaces the options, and the servers that came from files. A server that is ready
// and would be started just as before keeps its connection.
func (p *Pool) reconfigure(servers []Server, opts *Options) {
	p.change(func() {
		p.opts = opts.withDefaults()
		wanted := byName(servers)
		for name, c := range p.clients {
			if _, ok := wanted[name]; !ok && c.server.File == "" {
				wanted[name] = c.server
			} else if !ok {
				c.stop(fmt.Errorf("it is no longer in %s", c.server.File))
				delete(p.clients, name)
			}
		}
		for _, s := range wanted {
			p.startIfChanged(s)
		}
	})
}

// startIfChanged starts a server unless it is already running as it would be started. The caller holds mu.
func (p *Pool) startIfChanged(s Server) {
	c := p.clients[s.Name]
	if c == nil || c.source.Status != Ready || p.opts.refusal(s) != nil ||
		!reflect.DeepEqual(c.server, s) || !reflect.DeepEqual(c.opts.Settings, p.opts.Settings) {
		p.start(s)
	}
}

// start replaces any client of that name. The caller holds mu.
func (p *Pool) start(s Server) *client {
	c, old := newClient(p, s, p.opts), p.clients[s.Name]
	p.clients[s.Name] = c
	p.running.Go(func() {
		if old != nil {
			// The old process may hold a port or a lock that the new one needs.
			old.stop(errors.New("it was restarted"))
			<-old.done
		}
		c.run()
	})
	return c
}

// refusal says why a server is not to be connected at all.
func (o *Options) refusal(s Server) error {
	if s.Disabled {
		return errors.New("its entry disables it")
	}
	if o.Allow != nil {
		if err := o.Allow(s.Name); err != nil {
			return err
		}
	}
	return s.check()
}

// change runs edit under mu and publishes the catalog that results, unless the pool is closed.
func (p *Pool) change(edit func()) {
	p.publishing.Lock()
	defer p.publishing.Unlock()
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return
	}
	edit()
	catalog, notify := p.snapshot(p.Catalog().Revision+1), p.opts.OnChange
	p.catalog.Store(catalog)
	p.mu.Unlock()
	if notify != nil {
		notify(catalog)
	}
}

func (p *Pool) snapshot(revision int) *Catalog {
	catalog := &Catalog{Revision: revision}
	for _, name := range slices.Sorted(maps.Keys(p.clients)) {
		catalog.Sources = append(catalog.Sources, p.clients[name].source)
	}
	return catalog
}

// client returns the current client of a name.
func (p *Pool) client(name string) (*client, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.clients[name]; c != nil {
		return c, nil
	}
	return nil, unknownServer(name, slices.Sorted(maps.Keys(p.clients)))
}

func unknownServer(name string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("no MCP server is named %q, and none is configured; add one with `kcode mcp add`", name)
	}
	return fmt.Errorf("no MCP server is named %q; there are: %s", name, strings.Join(known, ", "))
}
