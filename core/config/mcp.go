package config

import "time"

// MCP is how kcode treats MCP servers. The servers themselves are listed in mcp.json.
type MCP struct {
	// TrustReadOnly names, or matches by glob, the servers whose read-only hints are believed.
	TrustReadOnly []string `toml:"trust_read_only" merge:"add"`
	// InheritEnv names, or matches by glob, more variables for local servers to inherit.
	InheritEnv []string `toml:"inherit_env" merge:"add"`
	// ConnectTimeout bounds a server's handshake, and then the listing of its tools.
	ConnectTimeout time.Duration `toml:"connect_timeout"`
	// CallTimeout is how long a call may go with no result and no progress. Zero is no bound.
	CallTimeout time.Duration `toml:"call_timeout"`
	Reconnect   Reconnect     `toml:"reconnect"`
}

// Reconnect is the backoff for a server that failed or dropped.
type Reconnect struct {
	InitialDelay time.Duration `toml:"initial_delay"`
	MaxDelay     time.Duration `toml:"max_delay"`
}
