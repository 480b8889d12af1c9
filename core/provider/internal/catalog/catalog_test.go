package catalog

import (
	"strings"
	"testing"
)

func TestEveryModelIsFoundUnderEverySpelling(t *testing.T) {
	for _, m := range models {
		for _, name := range []string{
			m.ID, strings.ToUpper(m.ID), m.Key, m.ID + "-20260101", m.ID + "@20260101", m.ID + "-2026-01-01", m.ID + "[1m]",
			"maker/" + m.ID + ":nitro", "eu.maker." + m.ID + "-20260101-v1:0", "databricks-" + m.Key, "maker--" + m.ID, m.ID + "-prod",
			"arn:aws:bedrock:us-east-1:123456789012:inference-profile/global.maker." + m.ID,
			"projects/p/locations/global/publishers/maker/models/" + m.ID,
		} {
			if got := Lookup(name); got != m {
				t.Errorf("%s: got %+v, want %s", name, got, m.ID)
			}
		}
		if m.Window == 0 || m.MaxOutput == 0 || m.Prices.Input == 0 || m.LongPrompt.Above > 0 && m.LongPrompt.Prices.Input <= m.Prices.Input {
			t.Errorf("figures are missing or out of order: %+v", m)
		}
	}
}

func TestALookalikeGetsNoPrice(t *testing.T) {
	for name, want := range map[string]struct {
		key    string
		priced bool
	}{
		"claude-4.5-haiku":          {"claude-haiku-4-5", true},
		"claude-opus-5-9":           {"claude-", false},
		"claude-3-5-haiku-20241022": {"claude-3", false},
		"openai/gpt-6.1-sol-fast":   {"gpt-6-1-sol", false},
		"z-ai/glm-5.3:free":         {"glm-5-3", false},
		"gpt-5.9":                   {"gpt-5", false},
		"gpt-oss:20b":               {"", false},
		"notgpt-4o":                 {"", false},
		"":                          {"", false},
	} {
		if got := Lookup(name); got.Key != want.key || (got.Prices.Input > 0) != want.priced {
			t.Errorf("%q: got %+v, want %+v", name, got, want)
		}
	}
}

func FuzzLookup(f *testing.F) {
	f.Add("us.anthropic.claude-4-5-haiku-20251001-v1:0")
	f.Fuzz(func(t *testing.T, id string) {
		if plain, routed := Lookup(id), Lookup("router/"+strings.ToLower(id)); plain != routed {
			t.Errorf("%q is %s, and behind a router %s", id, plain.Key, routed.Key)
		}
	})
}
