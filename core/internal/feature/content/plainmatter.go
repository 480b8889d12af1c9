package content

import (
	"slices"
	"strings"
	"unicode"
)

// plainFields reads front matter in which each line is a key with a line of text, true or false. Most is like
// that, and the YAML parser would take longer over it than all else that is done for the file. It reports
// false for any other, and otherwise gives what [yamlFields] would.
func plainFields(lines []string) (fields map[string]any, ok bool) {
	fields = make(map[string]any, len(lines))
	for _, line := range lines {
		if line == "" {
			continue
		}
		key, text, _ := strings.Cut(line, ": ")
		if !isPlainKey(key) {
			return nil, false
		}
		key = fold(key)
		value, ok := plainValue(key, strings.Trim(text, " "))
		if !ok || fields[key] != nil {
			return nil, false
		}
		fields[key] = value
	}
	return fields, true
}

func isPlainKey(key string) bool {
	const longest = 64
	return startsWithLetter(key) && len(key) <= longest && !isKeyword(key) &&
		strings.Trim(key, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_") == ""
}

func plainValue(key, text string) (value any, ok bool) {
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return nil, false
	}
	if quote := text[:1]; quote == `"` || quote == "'" {
		inner, closed := strings.CutSuffix(text[1:], quote)
		return inner, closed && !strings.ContainsAny(inner, quote+`\`)
	}
	switch {
	case key == "argumenthint": // see quoted
		return text, !strings.ContainsAny(text[:1], "|>")
	case text == "true" || text == "false":
		return text == "true", true
	}
	isSyntax := strings.Contains(text, ": ") || strings.HasSuffix(text, ":") || strings.Contains(text, " #")
	return text, startsWithLetter(text) && !isKeyword(text) && !isSyntax
}

func startsWithLetter(text string) bool {
	return text != "" && ('a' <= text[0] && text[0] <= 'z' || 'A' <= text[0] && text[0] <= 'Z')
}

// isKeyword reports whether YAML may take a word for something other than text.
func isKeyword(word string) bool {
	return slices.ContainsFunc([]string{"true", "false", "null"}, func(keyword string) bool { return strings.EqualFold(word, keyword) })
}
