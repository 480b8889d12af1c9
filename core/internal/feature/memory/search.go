package memory

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// commonWords say nothing about a subject.
const commonWords = " " +
	"a about after all also an and any are as at be been but by can could did do does for from get had has have how i if in into " +
	"is it its just let like make me my need needs now of on or our please should so some than that the their them then there " +
	"these they this to up us use want was we were what when where which who why will with would you your "

// terms returns the telling words of a text in order, in lower case and without common endings.
// In scripts that have no spaces, each character is a word.
func terms(text string) []string {
	var spaced strings.Builder
	for _, r := range strings.ToLower(text) {
		switch {
		case unicode.In(r, unicode.Han, unicode.Katakana, unicode.Hiragana, unicode.Thai):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	var found []string
	for word := range strings.FieldsSeq(spaced.String()) {
		if strings.Contains(commonWords, " "+word+" ") {
			continue
		}
		for _, ending := range []string{"s", "ment", "ing", "ed", "e"} {
			if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) >= 3 {
				word = stem
			}
		}
		found = append(found, word)
	}
	return found
}

// search returns up to limit notes that share words with the query, best first. Rare words count most,
// and a note that scores under half of the best is left out.
func search(notes []note, query string, limit int) []note {
	wanted := map[string]bool{}
	for _, word := range terms(query) {
		wanted[word] = true
	}
	shared, count := make([][]string, len(notes)), map[string]int{}
	for i, n := range notes {
		shared[i] = slices.DeleteFunc(terms(n.Text), func(word string) bool { return !wanted[word] })
		shared[i] = slices.Compact(slices.Sorted(slices.Values(shared[i])))
		for _, word := range shared[i] {
			count[word]++
		}
	}
	score, best := map[int]float64{}, 0.0
	for i, n := range notes {
		for _, word := range shared[i] {
			score[n.ID] += math.Log(1 + float64(len(notes))/float64(count[word]))
		}
		best = max(best, score[n.ID])
	}
	found := slices.DeleteFunc(slices.Clone(notes), func(n note) bool { return score[n.ID] == 0 || score[n.ID] < best/2 })
	slices.SortFunc(found, func(a, b note) int { return cmp.Or(cmp.Compare(score[b.ID], score[a.ID]), b.ID-a.ID) })
	return found[:min(len(found), limit)]
}
