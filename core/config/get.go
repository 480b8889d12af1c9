package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"kcode.invalid/kcode.git/core/support/suggest"
)

// Get returns the value of a dotted key: a string bare, and anything else as TOML.
// It is for kcode's own modules, and may change in any release.
func (c *Config) Get(key string) (string, error) {
	text, err := toml.Marshal(c)
	if err != nil {
		return "", err
	}
	var value any
	if err := toml.Unmarshal(text, &value); err != nil {
		return "", err
	}
	for rest := key; rest != ""; {
		table, _ := value.(map[string]any)
		names := slices.Sorted(maps.Keys(table))
		// A name may hold dots itself, as a model's does; the longest one that fits wins.
		found := ""
		for _, name := range names {
			if strings.HasPrefix(strings.ToLower(rest)+".", strings.ToLower(name)+".") {
				found = name
			}
		}
		if found == "" {
			first, _, _ := strings.Cut(rest, ".")
			return "", fmt.Errorf("%q is not set or is an unknown key%s; `kcode config defaults` lists the keys", key, suggest.Hint(first, names))
		}
		value, rest = table[found], rest[min(len(rest), len(found)+1):]
	}
	return format(key, value)
}

func format(key string, value any) (string, error) {
	switch value := value.(type) {
	case string:
		return value, nil
	case []map[string]any:
		return format(key, map[string]any{key: value})
	}
	var out strings.Builder
	encoder := toml.NewEncoder(&out)
	encoder.Indent = ""
	err := encoder.Encode(value)
	return strings.TrimSpace(out.String()), err
}
