package schema

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
)

const escapeSyntax = `\\(?:u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|u[[:xdigit:]]{4}|u\{[[:xdigit:]]+\}|c[A-Za-z]|[pP]\{\w+=|(?s:.))`

var (
	// escape matches each escape, so that an escaped backslash is never taken for the start of one.
	escape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(escapeSyntax) })
	// token matches an escape, a whole class, or one character.
	token = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(escapeSyntax + `|(?s)\[(?:\^\]\]|(?:\\.|[^\\\]])*\])|.`)
	})
	// beyondGo matches what other dialects have and Go's linear-time matcher lacks: lookaround, back
	// references, some properties, and counts that Go refuses as too large.
	beyondGo = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\(\?<?[=!]|\\[1-9kZ]|\{[0-9]*,?[0-9]{2,}\}|\\[pP]\{[^Z]`)
	})
)

// requirePattern makes n demand an ECMAScript pattern. Each lookahead at its start, as in common patterns
// for e-mail addresses and passwords, becomes a rule of its own. What Go cannot express is skipped,
// which is better than losing the whole tool.
func (t *translator) requirePattern(n *node, written string) {
	wording := fmt.Sprintf("pattern: it does not match the regular expression %q", written)
	ahead, rest := leadingLookaheads(goPattern(written))
	for _, group := range ahead {
		switch test := "^(?:" + group[len("(?="):]; {
		case inexpressible(test):
			t.skip(n, written)
		case group[2] == '=':
			t.require(n, &node{Pattern: test}, wording)
		default:
			t.require(n, &node{Not: &node{Type: "string", Pattern: test}}, wording)
		}
	}
	switch {
	case inexpressible(rest):
		t.skip(n, written)
	case rest == written:
		n.Pattern = written
	default:
		t.require(n, &node{Pattern: rest}, wording)
	}
}

// setPatternProperties respells the patterns. Without one of them, nobody can tell which properties are additional.
func (t *translator) setPatternProperties(n *node, members map[string]*node) {
	if len(members) > 0 {
		n.PatternProperties = map[string]*node{}
	}
	for written, member := range members {
		if pattern := goPattern(written); inexpressible(pattern) {
			t.skip(n, written)
			n.AdditionalProperties, n.UnevaluatedProperties = nil, nil
		} else {
			n.PatternProperties[pattern] = member
		}
	}
}

// skip notes that n lacks the rule of a pattern.
func (t *translator) skip(n *node, pattern string) {
	t.loose[n] = true
	t.skipped = append(t.skipped, pattern)
}

func inexpressible(pattern string) bool {
	if !beyondGo().MatchString(pattern) {
		return false
	}
	_, err := regexp.Compile(pattern)
	return err != nil
}

// leadingLookaheads divides `^(?!a)(?=b)c` into its two groups and `^c`.
func leadingLookaheads(pattern string) (groups []string, rest string) {
	opens := func(text string) bool { return strings.HasPrefix(text, "(?=") || strings.HasPrefix(text, "(?!") }
	if !strings.HasPrefix(pattern, "^") || !opens(pattern[1:]) {
		return nil, pattern
	}
	start, depth := 1, 0
	for _, at := range token().FindAllStringIndex(pattern, -1) {
		switch pattern[at[0]] {
		case '(':
			depth++
		case ')':
			depth--
			if depth == 0 && opens(pattern[start:]) {
				groups, start = append(groups, pattern[start:at[1]]), at[1]
			}
		case '|':
			if depth == 0 { // the groups bind only one of the alternatives
				return nil, pattern
			}
		}
	}
	if strings.IndexAny(pattern[start:], "?*+{") == 0 {
		return nil, pattern
	}
	return groups, "^" + pattern[start:]
}

// spaces is the inside of a class for ECMAScript's \s. Go's has only five characters.
const spaces = `\v\x{FEFF}\p{Z}\s`

func goPattern(pattern string) string {
	if !strings.Contains(pattern, `\`) && !strings.Contains(pattern, "[^]") {
		return pattern
	}
	return token().ReplaceAllStringFunc(pattern, func(text string) string {
		switch {
		case text == "[^]":
			return `[\s\S]`
		case text == `\s`:
			return "[" + spaces + "]"
		case text == `\S`:
			return "[^" + spaces + "]"
		case text[0] == '[':
			return escape().ReplaceAllStringFunc(text, goClassEscape)
		case text[0] == '\\' && len(text) > 1:
			return goEscape(text)
		}
		return text
	})
}

func goClassEscape(text string) string {
	switch text {
	case `\s`:
		return spaces
	case `\b`:
		return `\x08`
	}
	return goEscape(text)
}

func goEscape(text string) string {
	var high, low rune
	switch kind := text[1]; {
	case kind > unicode.MaxASCII:
		return text[1:]
	case len(text) == 2:
		return text
	case kind == 'c':
		return fmt.Sprintf(`\x%02x`, text[2]%32)
	case kind != 'u': // Go names a script or a category without saying which it is
		return text[:len(`\p{`)]
	}
	if _, err := fmt.Sscanf(text, `\u%4x\u%4x`, &high, &low); err == nil {
		return fmt.Sprintf(`\x{%x}`, utf16.DecodeRune(high, low))
	}
	return `\x{` + strings.Trim(text[2:], "{}") + `}`
}
