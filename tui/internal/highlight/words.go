package highlight

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// lookAhead is how many added lines are tried as the new version of a removed one.
const lookAhead = 8

// markWords pairs each removed line with the added one that it became, if one is much like it, and
// sets in both the part that differs.
func markWords(rows []diffRow) {
	added := 0 // the first added line that may still be paired
	for i := range rows {
		if rows[i].sign != '-' {
			continue
		}
		for added = max(added, i); added < len(rows) && rows[added].sign == '-' && (added == i || rows[added-1].sign == '-'); {
			added++
		}
		for j := added; j < min(added+lookAhead, len(rows)) && rows[j].sign == '+'; j++ {
			if a, b := &rows[i], &rows[j]; pair(a, b) {
				added = j + 1
				break
			}
		}
	}
}

func pair(a, b *diffRow) bool {
	shorter := min(len(a.text), len(b.text))
	head, tail := 0, 0
	for head < shorter && a.text[head] == b.text[head] {
		head++
	}
	for head > 0 && (inWord(a.text, head) || inWord(b.text, head)) {
		head--
	}
	for head+tail < shorter && a.text[len(a.text)-1-tail] == b.text[len(b.text)-1-tail] {
		tail++
	}
	for tail > 0 && (inWord(a.text, len(a.text)-tail) || inWord(b.text, len(b.text)-tail)) {
		tail--
	}
	indent := head - len(strings.TrimLeft(a.text[:head], " "))
	if 2*(head+tail-indent) < shorter-indent || head+tail == indent {
		return false
	}
	a.from, a.to, b.from, b.to = head, len(a.text)-tail, head, len(b.text)-tail
	return true
}

// inWord reports whether an offset lies inside a word or a character.
func inWord(text string, at int) bool {
	if at == 0 || at == len(text) {
		return false
	}
	word := func(r rune) bool { return r == '_' || unicode.In(r, unicode.L, unicode.N) }
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return !utf8.RuneStart(text[at]) || unicode.Is(unicode.M, after) || before == '\u200d' || after == '\u200d' || word(before) && word(after)
}
