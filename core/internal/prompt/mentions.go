package prompt

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Mentions returns the paths written as @path or @"a path" in Markdown, outside code, once each.
func Mentions(text string) []string {
	var paths []string
	for _, prose := range outsideCode(text) {
		for offset := 0; ; {
			at := strings.IndexByte(prose[offset:], '@')
			if at < 0 {
				break
			}
			offset += at + 1
			if before, size := utf8.DecodeLastRuneInString(prose[:offset-1]); size > 0 && !mayPrecede(before) {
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

// wideStops is the punctuation of scripts that put no space after it.
const wideStops = "。、，；：！？「」『』"

// mayPrecede reports whether an @ after a character begins a mention, and is not inside a word or an address.
func mayPrecede(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("(,（"+wideStops, r) || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// outsideCode returns the parts of a text between its code spans and blocks.
func outsideCode(text string) (parts []string) {
	start := 0
	for at := 0; ; {
		i := strings.IndexByte(text[at:], '`')
		if i < 0 {
			return append(parts, text[start:])
		}
		length, isCode := codeAt(text[at+i:])
		if isCode {
			parts, start = append(parts, text[start:at+i]), at+i+length
		}
		at += i + length
	}
}

// codeAt returns the length of the code that text starts with. One or two backticks are text, and that is
// their length, unless as many follow on their line. More start a block, which may run to the end.
func codeAt(text string) (length int, isCode bool) {
	backticks := func(text string) int { return len(text) - len(strings.TrimLeft(text, "`")) }
	opening, stops := backticks(text), "`\n"
	isBlock := opening >= 3
	if isBlock {
		stops = "`"
	}
	for at := opening; ; {
		i := strings.IndexAny(text[at:], stops)
		switch {
		case i < 0 && isBlock:
			return len(text), true
		case i < 0 || text[at+i] == '\n':
			return opening, false
		}
		closing := backticks(text[at+i:])
		at += i + closing
		if closing == opening || isBlock && closing > opening {
			return at, true
		}
	}
}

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
	for i, r := range rest {
		if unicode.IsSpace(r) || strings.ContainsRune(wideStops, r) || strings.HasPrefix(rest[i:], ",@") {
			rest = rest[:i]
			break
		}
	}
	return strings.TrimSuffix(strings.TrimRight(rest, ".,;:!?)）"), "'s"), len(rest)
}
