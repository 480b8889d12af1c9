// Package linematch finds the lines of a text that match a regular expression.
//
// It accepts what [regexp] accepts and agrees with it, but answers only whether a line matches.
// That lets it skip to the plain text that a match must hold, and run a deterministic automaton,
// where regexp simulates a nondeterministic one at a small fraction of the speed.
package linematch

import (
	"bytes"
	"errors"
	"iter"
	"regexp/syntax"
	"slices"
)

// Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	prog    *syntax.Prog
	needles []needle
	// keepCR is set if the pattern asks for a carriage return. Otherwise CRLF is a line end.
	keepCR bool
}

// Compile parses an expression in the syntax of [regexp].
func Compile(expr string) (*Pattern, error) {
	re, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	if holds(re, '\n') {
		return nil, errors.New("a match cannot span lines")
	}
	re = re.Simplify()
	prog, err := syntax.Compile(re)
	if err != nil {
		return nil, err
	}
	return &Pattern{prog: prog, needles: needles(re), keepCR: holds(re, '\r')}, nil
}

func holds(re *syntax.Regexp, r rune) bool {
	return re.Op == syntax.OpLiteral && slices.Contains(re.Rune, r) ||
		slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return holds(sub, r) })
}

// Matcher searches for a pattern, and gets faster as it learns. It is for one goroutine.
type Matcher struct {
	automaton
	// next is where each needle is next found in the text being searched.
	next []int
}

// Matcher returns a new matcher.
func (p *Pattern) Matcher() *Matcher {
	return &Matcher{automaton: automaton{Pattern: p}, next: make([]int, len(p.needles))}
}

// Lines yields the start and the end of each matching line. The end is after the line feed, if any.
func (m *Matcher) Lines(text []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for i := range m.next {
			m.next[i] = -1
		}
		for from := 0; from < len(text); {
			start, end := m.candidate(text, from)
			if at := m.run(text[start:end]); at >= 0 {
				if start, end = lineAround(text, start+at); !yield(start, end) {
					return
				}
			}
			from = end
		}
	}
}

// candidate returns the first whole lines at or after from that could match.
func (m *Matcher) candidate(text []byte, from int) (start, end int) {
	if len(m.needles) == 0 {
		return from, len(text)
	}
	for i, n := range m.needles {
		if m.next[i] < from {
			m.next[i] = n.find(text, from)
		}
	}
	if first := slices.Min(m.next); first < len(text) {
		return lineAround(text, first)
	}
	return len(text), len(text)
}

func lineAround(text []byte, at int) (start, end int) {
	start = bytes.LastIndexByte(text[:at], '\n') + 1
	if i := bytes.IndexByte(text[at:], '\n'); i >= 0 {
		return start, at + i + 1
	}
	return start, len(text)
}
