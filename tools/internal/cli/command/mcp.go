package command

import (
	"context"
	"fmt"
	"time"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/mcp"
)

// ProbeServers connects to servers just long enough to see what they offer.
func (e *Env) ProbeServers(ctx context.Context, servers []mcp.Server, opts *mcp.Options) ([]mcp.Source, error) {
	pool := mcp.Connect(servers, opts)
	defer pool.Close()
	soon, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	_ = pool.Wait(soon) // the slow ones are named below
	for _, s := range pool.Catalog().Sources {
		if s.Status == mcp.Connecting && ctx.Err() == nil {
			fmt.Fprintf(e.Stderr, "Waiting for %s…\n", plain.Line(s.Name))
		}
	}
	err := pool.Wait(ctx)
	return pool.Catalog().Sources, err
}
