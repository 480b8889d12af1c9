package config

import "time"

// PluginLimits bounds what one plugin may use.
type PluginLimits struct {
	MemoryMB int           `toml:"memory_mb" min:"16"`
	ToolTime time.Duration `toml:"tool_time"`
	HookTime time.Duration `toml:"hook_time"`
}

// Updater decides which versions `kcode plugins update` moves to.
type Updater struct {
	DefaultChannel string `toml:"default_channel"`
}
