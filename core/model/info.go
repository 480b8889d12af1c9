package model

// Info is what is known about a model. Zero means unknown, except for MaxOutput, which is always set.
type Info struct {
	// Name is PROVIDER/MODEL.
	Name      string `json:"name"`
	Window    int    `json:"context_window,omitempty"`
	MaxOutput int    `json:"max_output_tokens"`
	Prices
	// Priced says that the prices are known. With prices of zero, the model is then free.
	Priced bool `json:"priced,omitempty"`
	// LongPrompt holds the prices of a long request, for a model that has such a tier.
	LongPrompt Tier `json:"long_prompt,omitzero"`
	// EditTool is [ApplyPatch] for a model that was trained to edit files with that tool, and otherwise empty.
	EditTool string `json:"edit_tool,omitempty"`
}

// ApplyPatch is the edit tool of the GPT family.
const ApplyPatch = "apply_patch"

// Prices are US dollars for a million tokens.
type Prices struct {
	InputPrice      float64 `json:"input_price,omitempty"`
	OutputPrice     float64 `json:"output_price,omitempty"`
	CacheReadPrice  float64 `json:"cache_read_price,omitempty"`
	CacheWritePrice float64 `json:"cache_write_price,omitempty"`
}

// Tier holds the prices of every token of a request, and of its reply, once the prompt has more than Above tokens.
type Tier struct {
	Above int `json:"above_tokens"`
	Prices
}

// Cost returns what one request costs, in US dollars.
func (i Info) Cost(u Usage) float64 {
	p := i.Prices
	if i.LongPrompt.Above > 0 && u.Prompt() > i.LongPrompt.Above {
		p = i.LongPrompt.Prices
	}
	uncached := float64(u.Input)*p.InputPrice + float64(u.Output)*p.OutputPrice
	cached := float64(u.CacheRead)*p.CacheReadPrice + float64(u.CacheWrite)*p.CacheWritePrice
	return (uncached + cached) / 1e6
}
