package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp"
)

// mcpListenFlags choose where a command serves MCP.
type mcpListenFlags struct {
	addr   string
	remote bool
}

func (f *mcpListenFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.addr, "http", "", "serve HTTP on `ADDR`, such as 127.0.0.1:3000, instead of stdio")
	cmd.Flags().BoolVar(&f.remote, "allow-unauthenticated-remote", false, "let --http listen beyond this machine; anyone who can reach it can call the tools")
}

// open binds the address, so that a bad one is refused before anything starts. The function that it
// returns serves tools, under a server name, until the input or ctx ends.
func (f *mcpListenFlags) open(a *app) (func(ctx context.Context, name string, tools []tool.Tool) error, error) {
	if f.addr == "" {
		if f.remote {
			return nil, usage(errors.New("--allow-unauthenticated-remote needs --http"))
		}
		return func(ctx context.Context, name string, tools []tool.Tool) error {
			return mcp.ServeStdio(ctx, tools, &mcp.ServeOptions{Name: name, Version: Version(), In: a.stdin, Out: a.stdout})
		}, nil
	}
	listener, err := mcp.Listen(f.addr, f.remote)
	if err != nil {
		return nil, usage(err)
	}
	return func(ctx context.Context, name string, tools []tool.Tool) error {
		fmt.Fprintf(a.stderr, "Serving at http://%s/mcp\n", listener.Addr())
		return mcp.ServeHTTP(ctx, listener, tools, &mcp.ServeOptions{Name: name, Version: Version()})
	}, nil
}
