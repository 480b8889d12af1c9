package linematch

import (
	"bytes"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxNeedles = 12
	// common lists the bytes of source code, roughly from the most frequent down.
	common = " \te,t0rsnaioc)(.lpdu/f1xm\"g=2_h:bvy{}AS34TERC68IwPk5MNLOD-79F[]*VUB"
)

// needle is plain text that is found by way of its rarest byte.
type needle struct {
	text []byte
	fold bool
	// rare is the byte to look for, and at is its place in text.
	rare byte
	at   int
}

// find returns where the needle next starts, or len(text).
func (n needle) find(text []byte, from int) int {
	for from+len(n.text) <= len(text) {
		i := bytes.IndexByte(text[from+n.at:], n.rare)
		from += i
		if i < 0 || from+len(n.text) > len(text) {
			break
		}
		here := text[from : from+len(n.text)]
		if here[0]|0x20 == n.text[0]|0x20 && (bytes.Equal(here, n.text) || n.fold && bytes.EqualFold(here, n.text)) {
			return from
		}
		from++
	}
	return len(text)
}

func rarity(b byte) int {
	if i := strings.IndexByte(common, b); i >= 0 {
		return i
	}
	return len(common)
}

// needles returns texts of which every match holds one, or nil if there are no useful ones.
func needles(re *syntax.Regexp) []needle {
	switch re.Op {
	case syntax.OpLiteral:
		return literal(re.Rune, re.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return needles(re.Sub[0])
	case syntax.OpConcat:
		var best []needle
		for _, sub := range re.Sub {
			if found := needles(sub); worth(found) > worth(best) {
				best = found
			}
		}
		return best
	case syntax.OpAlternate:
		var all []needle
		for _, sub := range re.Sub {
			found := needles(sub)
			if all = append(all, found...); found == nil || len(all) > maxNeedles {
				return nil
			}
		}
		return all
	}
	return nil
}

// worth rates needles by the poorest of them: a long one with a rare byte skips the most.
func worth(needles []needle) (least int) {
	for i, n := range needles {
		if w := 8*min(len(n.text), 8) + rarity(n.rare); i == 0 || w < least {
			least = w
		}
	}
	return least
}

func literal(runes []rune, fold bool) []needle {
	// U+FFFD also matches invalid bytes, and K and S fold to letters beyond ASCII.
	irregular := func(r rune) bool {
		return r == utf8.RuneError || fold && (r >= utf8.RuneSelf || strings.ContainsRune("kKsS", r))
	}
	n := needle{fold: fold}
	for piece := range bytes.FieldsFuncSeq([]byte(string(runes)), irregular) {
		if len(piece) > len(n.text) {
			n.text = piece
		}
	}
	if len(n.text) == 0 {
		return nil
	}
	if fold {
		n.text = bytes.ToLower(n.text)
	}
	for i, b := range n.text {
		if i == 0 || rarity(b) > rarity(n.rare) {
			n.rare, n.at = b, i
		}
	}
	upper := n
	if upper.rare = byte(unicode.ToUpper(rune(n.rare))); fold && upper.rare != n.rare {
		return []needle{n, upper}
	}
	return []needle{n}
}
