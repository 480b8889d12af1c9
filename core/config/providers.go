package config

// Provider is a model service. One named like a preset changes only the fields that it sets.
type Provider struct {
	API           string            `toml:"api" enum:"anthropic,openai-responses,openai-chat"`
	BaseURL       string            `toml:"base_url"`
	APIKeyEnv     string            `toml:"api_key_env"`
	APIKeyCommand string            `toml:"api_key_command"`
	Headers       map[string]string `toml:"headers"`
}

// Model adds to, or corrects, the built-in catalog. Its key is PROVIDER/MODEL or a bare name.
type Model struct {
	// SameAs names the catalog's model that this one is, as for a deployment or an alias.
	SameAs          string   `toml:"same_as"`
	EditTool        string   `toml:"edit_tool" enum:",fs_edit,apply_patch"`
	ContextWindow   int      `toml:"context_window" min:"0"`
	MaxOutputTokens int      `toml:"max_output_tokens" min:"0"`
	InputPrice      *float64 `toml:"input_price" min:"0"`
	OutputPrice     *float64 `toml:"output_price" min:"0"`
	CacheReadPrice  *float64 `toml:"cache_read_price" min:"0"`
	CacheWritePrice *float64 `toml:"cache_write_price" min:"0"`
}
