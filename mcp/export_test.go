package mcp

import (
	"context"
	"time"
)

// Add starts to connect to one more server, in place of any other of its name.
func (p *Pool) Add(s Server) {
	p.change(func() { p.startIfChanged(s) })
}

// Reconnect ends a server's connection and its process, starts both anew, and returns the outcome.
func (p *Pool) Reconnect(ctx context.Context, name string) error {
	c, err := p.client(name)
	if err != nil {
		return err
	}
	return p.restart(ctx, c.server)
}

var ErrLogin = errLogin

func (o *Options) SetPromptsWait(wait time.Duration) { o.promptsWait = wait }
