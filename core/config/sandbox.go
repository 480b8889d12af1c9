package config

// Sandbox decides how commands are confined.
type Sandbox struct {
	Enabled bool `toml:"enabled"`
	// KeepEnv holds patterns for the variables that a confined command gets although they seem to hold a secret.
	KeepEnv []string `toml:"keep_env" merge:"add"`
}
