package catalog

import (
	"slices"
	"strings"
)

const (
	toHigh = "low medium high"
	toMax  = "low medium high xhigh max"
)

// families hold what is safe to assume of a model that the table lacks. The first match counts.
var families = [...]Model{
	{Key: "claude-3", Window: 200_000, MaxOutput: 4_096, Thinking: Never},
	{Key: "claude-opus-4", Window: 200_000, MaxOutput: 32_000, Thinking: Budget},
	{Key: "claude-sonnet-4", Window: 200_000, MaxOutput: 32_000, Thinking: Budget},
	{Key: "claude-", Window: 200_000, MaxOutput: 64_000, Thinking: Always, Efforts: toMax},
	{Key: "gpt-4", Thinking: Never},
	{Key: "gpt-5", Window: 400_000, MaxOutput: 128_000, Thinking: ByEffort, Efforts: toHigh},
	{Key: "gpt-6", Window: 400_000, MaxOutput: 128_000, Thinking: ByEffort, Efforts: toMax},
	{Key: "gemini-", Window: 1_048_576, MaxOutput: 32_768, Thinking: ByEffort, Efforts: toHigh},
	{Key: "deepseek-v4", Window: 1_000_000, MaxOutput: 384_000, Thinking: ByEffort, Efforts: "low high max"},
}

// Lookup returns what is known of a model. Whatever stands before the maker's name for it is passed
// over, and so is what follows if that only names a release or a deployment:
//
//	us.anthropic.claude-haiku-4-5-20251001-v1:0
//	claude-haiku-4-5@20251001
//	openrouter/anthropic/claude-haiku-4.5:nitro
//	databricks-claude-4-5-haiku
//
// A name that goes on with other words, such as "-fast", is a variant. It gets the model's limits but
// no price, since variants are often priced apart.
func Lookup(id string) Model {
	name := canonical(id)
	var found Model
	var rest []string
	for i := range models {
		m := &models[i]
		after, ok := cutWords(name, m.Key)
		if ok && len(m.Key) > len(found.Key) && !continuesVersion(after) {
			found, rest = *m, after
		}
	}
	if found.Key == "" {
		return family(name)
	}
	if slices.ContainsFunc(rest, namesVariant) {
		found.Prices, found.LongPrompt = Prices{}, Tier{}
	}
	return found
}

// canonical returns the words and numbers of id in lower case, each between hyphens.
func canonical(id string) string {
	words := strings.FieldsFunc(strings.ToLower(id), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	// From version 4 on the line comes first, but some gateways keep the older order: claude-4-5-sonnet.
	if at := slices.Index(words, "claude") + 1; at > 0 && at < len(words) && isVersion(words[at]) && words[at] != "3" {
		line := at
		for line < len(words) && isVersion(words[line]) {
			line++
		}
		if line < len(words) {
			name := words[line]
			copy(words[at+1:], words[at:line])
			words[at] = name
		}
	}
	return "-" + strings.Join(words, "-") + "-"
}

// cutWords returns the words that follow key in a canonical name, if key stands in it as whole words.
func cutWords(name, key string) (after []string, ok bool) {
	before, rest, ok := strings.Cut(name, key)
	if !ok || !strings.HasSuffix(before, "-") || !strings.HasPrefix(rest, "-") {
		return nil, false
	}
	return strings.FieldsFunc(rest, func(r rune) bool { return r == '-' }), true
}

func family(name string) Model {
	for _, m := range families {
		if strings.Contains(name, "-"+m.Key) {
			return m
		}
	}
	return Model{}
}

// continuesVersion tells claude-opus-5-7, which is another model, from a release of claude-opus-5.
func continuesVersion(after []string) bool { return len(after) > 0 && isVersion(after[0]) }

func isVersion(word string) bool { return len(word) <= 2 && isNumber(word) }

func isNumber(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

func namesVariant(word string) bool {
	switch word {
	case "latest", "default", "preview", "1m", "thinking", "beta", // releases and modes
		"nitro", "floor", "exacto", "online", // OpenRouter's ways to route
		"global", "us", "eu", "prod", "production", "staging", "dev", "deployment", "bedrock", "vertex", "azure": // deployments
		return false
	}
	return !isNumber(strings.TrimPrefix(word, "v"))
}
