// Package config reads kcode's settings from their six layers.
package config

import "time"

// Config is every setting. `kcode config defaults` prints each key with its meaning.
//
// In a field's tag, "enum" lists the values that a string may take, "min" is the least that a number
// may be, and "merge" marks a list that layers add to.
type Config struct {
	DefaultModel       string `toml:"default_model"`
	FallbackModel      string `toml:"fallback_model"`
	DefaultEffort      string `toml:"default_effort" enum:",none,minimal,low,medium,high,xhigh,max"`
	DefaultOutputStyle string `toml:"default_output_style"`
	Theme              string `toml:"theme"`

	Providers   map[string]Provider `toml:"providers"`
	Models      map[string]Model    `toml:"models"`
	Requests    Requests            `toml:"requests"`
	Permissions Permissions         `toml:"permissions"`
	Sandbox     Sandbox             `toml:"sandbox"`
	Compaction  Compaction          `toml:"compaction"`

	// Plugins holds each plugin's settings by its name, and under "capabilities" the grants of
	// single-file plugins.
	Plugins      map[string]map[string]any `toml:"plugins"`
	PluginLimits PluginLimits              `toml:"plugin_limits"`
	Updater      Updater                   `toml:"updater"`

	// Keymap maps an action to a chord, a list of chords, or false.
	Keymap           map[string]any   `toml:"keymap"`
	SessionPresenter SessionPresenter `toml:"session_presenter"`

	MCP      MCP      `toml:"mcp"`
	CodeMode CodeMode `toml:"codemode"`

	OpenAPI    map[string]OpenAPI `toml:"openapi"`
	ToolSearch ToolSearch         `toml:"tool_search"`

	LSP map[string]LanguageServer `toml:"lsp"`

	Hooks              []Hook        `toml:"hooks" merge:"add"`
	Memory             Memory        `toml:"memory"`
	MemoryConsolidator Switch        `toml:"memory_consolidator"`
	JudgeOrchestration Switch        `toml:"judge_orchestration"`
	Subagent           Subagent      `toml:"subagent"`
	SessionDaemon      SessionDaemon `toml:"session_daemon"`
}

// Switch is a feature that is on or off.
type Switch struct {
	Enabled bool `toml:"enabled"`
}

// Permissions decides which tool calls run without a question.
type Permissions struct {
	Mode  string   `toml:"mode" enum:"plan,default,accept-edits,bypass"`
	Allow []string `toml:"allow" merge:"add"`
	Ask   []string `toml:"ask" merge:"add"`
	Deny  []string `toml:"deny" merge:"add"`
	// AddDirs are further folders that count as a part of the project.
	AddDirs []string `toml:"add_dirs" merge:"add"`
}

// Compaction decides when a long conversation is summarised.
type Compaction struct {
	AutoCompactTokens  int `toml:"auto_compact_tokens" min:"0"`
	ClearResultsTokens int `toml:"clear_results_tokens" min:"0"`
}

// Requests bounds the waiting for a model service.
type Requests struct {
	IdleTimeout time.Duration `toml:"idle_timeout"`
	MaxRetries  int           `toml:"max_retries" min:"0"`
}
