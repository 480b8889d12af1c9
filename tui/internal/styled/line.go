package styled

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Graphemes says that the terminal gives a whole grapheme cluster one width, not each code point its own.
var Graphemes atomic.Bool

// Cluster returns the length in bytes and the width in cells of the first character of s.
func Cluster(s string) (size, cells int) {
	if s[0] < 0x80 && (len(s) == 1 || s[1] < 0x80) {
		return 1, 1
	}
	if r, size := utf8.DecodeRuneInString(s); plainRune(r) {
		if next, _ := utf8.DecodeRuneInString(s[size:]); size == len(s) || plainRune(next) {
			if r < utf8.RuneSelf || !wideBorders() {
				return size, 1
			}
		}
	}
	method := ansi.WcWidth
	if Graphemes.Load() {
		method = ansi.GraphemeWidth
	}
	cluster, cells := ansi.FirstGraphemeCluster(s, method)
	return max(len(cluster), 1), cells
}

// plainRune reports ASCII and the characters of an empty screen, none of which joins another. The general way
// to measure them fills a table of 2 MB on first use, which would delay the first frame.
func plainRune(r rune) bool { return r < utf8.RuneSelf || r >= '─' && r <= '╿' || r == '❯' }

// wideBorders reports whether the renderer has been told to give characters of ambiguous width two cells.
var wideBorders = sync.OnceValue(func() bool { return ansi.StringWidthWc("·") > 1 })

// Width returns how many cells s takes.
func Width(s string) (cells int) {
	for s != "" {
		n, w := Cluster(s)
		s, cells = s[n:], cells+w
	}
	return cells
}

// Fit returns the length in bytes of the longest start of s that takes at most the given cells.
func Fit(s string, cells int) (size int) {
	for size < len(s) {
		n, w := Cluster(s[size:])
		cells -= w
		if cells < 0 {
			break
		}
		size += n
	}
	return size
}

// Line is one row of text. Its methods never change it.
type Line []Span

// Width returns how many cells l takes.
func (l Line) Width() (cells int) {
	for _, s := range l {
		cells += Width(s.Text)
	}
	return cells
}

// String returns the text of l.
func (l Line) String() string {
	if len(l) == 1 {
		return l[0].Text
	}
	var b strings.Builder
	for _, s := range l {
		b.WriteString(s.Text)
	}
	return b.String()
}

// Slice returns the part of l between two byte offsets of its text.
func (l Line) Slice(from, to int) Line {
	var out Line
	for _, s := range l {
		if a, b := max(from, 0), min(to, len(s.Text)); a < b {
			out = append(out, Span{s.Text[a:b], s.Style})
		}
		from, to = from-len(s.Text), to-len(s.Text)
		if to <= 0 {
			break
		}
	}
	return out
}

// Clip shortens l to width cells, with an ellipsis where it was cut.
func (l Line) Clip(width int) Line {
	text := l.String()
	if Fit(text, width) == len(text) {
		return l
	}
	if width < 1 {
		return nil
	}
	n := Fit(text, width-1)
	return append(l.Slice(0, n), Span{"…", l.Slice(n, n+1)[0].Style})
}

// Pad returns l at exactly width cells.
func (l Line) Pad(width int) Line {
	l = l.Clip(width)
	return append(slices.Clip(l), Gap(width-l.Width()))
}

// On returns l with what its styles leave open taken from base.
func (l Line) On(base Style) Line {
	out := make(Line, len(l))
	for i, s := range l {
		out[i] = Span{s.Text, s.Over(base)}
	}
	return out
}

// Mark returns l with top laid over the text between two byte offsets.
func (l Line) Mark(from, to int, top Style) Line {
	marked := l.Slice(from, to)
	for i, s := range marked {
		marked[i].Style = top.Over(s.Style)
	}
	return slices.Concat(l.Slice(0, from), marked, l.Slice(to, len(l.String())))
}

// Copy returns the text between two byte offsets without decoration, and what joins it to the next line.
func (l Line) Copy(from, to int) (text, joint string) {
	joint = "\n"
	for _, s := range l {
		if s.Attr&brokeAtSpace != 0 {
			joint = " "
		} else if s.Attr&brokeInWord != 0 {
			joint = ""
		}
	}
	return slices.DeleteFunc(l.Slice(from, to), func(s Span) bool { return s.Attr&Decor != 0 }).String(), joint
}

// Spread puts left and right at the two ends of a line. Where they do not fit, left is shortened.
func Spread(left, right Line, width int) Line {
	if right = right.Clip(width); right.Width() == 0 {
		return left.Pad(width)
	}
	room := width - right.Width()
	return append(left.Clip(room-1).Pad(room), right...)
}

// Indent puts first before the first line, and rest before each of the others.
func Indent(lines []Line, first, rest Span) []Line {
	out := make([]Line, len(lines))
	for i, l := range lines {
		out[i] = append(append(make(Line, 0, len(l)+1), first), l...)
		first = rest
	}
	return out
}

// Fill makes each line width cells wide, on a background.
func Fill(lines []Line, width int, background Color) []Line {
	out := make([]Line, len(lines))
	for i, l := range lines {
		out[i] = l.Pad(width).On(Style{BG: background})
	}
	return out
}

// BoxInset is the cells that [Box] takes on each side.
const BoxInset = 2

// Box draws a border of the given outer width around body, with a title in its top edge and a note in
// its bottom edge.
func Box(body []Line, width int, border Color, title, note Line) []Line {
	rule := func(n int) Span { return border.Decor(strings.Repeat("─", max(n, 0))) }
	label := func(l Line) Line {
		if l = l.Clip(width - 6); l.Width() == 0 {
			return nil
		}
		return slices.Concat(Line{Gap(1)}, l, Line{Gap(1)})
	}
	title, note = label(title), label(note)
	out := make([]Line, 0, len(body)+2)
	out = append(out, slices.Concat(Line{border.Decor("╭─")}, title, Line{rule(width - 3 - title.Width()), border.Decor("╮")}))
	for _, l := range body {
		out = append(out, slices.Concat(Line{border.Decor("│ ")}, l.Pad(width-2*BoxInset), Line{border.Decor(" │")}))
	}
	return append(out, slices.Concat(Line{border.Decor("╰"), rule(width - 3 - note.Width())}, note, Line{border.Decor("─╯")}))
}

// Join puts sep between the parts that are not empty.
func Join(sep Span, parts ...Line) Line {
	var out Line
	for _, part := range parts {
		if part.Width() == 0 {
			continue
		}
		if out != nil {
			out = append(out, sep)
		}
		out = append(out, part...)
	}
	return out
}

// Hints returns a row of keys and what they do, from pairs of the two. An unbound key is left out.
func Hints(pairs ...string) Line {
	var parts []Line
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i] != "" {
			parts = append(parts, Line{Muted.Span(pairs[i]), Faint.Span(" " + pairs[i+1])})
		}
	}
	return Join(Faint.Span(" · "), parts...)
}
