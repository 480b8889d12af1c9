// Package wildcard matches names against patterns in which "*" stands for any text, a slash too.
//
// It is for kcode's own modules, and may change in any release.
package wildcard

import (
	"slices"
	"strings"
)

// Match reports whether all of text fits a pattern in which "*" is any text and `\*` is a star.
func Match(pattern, text string) bool {
	const star = "\x00"
	pieces := strings.Split(strings.ReplaceAll(pattern, `\*`, star), "*")
	for i, piece := range pieces {
		piece = strings.ReplaceAll(piece, star, "*")
		var found bool
		switch {
		case len(pieces) == 1:
			return text == piece
		case i == 0:
			text, found = strings.CutPrefix(text, piece)
		case i == len(pieces)-1:
			found = strings.HasSuffix(text, piece)
		default:
			_, text, found = strings.Cut(text, piece)
		}
		if !found {
			return false
		}
	}
	return true
}

// Literal returns the pattern that matches only text.
func Literal(text string) string { return strings.ReplaceAll(text, "*", `\*`) }

// MatchAny reports whether text fits one of the patterns.
func MatchAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, text) })
}
