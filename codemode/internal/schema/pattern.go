package schema

import (
	"maps"
	"regexp"
	"strings"
	"sync"
)

var (
	// escape matches each escape, so that an escaped backslash is never taken for the start of one.
	escape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\(?:u[[:xdigit:]]{4}|u\{[[:xdigit:]]+\}|.)`) })
	// beyondGo matches what ECMAScript has and Go's linear-time matcher lacks: lookaround, back
	// references, and counts that Go refuses as too large.
	beyondGo = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\(\?<?[=!]|\\[1-9k]|\{[0-9]*,?[0-9]{2,}\}|\\[pP]\{`) })
)

// rewritePatterns respells ECMAScript patterns for Go. A "pattern" that Go cannot express is dropped
// rather than costing the whole tool: common libraries use lookahead for every e-mail address.
func rewritePatterns(s object) {
	if pattern, ok := s["pattern"].(string); ok {
		pattern = goPattern(pattern)
		s["pattern"] = pattern
		if beyondGo().MatchString(pattern) {
			if _, err := regexp.Compile(pattern); err != nil {
				delete(s, "pattern")
			}
		}
	}
	if members, ok := s["patternProperties"].(object); ok {
		for pattern, member := range maps.Clone(members) {
			delete(members, pattern)
			members[goPattern(pattern)] = member
		}
	}
}

func goPattern(pattern string) string {
	if !strings.Contains(pattern, `\u`) {
		return pattern
	}
	return escape().ReplaceAllStringFunc(pattern, func(match string) string {
		if digits, ok := strings.CutPrefix(match, `\u`); ok && digits != "" {
			return `\x{` + strings.Trim(digits, "{}") + `}`
		}
		return match
	})
}
