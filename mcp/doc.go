// Package mcp turns MCP servers into tools, and any tools into an MCP server.
//
// [Connect] keeps a set of servers connected and publishes their tools as a [Catalog]; it needs no
// agent. The servers come from [ReadConfig], from [LoadAgentPlugin] or from Go. [Attach] does all of
// that for a host. In the other direction, [ServeStdio], [ServeHTTP] and [Register] offer tools to
// any MCP client.
//
// Those names, and the types that they take and return, are stable. The rest log in, edit the files and find
// a project's servers, and their comments say that they may change.
//
// # Inside
//
// A [Pool] holds one client for each server (client.go). A client's goroutine dials a link
// (internal/link, over the SDK), lists what the server offers (list.go), publishes that as a new
// catalog, and dials again with backoff once the link is lost. A tool's Run looks its client up by name
// and makes one request on the current link (request.go), so a tool outlives a reconnection. What the
// server asks in return is answered in callback.go.
//
// Locks are taken in the order Pool.publishing, Pool.mu, client.mu. [Options.OnChange] runs under the
// first alone. requests.mu is independent, and none is held while a server is waited for.
package mcp
