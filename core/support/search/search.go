// Package search finds tools and skills by a name or by a few words. It is local, ignores letter case, and
// builds no index: a query scans the texts, which for a thousand tools takes a few milliseconds.
//
// It is for kcode's own modules, and may change in any release.
package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Item is something that can be found.
type Item struct {
	// Source is who provides it, such as a server, and Name its name there.
	Source, Name string
	// Alias is another full name, such as the expression that a script uses.
	Alias string
	// Description counts most in its first line.
	Description string
	// Schemas lend it the names of their properties.
	Schemas [][]byte
}

// Text is an item that is ready to be searched.
type Text struct {
	source, name, alias string
	// fields are in lower case, in the order of fieldWeights.
	fields [len(fieldWeights)]string
	// titleWords counts the words of its name and its summary.
	titleWords int
}

// fieldWeights says what a word counts for in the name, the summary, the source, the rest of the
// description, and the names of properties.
var fieldWeights = [...]float64{3, 3, 1.5, 1, 0.5}

// Prepare does the part of a search that is the same for every query.
func Prepare(item Item) *Text {
	summary, details, _ := strings.Cut(item.Description, "\n")
	if end := strings.Index(summary, ". "); end > 0 {
		summary, details = summary[:end], summary[end:]+"\n"+details
	}
	t := &Text{source: strings.ToLower(item.Source), name: strings.ToLower(item.Name), alias: strings.ToLower(item.Alias)}
	t.fields = [...]string{
		strings.Join(words(item.Name), " "), strings.ToLower(summary), t.source, strings.ToLower(details), propertyNames(item.Schemas),
	}
	t.titleWords = countWords(t.fields[0]) + countWords(t.fields[1])
	return t
}

// Rank returns the indexes of the texts that match a query, best first. Those that tie keep their order.
// Exact names come first, then parts of names. The rest go by the query's words, of which rare ones count most.
func Rank(texts []*Text, query string) []int {
	whole := strings.ToLower(strings.TrimSpace(query))
	terms := termsOf(query)
	scores := make([]float64, len(texts))
	inTitle := make([]int, len(texts))
	strengths := make([]float64, len(texts))
	for _, term := range terms {
		holders := 0
		for i, t := range texts {
			var titleHits int
			strengths[i], titleHits = term.strength(t)
			inTitle[i] += titleHits
			if strengths[i] >= 1 {
				holders++
			}
		}
		rarity := math.Log(1 + float64(len(texts)+1)/float64(holders+1))
		for i := range texts {
			scores[i] += rarity * strengths[i]
		}
	}
	var found []int
	for i, t := range texts {
		// Of two that have the words, the one whose title says little else is likelier to be meant.
		scores[i] *= 1 + min(1, float64(inTitle[i])/float64(t.titleWords+1))
		scores[i] += t.nameScore(whole)
		if scores[i] > 0 {
			found = append(found, i)
		}
	}
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return found
}

// nameScore is for a query that is a name, or a part of one. It outweighs any words.
func (t *Text) nameScore(query string) (score float64) {
	full := t.source + "." + t.name
	for _, rule := range [...]struct {
		points float64
		earned bool
	}{
		{20_000, query == full || query == t.alias},
		{16_000, query == t.name},
		{12_000, query == t.source},
		{8_000, strings.HasPrefix(t.name, query)},
		{7_000, strings.HasPrefix(full, query)},
		{5_000, strings.Contains(t.name, query)},
	} {
		if rule.earned && query != "" {
			score += rule.points
		}
	}
	return score
}
