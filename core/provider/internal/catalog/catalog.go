// Package catalog knows the limits, prices and reasoning controls of well-known models, under the
// spellings that clouds, routers and gateways give their names. scripts/catalog.py writes its table.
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
	// ID is the maker's name for the model, and Key is that name as [Lookup] compares it.
	ID, Key string
	// Listed is false for a model that is recognised but not suggested, such as a retired one.
	Listed            bool
	Window, MaxOutput int
	Prices            Prices
	LongPrompt        Tier
	Thinking          Thinking
	// Efforts lists the levels that the model takes, between spaces.
	Efforts string
}

// Prices are US dollars for a million tokens.
type Prices struct{ Input, Output, CacheRead, CacheWrite float64 }

// Tier holds the prices for a prompt of more than Above tokens.
type Tier struct {
	Above  int
	Prices Prices
}

// IDs returns the models that are worth suggesting, each maker's newest first.
func IDs() []string {
	var ids []string
	for i := range models {
		if models[i].Listed {
			ids = append(ids, models[i].ID)
		}
	}
	return ids
}

// Expand returns the newest model of a line that is named alone, such as "sonnet", and any other name as it is.
func Expand(name string) string {
	prefix := "claude-" + strings.ToLower(name) + "-"
	for i := range models {
		if models[i].Listed && strings.HasPrefix(models[i].Key, prefix) {
			return models[i].ID
		}
	}
	return name
}

// IsClaude reports whether the model is one of Anthropic's, which cache a prompt only where it is marked.
func (m Model) IsClaude() bool { return strings.HasPrefix(m.Key, "claude-") }

// TakesFreeFormTools reports whether the model can write a tool's input as bare text, as GPT can from version 5 on.
func (m Model) TakesFreeFormTools() bool {
	return strings.HasPrefix(m.Key, "gpt-") && m.Thinking == ByEffort
}

// WritesPatches reports whether the named model was trained to edit files with apply_patch.
func WritesPatches(id string) bool {
	name := canonical(id)
	for _, line := range [...]string{"-gpt-4-1-", "-gpt-5-", "-gpt-6-", "-gpt-7-", "-gpt-oss-", "-codex-"} {
		if strings.Contains(name, line) {
			return true
		}
	}
	return false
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
