package command

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// ListenFlags choose where a command serves MCP.
type ListenFlags struct {
	// Addr is empty for standard input and output.
	Addr   string
	remote bool
}

// Add declares the flags.
func (f *ListenFlags) Add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Addr, "http", "", "serve HTTP on `ADDR`, such as 127.0.0.1:3000, instead of stdio")
	cmd.Flags().BoolVar(&f.remote, "allow-unauthenticated-remote", false,
		"let --http listen beyond this machine; anyone who can reach it can call the tools")
}

// Open binds the address, so that a bad one is refused before anything starts. The function that it
// returns serves tools, under a server name, until the input or ctx ends.
func (f *ListenFlags) Open(env *Env) (func(ctx context.Context, name string, tools []tool.Tool) error, error) {
	if f.Addr == "" {
		if f.remote {
			return nil, Usage(errors.New("--allow-unauthenticated-remote needs --http"))
		}
		return func(ctx context.Context, name string, tools []tool.Tool) error {
			return mcp.ServeStdio(ctx, tools, &mcp.ServeOptions{Name: name, Version: wiring.Version(), In: env.Stdin, Out: env.Stdout})
		}, nil
	}
	listener, err := mcp.Listen(f.Addr, f.remote)
	if err != nil {
		return nil, Usage(err)
	}
	return func(ctx context.Context, name string, tools []tool.Tool) error {
		fmt.Fprintf(env.Stderr, "Serving at http://%s/mcp\n", listener.Addr())
		return mcp.ServeHTTP(ctx, listener, tools, &mcp.ServeOptions{Name: name, Version: wiring.Version()})
	}, nil
}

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
