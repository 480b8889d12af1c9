// Package pattern matches Lua's string patterns.
package pattern

import "strings"

const (
	maxCaptures = 32
	// maxDepth bounds the repetitions and captures that one pattern may hold.
	maxDepth = 5000
	// checkEvery is how many steps pass between two calls of [Matcher.Check].
	checkEvery = 1 << 14
)

// Capture is a part of the subject. A position capture, "()", has a Start only.
// End is -1 if the pattern never closed the capture.
type Capture struct {
	Start, End int
	Position   bool
}

// Matcher matches one pattern against one subject.
type Matcher struct {
	Subject string
	// Pattern is matched as it stands: the caller removes a leading "^".
	Pattern string
	// Fail reports a malformed pattern, and must not return.
	Fail func(message string)
	// Check is called now and then during a long match, which it may end by panicking.
	Check func()
	// Captures are those of the last match.
	Captures []Capture

	steps, depth int
}

// Find returns the first match that starts at from or, unless anchored, after it. start is -1 if there is none.
func (m *Matcher) Find(from int, anchored bool) (start, end int) {
	first, skips := m.firstByte()
	for start = from; start <= len(m.Subject); start++ {
		if skips && !anchored {
			i := strings.IndexByte(m.Subject[start:], first)
			if i < 0 {
				break
			}
			start += i
		}
		m.Captures = m.Captures[:0]
		if end = m.match(start, 0); end >= 0 {
			return start, end
		}
		if anchored {
			break
		}
	}
	return -1, -1
}

// firstByte returns the byte that every match starts with, if the pattern plainly has one.
func (m *Matcher) firstByte() (byte, bool) {
	p := strings.TrimLeft(m.Pattern, "(")
	if strings.HasPrefix(p, "%f[") { // a frontier takes no byte
		p = m.Pattern[m.itemEnd(len(m.Pattern)-len(p)+len("%f")):]
	}
	if p == "" || strings.Contains("$%().[", p[:1]) || len(p) > 1 && strings.Contains("*-?", p[1:2]) {
		return 0, false
	}
	return p[0], true
}

func (m *Matcher) step(n int) {
	m.steps += n
	if m.steps >= checkEvery {
		m.steps = 0
		m.Check()
	}
}

// match returns where the pattern from p on ends when matched at s, or -1.
func (m *Matcher) match(s, p int) int {
	m.depth++
	if m.depth > maxDepth {
		m.Fail("pattern too complex")
	}
	s = m.sequence(s, p)
	m.depth--
	return s
}

func (m *Matcher) sequence(s, p int) int {
	pat := m.Pattern
	for s >= 0 && p < len(pat) {
		m.step(1)
		c, next := pat[p], byteAt(pat, p+1)
		switch {
		case c == '(':
			return m.open(s, p+1)
		case c == ')':
			return m.close(s, p+1)
		case c == '$' && p+1 == len(pat):
			if s != len(m.Subject) {
				return -1
			}
			return s
		case c == '%' && next == 'b':
			s, p = m.balanced(s, p+2), p+4
		case c == '%' && next == 'f':
			s, p = m.frontier(s, p+2)
		case c == '%' && '0' <= next && next <= '9':
			s, p = m.again(s, int(next)-'1'), p+2
		default:
			end := m.itemEnd(p)
			if q := byteAt(pat, end); q == '*' || q == '+' || q == '-' || q == '?' {
				return m.repeat(s, p, end)
			}
			if !m.fits(s, p, end) {
				return -1
			}
			s, p = s+1, end
		}
	}
	return s
}

// repeat matches the item from p to end as often as the quantifier at end allows, and then the rest.
func (m *Matcher) repeat(s, p, end int) int {
	least, most := s, len(m.Subject)
	switch m.Pattern[end] {
	case '-':
		for ; ; s++ {
			if e := m.match(s, end+1); e >= 0 || !m.fits(s, p, end) {
				return e
			}
		}
	case '+':
		least++
	case '?':
		most = s + 1
	}
	for s < most && m.fits(s, p, end) {
		s++
	}
	for ; s >= least; s-- {
		if e := m.match(s, end+1); e >= 0 {
			return e
		}
	}
	return -1
}

func (m *Matcher) open(s, p int) int {
	n := len(m.Captures)
	if n == maxCaptures {
		m.Fail("too many captures")
	}
	capture := Capture{Start: s, End: -1}
	if byteAt(m.Pattern, p) == ')' {
		capture, p = Capture{s, s, true}, p+1
	}
	m.Captures = append(m.Captures, capture)
	end := m.match(s, p)
	if end < 0 {
		m.Captures = m.Captures[:n]
	}
	return end
}

func (m *Matcher) close(s, p int) int {
	i := len(m.Captures) - 1
	for i >= 0 && m.Captures[i].End >= 0 {
		i--
	}
	if i < 0 {
		m.Fail("invalid pattern capture")
	}
	m.Captures[i].End = s
	end := m.match(s, p)
	if end < 0 {
		m.Captures[i].End = -1
	}
	return end
}

// again matches the text of an earlier capture.
func (m *Matcher) again(s, i int) int {
	if i < 0 || i >= len(m.Captures) || m.Captures[i].End < 0 {
		m.Fail("invalid capture index")
	}
	c := m.Captures[i]
	m.step(c.End - c.Start)
	if c.Position || !strings.HasPrefix(m.Subject[s:], m.Subject[c.Start:c.End]) {
		return -1
	}
	return s + c.End - c.Start
}

func (m *Matcher) balanced(s, p int) int {
	if p+1 >= len(m.Pattern) {
		m.Fail("unbalanced pattern")
	}
	open, shut := m.Pattern[p], m.Pattern[p+1]
	if s == len(m.Subject) || m.Subject[s] != open {
		return -1
	}
	for i, level := s+1, 1; i < len(m.Subject); i++ {
		m.step(1)
		switch m.Subject[i] {
		case shut:
			level--
			if level == 0 {
				return i + 1
			}
		case open:
			level++
		}
	}
	return -1
}

func (m *Matcher) frontier(s, p int) (int, int) {
	if byteAt(m.Pattern, p) != '[' {
		m.Fail("missing '[' after '%f' in pattern")
	}
	end := m.itemEnd(p)
	set := m.Pattern[p+1 : end-1]
	if inSet(byteAt(m.Subject, s-1), set) || !inSet(byteAt(m.Subject, s), set) {
		return -1, end
	}
	return s, end
}

// itemEnd returns where the single-byte item that starts at p ends.
func (m *Matcher) itemEnd(p int) int {
	pat := m.Pattern
	switch pat[p] {
	case '%':
		if p+1 == len(pat) {
			m.Fail("malformed pattern (ends with '%')")
		}
		return p + 2
	case '[':
		p++
		if byteAt(pat, p) == '^' {
			p++
		}
		for first := p; p < len(pat); p++ {
			if pat[p] == ']' && p > first {
				return p + 1
			}
			if pat[p] == '%' {
				p++
			}
		}
		m.Fail("malformed pattern (missing ']')")
	}
	return p + 1
}

// fits reports whether the subject's byte at s matches the item from p to end.
func (m *Matcher) fits(s, p, end int) bool {
	if s >= len(m.Subject) {
		return false
	}
	m.step(end - p)
	switch c := m.Subject[s]; m.Pattern[p] {
	case '.':
		return true
	case '%':
		return inClass(c, m.Pattern[p+1])
	case '[':
		return inSet(c, m.Pattern[p+1:end-1])
	default:
		return c == m.Pattern[p]
	}
}

func byteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}
