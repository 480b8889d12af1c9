package config

// SessionPresenter is how the terminal interface shows sessions.
type SessionPresenter struct {
	DefaultLayout string `toml:"default_layout" enum:"list,grid"`
	GridMax       int    `toml:"grid_max" min:"1"`
	Peek          Peek   `toml:"peek"`
}

// Peek is the preview of the selected session in mission control.
type Peek struct {
	Enabled bool `toml:"enabled"`
	DwellMS int  `toml:"dwell_ms" min:"0"`
}
