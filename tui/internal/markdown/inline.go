package markdown

import (
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	east "github.com/yuin/goldmark/v2/extension/ast"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// inline returns a node's text, one line for each of the source's: in a conversation a line break is meant.
func (r renderer) inline(parent ast.Node, style styled.Style) []styled.Line {
	w := &inliner{source: r.source, lines: []styled.Line{nil}}
	w.children(parent, style)
	return w.lines
}

type inliner struct {
	source []byte
	lines  []styled.Line
}

func (w *inliner) add(text string, style styled.Style) {
	last := &w.lines[len(w.lines)-1]
	*last = append(*last, styled.Linked(strings.ReplaceAll(text, "\n", " "), style)...)
}

func (w *inliner) children(parent ast.Node, style styled.Style) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		w.node(n, style)
	}
}

func (w *inliner) node(node ast.Node, style styled.Style) {
	link := styled.Style{FG: styled.Link, Attr: styled.Underline}.Over(style)
	switch n := node.(type) {
	case *ast.Text:
		text := styled.Clean(n.Value.Value(w.source)) // an entity can spell a control code
		w.add(text, style)
		if n.SoftLineBreak() || n.HardLineBreak() {
			w.lines = append(w.lines, nil)
		}
	case *ast.CodeSpan:
		code := n.Value.Value(w.source)
		w.add(code, styled.Style{FG: styled.Code, Link: asPath(code)}.Over(style))
	case *ast.Emphasis:
		w.children(n, styled.Style{Attr: styled.Italic}.Over(style))
	case *ast.Strong:
		w.children(n, styled.Style{Attr: styled.Bold}.Over(style))
	case *east.Strikethrough:
		w.children(n, styled.Style{Attr: styled.Strike}.Over(style))
	case *ast.AutoLink:
		w.add(n.Label.Str(w.source), link)
	case *ast.Link:
		w.link(n, n.Destination.Value(w.source), link)
	case *ast.Image:
		w.link(n, n.Destination.Value(w.source), link)
	case *ast.RawHTML:
		if raw := n.Value.Str(w.source); strings.EqualFold(strings.Trim(raw, "</ >"), "br") {
			w.lines = append(w.lines, nil)
		} else {
			w.add(raw, style) // most often a type such as List<T>
		}
	default:
		w.children(node, style)
	}
}

// link shows where a link leads, so that its label cannot mislead.
func (w *inliner) link(n ast.Node, destination string, style styled.Style) {
	destination = plain.Line(destination)
	style.Link = destination
	w.children(n, style)
	if line := w.lines[len(w.lines)-1]; len(line) == 0 || line[len(line)-1].Text != destination {
		w.add(" ("+destination+")", styled.Style{FG: styled.Faint})
	}
}

// asPath returns a code span's text if it may name a file, and otherwise "".
func asPath(code string) string {
	if !strings.ContainsAny(code, "./") || strings.ContainsAny(code, " (){}*") {
		return ""
	}
	return code
}
