package config

// CodeMode is whether the agent calls its tools from scripts.
type CodeMode struct {
	Enabled bool `toml:"enabled"`
	// Limits holds the limits of a run that differ from their defaults, by name.
	Limits map[string]int `toml:"limits"`
}
