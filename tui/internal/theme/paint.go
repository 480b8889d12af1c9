package theme

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Painter turns styled lines into what a terminal draws. It is not safe for concurrent use.
type Painter struct {
	colors [styled.Tokens]styled.Color
	mono   bool
	codes  map[styled.Style]string
	links  links
	// linking is false for a terminal so plain that it might print a link's escape code.
	linking bool
}

// Painter returns t's painter for a terminal. With 16 colours or none, every theme is [Terminal]:
// rounding a theme to so few would make text and background the same colour.
func (t *Theme) Painter(profile colorprofile.Profile, darkTerminal bool) *Painter {
	if profile <= colorprofile.ANSI {
		t, _ = Load(Terminal, nil) // bundled themes load
	}
	p := &Painter{colors: t.light, mono: profile < colorprofile.ANSI, codes: map[styled.Style]string{}}
	p.linking = profile > colorprofile.ANSI
	if t.appearance == "dark" || t.appearance != "light" && darkTerminal {
		p.colors = t.dark
	}
	if p.mono {
		clear(p.colors[:])
	}
	return p
}

// Paint returns lines as rows of exactly width cells. No control character in them gets through.
func (p *Painter) Paint(lines []styled.Line, width int) string {
	var b strings.Builder
	b.Grow(len(lines) * (width + 128))
	for i, line := range lines {
		if i > 0 {
			b.WriteByte('\n')
		}
		last := ""
		for _, span := range line.Pad(width) {
			if span.Text == "" {
				continue
			}
			if code := p.code(span.Style); code != last {
				b.WriteString(code)
				last = code
			}
			p.write(&b, span)
		}
		b.WriteString("\x1b[m")
	}
	return b.String()
}

func (p *Painter) write(b *strings.Builder, span styled.Span) {
	text := strings.Map(printable, span.Text)
	if p.linking {
		if address := p.links.address(span.Link); address != "" {
			text = ansi.SetHyperlink(address) + text + ansi.ResetHyperlink()
		}
	}
	b.WriteString(text)
}

func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

func (p *Painter) code(style styled.Style) string {
	style.Link = ""
	if code, ok := p.codes[style]; ok {
		return code
	}
	s := style.Over(styled.Style{FG: styled.Text, BG: styled.Background})
	fg, bg := p.resolve(s.FG), p.resolve(s.BG)
	// Where a token has no colour, an attribute keeps its meaning.
	if bg == 0 && (s.BG == styled.Selection || s.BG == styled.Accent) {
		fg, s.Attr = 0, s.Attr|styled.Reverse
	} else if fg == 0 && (s.FG == styled.Faint || s.FG == styled.Border || s.FG == styled.Comment) {
		s.Attr |= styled.Dim
	}
	code := "\x1b[0"
	for i, n := range "123497" { // in the order of the attributes
		if s.Attr&(1<<i) != 0 {
			code += ";" + string(n)
		}
	}
	code += sgr(fg, 30) + sgr(bg, 40) + "m"
	if len(p.codes) < 4096 { // a plugin can use any number of colours
		p.codes[style] = code
	}
	return code
}

func (p *Painter) resolve(c styled.Color) styled.Color {
	switch {
	case p.mono:
		return 0
	case c < styled.Tokens:
		return p.colors[c]
	}
	return c
}

func sgr(c, base styled.Color) string {
	switch {
	case c&styled.RGB != 0:
		return fmt.Sprintf(";%d;2;%d;%d;%d", base+8, c>>16&255, c>>8&255, c&255)
	case c&styled.ANSI != 0:
		return fmt.Sprintf(";%d", base+c&7+c>>3&1*60)
	}
	return ""
}
