// Package mcp turns MCP servers into tools, and any tools into an MCP server.
//
// [Connect] keeps a set of servers connected and publishes their tools as a [Catalog]; it needs no
// agent. The servers come from [ReadConfig], from [LoadAgentPlugin] or from Go. [Attach] does all of
// that for a host. In the other direction, [ServeStdio], [ServeHTTP] and [Register] offer tools to
// any MCP client.
package mcp

import "runtime/debug"

// version is that of the running program, as servers and clients are told it.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
