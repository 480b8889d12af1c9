package search

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core/support/schema"
)

const (
	maxTerms = 32
	// A text takes this many names of properties, from this many bytes at the start of each schema.
	maxProperties  = 256
	maxSchemaBytes = 4 << 10
)

// term is one word of a query, as the stems of its parts. "get-env" has two, and matches only where both do.
type term []string

// termsOf leaves out the words that say nothing, unless they are all that there is.
func termsOf(query string) (terms []term) {
	var fillers []term
	for _, word := range strings.FieldsFunc(query, func(r rune) bool { return !isWordRune(r) && r != '-' && r != '_' }) {
		var t term
		for _, part := range words(word) {
			t = append(t, stem(part))
		}
		switch {
		case t == nil || len(terms) == maxTerms || slices.ContainsFunc(terms, func(other term) bool { return slices.Equal(t, other) }):
		case strings.Contains(" a an the of to for in on at by from with and or is it my me i how do that this all ",
			" "+strings.ToLower(word)+" "):
			fillers = append(fillers, t)
		default:
			terms = append(terms, t)
		}
	}
	if terms == nil {
		return fillers[:min(len(fillers), maxTerms)]
	}
	return terms
}

// strength says how well a text has a term, and in how many words of its name and summary.
func (t term) strength(text *Text) (total float64, titleHits int) {
	for _, part := range t {
		best, sum := 0.0, 0.0
		for i, field := range text.fields {
			fit := fit(field, part)
			if i < 2 && fit > insideWord {
				titleHits++
			}
			best, sum = max(best, fit*fieldWeights[i]), sum+fit*fieldWeights[i]
		}
		if best == 0 {
			return 0, 0
		}
		total += best + (sum-best)/5
	}
	return total, titleHits
}

// How well a stem fits a word.
const (
	wholeWord  = 1
	wordStart  = 0.5
	insideWord = 0.1
)

// fit returns how well the best word of a lower-case text fits a stem, or 0.
func fit(text, wanted string) (best float64) {
	for from := 0; ; {
		at := strings.Index(text[from:], wanted)
		if at < 0 {
			return best
		}
		at += from
		from = at + len(wanted)
		if before, _ := utf8.DecodeLastRuneInString(text[:at]); isWordRune(before) {
			best = max(best, insideWord)
			continue
		}
		if length := strings.IndexFunc(text[from:], func(r rune) bool { return !isWordRune(r) }); length >= 0 {
			from += length
		} else {
			from = len(text)
		}
		if stem(text[at:from]) == wanted {
			return wholeWord
		}
		best = wordStart
	}
}

// stem cuts the commonest English endings, so that "issue" finds "issues", and "creating" finds "create".
// A stem is the start of its word.
func stem(word string) string {
	for _, ending := range []string{"ies", "ing", "ed", "es", "s", "e", "y"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= 3 && !strings.HasSuffix(word, "ss") {
			return rest
		}
	}
	return word
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

func countWords(text string) (count int) {
	for range strings.FieldsFuncSeq(text, func(r rune) bool { return !isWordRune(r) }) {
		count++
	}
	return count
}

// words divides a name such as "pulls/listFiles" into its words, in lower case.
func words(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if !isWordRune(r) {
			r = ' '
		}
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.Fields(spaced.String())
}

// propertyNames picks out the keys whose values are objects, less the keywords. Parsing a thousand
// schemas would take many times longer than the search.
func propertyNames(schemas [][]byte) string {
	var names []byte
	count := 0
	for _, text := range schemas {
		text = text[:min(len(text), maxSchemaBytes)]
		for count < maxProperties {
			before, after, found := bytes.Cut(text, []byte("{"))
			if !found {
				break
			}
			text = after
			key, isKey := bytes.CutSuffix(bytes.TrimSpace(before), []byte(`":`))
			key = key[bytes.LastIndexByte(key, '"')+1:]
			if isKey && schema.Holding(string(key)) == schema.NoSchema {
				names = append(append(names, key...), ' ')
				count++
			}
		}
	}
	return strings.ToLower(string(names))
}
