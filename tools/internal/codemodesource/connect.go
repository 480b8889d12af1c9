package codemodesource

import (
	"context"
	"errors"
	"slices"
	"sync"

	"kcode.invalid/kcode.git/codemode"
	"kcode.invalid/kcode.git/mcp"
	"kcode.invalid/kcode.git/mcp/openapi"
)

// Connection keeps an engine's sources in step with a list's servers and APIs.
type Connection struct {
	engine *codemode.Engine
	pool   *mcp.Pool
	// loaded is closed once the APIs are in the engine.
	loaded chan struct{}
	cancel context.CancelFunc

	mu            sync.Mutex
	servers, apis []codemode.Source
}

// Open returns at once. The caller closes the connection.
func (l *List) Open(engine *codemode.Engine) *Connection {
	ctx, cancel := context.WithCancel(context.Background())
	c := &Connection{engine: engine, loaded: make(chan struct{}), cancel: cancel}
	connecting := errors.New("it is connecting")
	for _, s := range l.Servers {
		c.servers = append(c.servers, codemode.Source{Name: s.Name, Err: connecting})
	}
	for name := range l.apis {
		c.apis = append(c.apis, codemode.Source{Name: name, Err: connecting})
	}
	engine.SetSources(slices.Concat(c.servers, c.apis)...)
	l.Connect.OnChange = func(catalog *mcp.Catalog) { c.replace(&c.servers, FromMCP(catalog.Sources)) }
	c.pool = mcp.Connect(l.Servers, l.Connect)
	go func() {
		defer close(c.loaded)
		if len(l.apis) > 0 {
			c.replace(&c.apis, l.APIs(ctx))
		}
	}()
	return c
}

func (c *Connection) replace(part *[]codemode.Source, sources []codemode.Source) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*part = sources
	c.engine.SetSources(slices.Concat(c.servers, c.apis)...)
}

// Wait returns once each source is ready or has failed. It fails only when ctx ends.
func (c *Connection) Wait(ctx context.Context) error {
	select {
	case <-c.loaded:
		return c.pool.Wait(ctx)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Close ends the servers, and waits for them.
func (c *Connection) Close() {
	c.cancel()
	_ = c.pool.Close() // it never fails
	<-c.loaded
}

// FromMCP returns connected servers as sources.
func FromMCP(servers []mcp.Source) (sources []codemode.Source) {
	for _, s := range servers {
		source := codemode.Source{Name: s.Name, Tools: s.Tools, Err: s.Err, Unsupported: map[string]string{}}
		for _, q := range s.Quarantined {
			source.Unsupported[s.Name+"."+q.Tool] = q.Reason
		}
		sources = append(sources, source)
	}
	return sources
}

// FromOpenAPI returns loaded APIs as sources.
func FromOpenAPI(apis []openapi.Loaded) (sources []codemode.Source) {
	for _, api := range apis {
		sources = append(sources, codemode.Source{Name: api.Name, Tools: api.Tools, Err: api.Err, Unsupported: api.LeftOut})
	}
	return sources
}
