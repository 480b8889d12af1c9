package linematch

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A state is known by the offset of its row in the table.
const (
	row = 256

	unknown   int32 = 0
	matched   int32 = -1
	lineStart int32 = row

	// maxLearned bounds the memory, in bytes, past which what was learned is dropped.
	maxLearned = 8 << 20
	// edge stands for the rune before a line's first or after its last.
	edge rune = -1
)

// automaton builds its states as the text calls for them.
type automaton struct {
	*Pattern
	// table holds the steps on ASCII bytes, and wide those on other runes.
	table   []int32
	wide    map[wideStep]int32
	states  []state
	offsets map[string]int32
	learned int
}

type wideStep struct {
	from int32
	on   rune
}

// state is the threads of the program that are alive, and the kind of rune that came last.
type state struct {
	threads []uint32
	after   rune
}

func (a *automaton) reset() {
	a.table, a.states, a.learned = make([]int32, row), make([]state, 1), 0
	a.wide, a.offsets = map[wideStep]int32{}, map[string]int32{}
	a.intern(state{after: edge})
}

// run returns an offset in the first matching line, or -1. The text starts at the start of a line.
func (a *automaton) run(text []byte) int {
	if len(text) == 0 {
		return -1
	}
	if a.table == nil {
		a.reset()
	}
	s := lineStart
	for i := 0; i < len(text); {
		table := a.table
		for ; i < len(text); i++ {
			next := table[int(s)+int(text[i])]
			if next <= unknown {
				break
			}
			s = next
		}
		if i == len(text) {
			break
		}
		r, size := utf8.DecodeRune(text[i:])
		if r == '\r' && !a.keepCR && i+1 < len(text) && text[i+1] == '\n' {
			r, size = '\n', 2
		}
		if s = a.step(s, r); s == matched {
			return i
		}
		i += size
	}
	if text[len(text)-1] != '\n' && a.step(s, '\n') == matched {
		return len(text) - 1
	}
	return -1
}

func (a *automaton) step(s int32, r rune) int32 {
	// A carriage return stays out of the table, since its meaning depends on what follows.
	narrow := r < utf8.RuneSelf && r != '\r'
	if narrow && a.table[s+r] != unknown {
		return a.table[s+r]
	}
	if next, ok := a.wide[wideStep{s, r}]; ok {
		return next
	}
	from := a.states[s/row]
	if a.learned > maxLearned {
		a.reset()
		s = a.intern(from)
	}
	next := matched
	if to, match := a.advance(from, r); !match {
		next = a.intern(to)
	}
	if narrow {
		a.table[s+r] = next
	} else {
		a.wide[wideStep{s, r}] = next
		a.learned += 32
	}
	return next
}

func (a *automaton) intern(s state) int32 {
	key := []byte{byte(s.after)}
	for _, pc := range s.threads {
		key = binary.LittleEndian.AppendUint32(key, pc)
	}
	offset, ok := a.offsets[string(key)]
	if !ok {
		offset = int32(len(a.table))
		a.table, a.states = append(a.table, make([]int32, row)...), append(a.states, s)
		a.offsets[string(key)] = offset
		a.learned += 4*row + 2*len(key)
	}
	return offset
}

// advance runs every thread, and one that starts here, over r. It reports a match that ends before r.
func (a *automaton) advance(from state, r rune) (to state, match bool) {
	switch {
	case r == '\n':
		r, to.after = edge, edge
	case syntax.IsWordChar(r):
		to.after = 'a'
	default:
		to.after = ' '
	}
	context := syntax.EmptyOpContext(from.after, r)
	seen := make([]bool, len(a.prog.Inst))
	for pending := append(slices.Clone(from.threads), uint32(a.prog.Start)); len(pending) > 0; {
		pc := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &a.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return to, true
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstNop, syntax.InstCapture:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				pending = append(pending, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if r != edge && inst.MatchRune(r) {
				to.threads = append(to.threads, inst.Out)
			}
		}
	}
	slices.Sort(to.threads)
	to.threads = slices.Compact(to.threads)
	return to, false
}
