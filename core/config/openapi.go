package config

// OpenAPI is an HTTP API whose operations are tools. Each text may hold ${VARIABLE}.
type OpenAPI struct {
	// Spec is the file or the URL of its description.
	Spec string `toml:"spec" json:"spec"`
	// BaseURL replaces the servers that the description names.
	BaseURL string `toml:"base_url" json:"base_url,omitempty"`
	// Headers and Query go with every request to the API, and nowhere else.
	Headers map[string]string `toml:"headers" json:"headers,omitempty"`
	Query   map[string]string `toml:"query" json:"query,omitempty"`
	// Include and Exclude choose operations by ID, "tag:NAME" or "METHOD /path". "*" matches any text.
	Include []string `toml:"include" json:"include,omitempty"`
	Exclude []string `toml:"exclude" json:"exclude,omitempty"`

	Disabled bool `toml:"disabled" json:"disabled,omitempty"`
}

// ToolSearch decides when tools and skills are left out of each request, to be found by searching.
type ToolSearch struct {
	// ToolTokens bounds the definitions of the tools that are not built in, and SkillTokens the list of skills.
	ToolTokens  int `toml:"tool_tokens" min:"0"`
	SkillTokens int `toml:"skill_tokens" min:"0"`
	// AlwaysOffer names, or matches by glob, tools that stay in each request whatever the budget.
	AlwaysOffer []string `toml:"always_offer" merge:"add"`
}
