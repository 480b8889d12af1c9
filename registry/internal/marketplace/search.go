package marketplace

import (
	"cmp"
	"slices"
	"strings"
)

// Match is an entry that a search has found.
type Match struct {
	*Entry
	In    *Marketplace
	score int
}

// Search returns the entries that have every word of the query, the best first. An empty query finds all.
func Search(marketplaces []*Marketplace, query string) []Match {
	words := strings.Fields(strings.ToLower(query))
	var matches []Match
	for _, m := range marketplaces {
		for i := range m.Catalog.Plugins {
			e := &m.Catalog.Plugins[i]
			if score, found := e.score(words, m.Name); found {
				matches = append(matches, Match{e, m, score})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.Name, b.Name)) })
	return matches
}

// score counts a word for more in the name than in a tag, and there for more than in the description.
func (e *Entry) score(words []string, marketplace string) (score int, found bool) {
	if len(words) == 0 {
		return 0, true
	}
	name, description := strings.ToLower(e.Name), strings.ToLower(e.Description)
	labels := strings.ToLower(strings.Join(slices.Concat([]string{e.DisplayName, e.Category}, e.Tags, e.Keywords), " "))
	for _, word := range words {
		switch {
		case word == name || word == name+"@"+marketplace:
			score += 16
		case strings.HasPrefix(name, word):
			score += 8
		case strings.Contains(name, word):
			score += 4
		case strings.Contains(labels, word):
			score += 2
		case strings.Contains(description, word) || strings.TrimPrefix(word, "@") == marketplace:
			score++
		default:
			return 0, false
		}
	}
	return score, true
}
