package config

// Hook starts work when something happens.
type Hook struct {
	Name        string `toml:"name,omitempty"`
	On          string `toml:"on"`
	Filter      string `toml:"filter,omitempty"`
	Schedule    string `toml:"schedule,omitempty"`
	Prompt      string `toml:"prompt,omitempty"`
	Run         string `toml:"run,omitempty"`
	Webhook     string `toml:"webhook,omitempty"`
	Session     string `toml:"session,omitempty"`
	Concurrency string `toml:"concurrency,omitempty" enum:"drop,queue,replace,parallel"`
	// Enabled is nil when the hook does not say, which means true.
	Enabled *bool `toml:"enabled"`
	// Allow holds permission rules for the hook's turns alone.
	Allow []string `toml:"allow"`
	// MaxPerHour and MaxRounds have a default when they are zero. MaxCost, in US dollars, has none.
	MaxPerHour int     `toml:"max_per_hour,omitzero" min:"1"`
	MaxRounds  int     `toml:"max_rounds,omitzero" min:"1"`
	MaxCost    float64 `toml:"max_cost,omitzero" min:"0"`
	// File is where the hook is written. It is set by [Load].
	File string `toml:"-"`
	// Where returns FILE:LINE of one of the hook's keys, for messages. It is set by [Load].
	Where func(key string) string `toml:"-"`
}

// Memory is the notes that the agent keeps about a project.
type Memory struct {
	AutoRecall bool `toml:"auto_recall"`
}

// Subagent is the agent's helpers.
type Subagent struct {
	AdvisorEnabled bool   `toml:"advisor_enabled"`
	AdvisorModel   string `toml:"advisor_model"`
}

// SessionDaemon is how a long-lived host behaves.
type SessionDaemon struct {
	KeepAwake bool `toml:"keep_awake"`
}
