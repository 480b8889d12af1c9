package prompt

import (
	"slices"
	"strings"
	"unicode"
)

// Mentions returns the paths written as @path or @"a path" in Markdown, outside code, once each.
func Mentions(text string) []string {
	var paths []string
	for i, prose := range strings.Split(text, "`") {
		if i%2 == 1 {
			continue
		}
		for offset := 0; ; {
			at := strings.IndexByte(prose[offset:], '@')
			if at < 0 {
				break
			}
			offset += at + 1
			if offset > 1 && !strings.ContainsRune(" \t\r\n(", rune(prose[offset-2])) {
				continue
			}
			path, length := mention(prose[offset:])
			offset += length
			if path != "" && !slices.Contains(paths, path) && len(paths) < maxMentions {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

const maxMentions = 200

// mention returns the path at the start of rest, and the bytes that it takes up.
func mention(rest string) (path string, length int) {
	if quoted, ok := strings.CutPrefix(rest, `"`); ok {
		if path, after, closed := strings.Cut(quoted, `"`); closed {
			lines, length := bareMention(after)
			if before, first, _ := CutLines(path + lines); before == path && first > 0 {
				return path + lines, len(path) + 2 + length
			}
			return path, len(path) + 2
		}
	}
	return bareMention(rest)
}

// bareMention is [mention] for a path without quotes.
func bareMention(rest string) (path string, length int) {
	if length = strings.IndexFunc(rest, unicode.IsSpace); length < 0 {
		length = len(rest)
	}
	return strings.TrimRight(rest[:length], ".,;:!?)"), length
}
