package config

// SessionPresenter is how the terminal interface shows sessions.
type SessionPresenter struct {
	DefaultLayout string `toml:"default_layout" enum:"list,grid"`
	GridMax       int    `toml:"grid_max" min:"1"`
	Peek          Peek   `toml:"peek"`
	// Appearance says whether the terminal is dark or light, for themes with both looks.
	Appearance string `toml:"appearance" enum:"auto,dark,light"`
	Mouse      bool   `toml:"mouse"`
	// Notify is how the user is called back to a session that has finished or has a question.
	Notify             string `toml:"notify" enum:"both,bell,desktop,off"`
	NotifyAfterSeconds int    `toml:"notify_after_seconds" min:"0"`
}

// Peek is the preview of the selected session in mission control.
type Peek struct {
	Enabled bool `toml:"enabled"`
	DwellMS int  `toml:"dwell_ms" min:"0"`
}
