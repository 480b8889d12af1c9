// Package catalog knows the limits, prices and reasoning controls of well-known models.
package catalog

import (
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/model"
)

// Thinking is how a model's reasoning is switched on and off.
type Thinking int

// The ways to control reasoning. Those from Budget on are Anthropic's.
const (
	Unknown      Thinking = iota
	Never                 // it does not reason
	ByEffort              // the effort alone
	Budget                // a number of tokens
	OptIn                 // adaptive, and off unless asked for
	OptOut                // adaptive, and can be disabled
	BetweenTools          // adaptive, and can be kept to the gaps between calls
	Always                // adaptive, and cannot be disabled
)

// Model is one row of the catalog. Zero means unknown.
type Model struct {
	ID                string
	Window, MaxOutput int
	// The prices are US dollars for a million tokens.
	Input, Output, CacheRead, CacheWrite float64
	Thinking                             Thinking
	// Efforts lists the levels that the model takes, between spaces.
	Efforts string
}

const (
	toHigh  = "low medium high"
	toXHigh = "low medium high xhigh"
	toMax   = "low medium high xhigh max"
)

// The figures follow charm.land/catwalk v0.52.86.
var models = [...]Model{
	{"claude-sonnet-5-5", 1_000_000, 128_000, 2, 10, 0.1, 2.5, BetweenTools, toMax},
	{"claude-opus-5-5", 1_000_000, 128_000, 4, 20, 0.2, 5, Always, toMax},
	{"claude-fable-5-1", 1_000_000, 128_000, 10, 50, 0.25, 12.5, Always, toMax},
	{"claude-sonnet-5", 1_000_000, 128_000, 2, 10, 0.2, 2.5, OptOut, toMax},
	{"claude-opus-5", 1_000_000, 128_000, 5, 25, 0.5, 6.25, OptOut, toMax},
	{"claude-fable-5", 1_000_000, 128_000, 10, 50, 1, 12.5, Always, toMax},
	{"claude-opus-4-8", 1_000_000, 128_000, 5, 25, 0.5, 6.25, OptOut, toMax},
	{"claude-opus-4-7", 1_000_000, 128_000, 5, 25, 0.5, 6.25, OptOut, toMax},
	{"claude-opus-4-6", 200_000, 128_000, 5, 25, 0.5, 6.25, OptIn, "low medium high max"},
	{"claude-sonnet-4-6", 200_000, 128_000, 3, 15, 0.3, 3.75, OptIn, "low medium high max"},
	{"claude-opus-4-5", 200_000, 64_000, 5, 25, 0.5, 6.25, Budget, toHigh},
	{"claude-sonnet-4-5", 200_000, 64_000, 3, 15, 0.3, 3.75, Budget, ""},
	{"claude-haiku-4-5", 200_000, 64_000, 1, 5, 0.1, 1.25, Budget, ""},

	{"gpt-6.1-sol", 1_050_000, 128_000, 2, 10, 0.1, 2.5, ByEffort, toMax},
	{"gpt-6.1-terra", 1_050_000, 128_000, 1, 5, 0.05, 1.25, ByEffort, toMax},
	{"gpt-6-astra", 1_050_000, 128_000, 10, 50, 1, 12.5, ByEffort, toMax},
	{"gpt-6-sol", 1_050_000, 128_000, 2, 10, 0.2, 2.5, ByEffort, "none " + toMax},
	{"gpt-6-luna", 1_050_000, 128_000, 0.1, 0.5, 0.01, 0.125, ByEffort, "none " + toMax},
	{"gpt-5.6-sol", 1_050_000, 128_000, 4, 20, 0.4, 5, ByEffort, "none " + toMax},
	{"gpt-5.5", 1_050_000, 128_000, 5, 30, 0.5, 0, ByEffort, toXHigh},
	{"gpt-5.4", 1_050_000, 128_000, 2.5, 15, 0.25, 0, ByEffort, toXHigh},
	{"gpt-5.4-mini", 400_000, 128_000, 0.75, 4.5, 0.075, 0, ByEffort, toXHigh},
	{"gpt-4.1", 1_047_576, 16_384, 2, 8, 0.5, 0, Never, ""},
	{"gpt-4o", 128_000, 8_192, 2.5, 10, 1.25, 0, Never, ""},

	{"deepseek-v4-pro", 1_000_000, 384_000, 0.435, 0.87, 0.003625, 0, ByEffort, "low high max"},
	{"deepseek-v4-flash", 1_000_000, 384_000, 0.14, 0.28, 0.0028, 0, ByEffort, "low high max"},

	{"gemini-4-argon", 1_048_576, 65_536, 2, 10, 0.1, 0, ByEffort, toHigh},
	{"gemini-3.8-flash", 1_048_576, 65_536, 0.75, 3.75, 0.075, 0, ByEffort, toHigh},
}

// families hold what is safe to assume of a model whose name starts with the ID. The first match counts.
var families = [...]Model{
	{ID: "claude-3", Window: 200_000, MaxOutput: 4_096, Thinking: Never},
	{ID: "claude-opus-4", Window: 200_000, MaxOutput: 32_000, Thinking: Budget},
	{ID: "claude-sonnet-4", Window: 200_000, MaxOutput: 32_000, Thinking: Budget},
	{ID: "claude-", Window: 200_000, MaxOutput: 64_000, Thinking: Always, Efforts: toMax},
	{ID: "gpt-4", Thinking: Never},
	{ID: "gpt-5", Window: 400_000, MaxOutput: 128_000, Thinking: ByEffort, Efforts: toHigh},
	{ID: "gpt-6", Window: 400_000, MaxOutput: 128_000, Thinking: ByEffort, Efforts: toMax},
	{ID: "gemini-", Window: 1_048_576, MaxOutput: 50_000, Thinking: ByEffort, Efforts: toHigh},
}

// IDs returns the models of the catalog, the most useful of each maker first.
func IDs() []string {
	ids := make([]string, len(models))
	for i, m := range models {
		ids[i] = m.ID
	}
	return ids
}

// Expand returns the newest model of a line that is named alone, such as "sonnet", and any other name as it is.
func Expand(name string) string {
	for _, m := range models {
		if line := strings.Split(m.ID, "-"); line[0] == "claude" && strings.EqualFold(line[1], name) {
			return m.ID
		}
	}
	return name
}

// Lookup returns what is known of id. It sees through a release date and a router's spelling, as in
// "anthropic/claude-haiku-4.5".
func Lookup(id string) Model {
	id = strings.ToLower(id[strings.LastIndexByte(id, '/')+1:])
	if strings.HasPrefix(id, "claude-") {
		id = strings.ReplaceAll(id, ".", "-")
	}
	for _, m := range models {
		if rest, ok := strings.CutPrefix(id, m.ID); ok && (rest == "" || rest == "-latest" || strings.HasPrefix(rest, "-20")) {
			return m
		}
	}
	for _, m := range families {
		if strings.HasPrefix(id, m.ID) {
			return m
		}
	}
	return Model{}
}

// Effort returns the model's level nearest to want, the higher of two that are as near, or "" when
// want is empty or the model has no levels.
func (m Model) Effort(want string) string {
	have, all := strings.Fields(m.Efforts), model.Efforts()
	if m.Thinking == Unknown {
		have = []string{"none", "low", "medium", "high"}
	}
	at := slices.Index(all, want)
	for distance := 0; at >= 0 && distance < len(all); distance++ {
		for _, i := range []int{at + distance, at - distance} {
			if i >= 0 && i < len(all) && slices.Contains(have, all[i]) {
				return all[i]
			}
		}
	}
	return ""
}
