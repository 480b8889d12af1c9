// Package suggest finds what a mistyped name was meant to be.
//
// It is for kcode's own modules, and may change in any release.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest bounds the word that is compared. No name is longer, and the comparison is quadratic.
const longest = 200

// Nearest returns the candidate that is closest to word, ignoring case, or "" if none is close.
func Nearest(word string, candidates []string) string {
	if len(word) > longest {
		return ""
	}
	best, least := "", max(2, len(word)/2)+1
	for _, candidate := range candidates {
		if d := distance(word, candidate); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// Closest returns up to n candidates, however far from word they are: first those that contain it, and
// then the most alike.
func Closest(word string, candidates []string, n int) []string {
	word = word[:min(len(word), longest)]
	distances := make(map[string]int, len(candidates))
	for _, candidate := range candidates {
		if !strings.Contains(strings.ToLower(candidate), strings.ToLower(word)) {
			distances[candidate] = distance(word, candidate)
		}
	}
	ranked := append([]string{}, candidates...)
	slices.SortStableFunc(ranked, func(a, b string) int { return distances[a] - distances[b] })
	return ranked[:min(len(ranked), n)]
}

// distance counts the edits from word to candidate. A part of a name is as near to it as a typo.
func distance(word, candidate string) int {
	word, candidate = strings.ToLower(word), strings.ToLower(candidate)
	edits := levenshtein.ComputeDistance(word, candidate)
	if len(word) >= 3 && strings.Contains(candidate, word) {
		return min(edits, 2)
	}
	return edits
}

// Hint returns ` (did you mean "NEAREST"?)`, or "" if nothing is close.
func Hint(word string, candidates []string) string {
	if nearest := Nearest(word, candidates); nearest != "" {
		return fmt.Sprintf(" (did you mean %q?)", nearest)
	}
	return ""
}
