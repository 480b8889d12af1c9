package mcp

import (
	"fmt"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/mcp/internal/jsonfile"
)

// readEnvFile reads NAME=VALUE lines. A value in quotes may have several, as a private key does.
func readEnvFile(path string) (map[string]string, error) {
	data, err := jsonfile.ReadText(path)
	if err != nil {
		return nil, err
	}
	env := map[string]string{}
	for rest := strings.ReplaceAll(string(data), "\r\n", "\n"); rest != ""; {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		name, value, ok := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		if !ok || strings.HasPrefix(name, "#") {
			continue
		}
		name = strings.TrimSpace(name)
		if env[name], rest, ok = cutEnvValue(strings.TrimSpace(value), rest); !ok {
			return nil, fmt.Errorf("%s: the quote that opens the value of %.40q is not closed; add the missing one", path, name)
		}
	}
	return env, nil
}

// cutEnvValue reads the value that starts with first, and returns the lines of later that it leaves.
func cutEnvValue(first, later string) (value, rest string, ok bool) {
	if first == "" || first[0] != '"' && first[0] != '\'' {
		value, _, _ = strings.Cut(first, " #")
		return strings.TrimSpace(value), later, true
	}
	quote := first[:1]
	if quoted, err := strconv.QuotedPrefix(first); err == nil && quote == `"` {
		value, _ = strconv.Unquote(quoted)
		return value, later, true
	}
	value, _, closed := strings.Cut(first[1:], quote)
	if closed {
		return value, later, true
	}
	more, later, closed := strings.Cut(later, quote)
	// A quote with text after it opens another variable's value.
	after, rest, _ := strings.Cut(later, "\n")
	after = strings.TrimSpace(after)
	return value + "\n" + more, rest, closed && (after == "" || after[0] == '#')
}
