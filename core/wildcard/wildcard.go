// Package wildcard matches names against patterns in which "*" stands for any text, a slash too.
//
// It is for kcode's own modules, and may change in any release.
package wildcard

import (
	"slices"
	"strings"
)

// Match reports whether all of text fits the pattern. Every character but "*" stands for itself.
func Match(pattern, text string) bool {
	start, pattern, open := strings.Cut(pattern, "*")
	text, fits := strings.CutPrefix(text, start)
	if !open || !fits {
		return fits && text == ""
	}
	for {
		part, rest, more := strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(text, part)
		}
		if _, text, fits = strings.Cut(text, part); !fits {
			return false
		}
		pattern = rest
	}
}

// MatchAny reports whether text fits one of the patterns.
func MatchAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, text) })
}
