package config

import "time"

// MCP is how kcode treats MCP servers. The servers themselves are listed in mcp.json.
type MCP struct {
	TrustReadOnly []string  `toml:"trust_read_only" merge:"add"`
	Reconnect     Reconnect `toml:"reconnect"`
}

// Reconnect is the backoff for a server that failed or dropped.
type Reconnect struct {
	InitialDelay time.Duration `toml:"initial_delay"`
	MaxDelay     time.Duration `toml:"max_delay"`
}
