// Package markdown lays out GitHub-flavoured Markdown as styled lines.
package markdown

import (
	"fmt"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"kcode.invalid/kcode.git/tui/internal/highlight"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

const (
	// maxLine is the longest line that is parsed. Parsing a line can take time in the square of its
	// length, so text with a longer one is shown as it is.
	maxLine = 20_000
	// minWidth is the least room in which lists and quotes still indent.
	minWidth = 8
)

var gfm = sync.OnceValue(func() parser.Parser {
	return goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList)).Parser()
})

// Render lays out text from outside in rows of at most width cells.
func Render(source string, width int) []styled.Line {
	return render(source, width, highlight.Lines)
}

func render(source string, width int, color func(code, language string) []styled.Line) []styled.Line {
	source = styled.Clean(source)
	for line := range strings.Lines(source) {
		if len(line) > maxLine {
			return styled.Paragraphs(source, styled.Style{}, width)
		}
	}
	r := renderer{source: []byte(source), color: color}
	return r.children(gfm().Parse(text.NewReader(r.source)), width, true)
}

// CodeBlocks returns the content of each fenced code block.
func CodeBlocks(source string) (blocks []string) {
	data := []byte(source)
	_ = ast.Walk(gfm().Parse(text.NewReader(data)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering && n.Kind() == ast.KindFencedCodeBlock {
			blocks = append(blocks, string(n.Lines().Value(data)))
		}
		return ast.WalkContinue, nil
	})
	return blocks
}

type renderer struct {
	source []byte
	color  func(code, language string) []styled.Line
}

func (r renderer) children(parent ast.Node, width int, spaced bool) []styled.Line {
	var out []styled.Line
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		lines := r.block(n, width)
		if spaced && len(out) > 0 && len(lines) > 0 {
			out = append(out, nil)
		}
		out = append(out, lines...)
	}
	return out
}

func (r renderer) block(node ast.Node, width int) []styled.Line {
	switch n := node.(type) {
	case *ast.Paragraph, *ast.TextBlock:
		if !n.HasChildren() {
			return nil
		}
		return wrap(r.inline(n, styled.Style{}), width)
	case *ast.Heading:
		style := styled.Style{FG: styled.Heading, Attr: styled.Bold}
		if n.Level == 1 {
			style.Attr |= styled.Underline
		} else if n.Level > 2 {
			style.FG = 0
		}
		return wrap(r.inline(n, style), width)
	case *ast.ThematicBreak:
		return []styled.Line{{styled.Border.Span(strings.Repeat("─", max(min(width, 40), 1)))}}
	case *ast.FencedCodeBlock:
		return r.code(n, string(n.Language(r.source)), width)
	case *ast.CodeBlock:
		return r.code(n, "", width)
	case *ast.HTMLBlock:
		raw := string(n.Lines().Value(r.source))
		if n.HasClosure() {
			raw += string(n.ClosureLine.Value(r.source))
		}
		return styled.Paragraphs(raw, styled.Style{}, width)
	case *ast.Blockquote:
		if width < minWidth {
			break
		}
		lines := r.children(n, width-2, true)
		for i, line := range lines {
			lines[i] = line.On(styled.Style{FG: styled.Muted})
		}
		return styled.Indent(lines, styled.Border.Decor("▎ "), styled.Border.Decor("▎ "))
	case *ast.List:
		return r.list(n, width)
	case *east.Table:
		return r.table(n, width)
	}
	return r.children(node, width, true)
}

func (r renderer) code(n ast.Node, language string, width int) []styled.Line {
	var rows []styled.Line
	margin := styled.Gap(min(1, width/minWidth))
	for _, line := range r.color(strings.TrimSuffix(string(n.Lines().Value(r.source)), "\n"), language) {
		rows = append(rows, line.Fold(width-2*len(margin.Text))...)
	}
	return styled.Fill(styled.Indent(rows, margin, margin), width, styled.Surface)
}

func (r renderer) list(list *ast.List, width int) []styled.Line {
	var out []styled.Line
	number, digits := list.Start, len(fmt.Sprint(list.Start+list.ChildCount()-1))
	for item := list.FirstChild(); item != nil; item, number = item.NextSibling(), number+1 {
		marker := "• "
		if list.IsOrdered() {
			marker = fmt.Sprintf("%*d. ", digits, number)
		} else if list.Parent().Kind() == ast.KindListItem {
			marker = "◦ "
		}
		indent := styled.Width(marker)
		if width-indent < minWidth/2 {
			marker, indent = "", 0
		}
		lines := r.children(item, width-indent, !list.IsTight)
		if len(lines) == 0 {
			lines = []styled.Line{nil}
		}
		if !list.IsTight && len(out) > 0 {
			out = append(out, nil)
		}
		out = append(out, styled.Indent(lines, styled.Muted.Span(marker), styled.Gap(indent))...)
	}
	return out
}

func wrap(lines []styled.Line, width int) (rows []styled.Line) {
	for _, line := range lines {
		rows = append(rows, line.Wrap(width)...)
	}
	return rows
}
