// Package styled holds lines of text whose colours are a theme's tokens.
//
// Components lay text out once, in cells, and a theme paints it when a frame is drawn. So a change of
// theme redoes no layout, and no escape code exists before the last step.
package styled

import (
	"strconv"
	"strings"
)

// Color is a token, one of the terminal's 16 colours or an RGB value. Zero inherits.
type Color uint32

// The tokens, in the order of [TokenNames].
const (
	Background Color = iota + 1
	Surface
	Raised
	Selection
	Border
	BorderFocus
	Text
	Muted
	Faint
	Accent
	OnAccent
	Success
	Warning
	Error
	Info
	Heading
	Link
	Code
	Added
	AddedBackground
	Removed
	RemovedBackground
	AddedWords
	RemovedWords
	Keyword
	String
	Number
	Comment
	Function
	Type
	// Tokens is one more than the last token.
	Tokens
)

// TokenNames holds each token's name in a theme file.
var TokenNames = [Tokens]string{
	"", "background", "surface", "surface_raised", "selection", "border", "border_focus",
	"text", "text_muted", "text_faint", "accent", "on_accent", "success", "warning", "error", "info",
	"heading", "link", "code", "diff_added", "diff_added_background", "diff_removed", "diff_removed_background",
	"diff_added_words", "diff_removed_words",
	"syntax_keyword", "syntax_string", "syntax_number", "syntax_comment", "syntax_function", "syntax_type",
}

// A colour that is no token has one of these bits, and its value in the bits below.
const (
	ANSI Color = 1 << 24
	RGB  Color = 1 << 25
)

var ansiNames = [...]string{"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"}

// ParseColor reads "#rrggbb", "#rgb" or a name such as "cyan" or "bright-red", in any letter case.
func ParseColor(s string) (Color, bool) {
	s = strings.ToLower(strings.TrimSpace(s))
	if hex, ok := strings.CutPrefix(s, "#"); ok {
		if len(hex) == 3 {
			hex = string([]byte{hex[0], hex[0], hex[1], hex[1], hex[2], hex[2]})
		}
		n, err := strconv.ParseUint(hex, 16, 24)
		if err != nil || len(hex) != 6 {
			return 0, false
		}
		return RGB | Color(n), true
	}
	if s == "gray" || s == "grey" {
		return ANSI | 8, true
	}
	base := ANSI
	if rest, ok := strings.CutPrefix(s, "bright"); ok {
		s, base = strings.TrimLeft(rest, "-_ "), ANSI|8
	}
	for i, name := range ansiNames {
		if s == name {
			return base + Color(i), true
		}
	}
	return 0, false
}

// Attr is a set of text attributes.
type Attr uint16

// The attributes. The last three are not drawn: they say how text is copied.
const (
	Bold Attr = 1 << iota
	Dim
	Italic
	Underline
	Strike
	Reverse
	// Decor marks margins and borders, which are not copied.
	Decor
	// brokeAtSpace and brokeInWord mark the empty span that ends a line that was wrapped.
	brokeAtSpace
	brokeInWord
)

// Style is how text looks.
type Style struct {
	FG, BG Color
	Attr   Attr
	// Link is a web address or a path that the text leads to. A path becomes a link only if its file exists.
	Link string
}

// Over returns s with what it leaves open taken from base.
func (s Style) Over(base Style) Style {
	if s.FG == 0 {
		s.FG = base.FG
	}
	if s.BG == 0 {
		s.BG = base.BG
	}
	if s.Link == "" {
		s.Link = base.Link
	}
	s.Attr |= base.Attr
	return s
}

// Span is a run of text in one style. It holds no control character, not even a tab.
type Span struct {
	Text string
	Style
}

// Span returns text in this style.
func (s Style) Span(text string) Span { return Span{text, s} }

// Span returns text in this colour.
func (c Color) Span(text string) Span { return Span{text, Style{FG: c}} }

// Bold returns bold text in this colour.
func (c Color) Bold(text string) Span { return Span{text, Style{FG: c, Attr: Bold}} }

// Decor returns text in this colour that is not copied.
func (c Color) Decor(text string) Span { return Span{text, Style{FG: c, Attr: Decor}} }

// Gap returns n cells of margin.
func Gap(n int) Span { return Span{strings.Repeat(" ", max(n, 0)), Style{Attr: Decor}} }
