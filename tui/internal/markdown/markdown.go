// Package markdown lays out GitHub-flavoured Markdown as styled lines.
package markdown

import (
	"fmt"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	east "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"

	"kcode.invalid/kcode.git/tui/internal/highlight"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

const (
	// maxLine is the longest line that is parsed. Parsing a line can take time in the square of its
	// length, so text with a longer one is shown as it is.
	maxLine = 20_000
	// maxParts bounds the numbered lists that one line opens, and the columns to which a table's rows are filled up.
	maxParts = 100
	// minWidth is the least room in which lists and quotes still indent.
	minWidth = 8
	// proseWidth is the longest row of running text, however wide the window. Tables and code may be wider.
	proseWidth = 100
)

var gfm = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser(), extension.NewTaskListItemParser()))
})

// Render lays out text from outside in rows of at most width cells.
func Render(source string, width int) []styled.Line {
	if source = styled.Clean(source); tooCostly(source) {
		return styled.Paragraphs(source, styled.Style{}, width)
	}
	r := renderer{[]byte(source)}
	return r.children(gfm().Parse(r.source), width, true)
}

func tooCostly(source string) bool {
	for line := range strings.Lines(source) {
		markers := line[:len(line)-len(strings.TrimLeft(line, " >-+*0123456789.)"))]
		if len(line) > maxLine || strings.Count(markers, ". ")+strings.Count(markers, ") ") > maxParts ||
			strings.Trim(line, "|-: >\n") == "" && strings.Count(line, "|") > maxParts+1 {
			return true
		}
	}
	return false
}

// CodeBlocks returns the content of each fenced code block.
func CodeBlocks(source string) (blocks []string) {
	if tooCostly(source) {
		return nil
	}
	data := []byte(source)
	_ = ast.Walk(gfm().Parse(data), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if code, ok := n.(*ast.CodeBlock); ok && entering && code.CodeBlockKind == ast.CodeBlockKindFenced {
			blocks = append(blocks, code.Value.Str(data))
		}
		return ast.WalkContinue, nil
	})
	return blocks
}

type renderer struct{ source []byte }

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
	case *ast.Paragraph:
		if !n.HasChildren() {
			return nil
		}
		return wrap(r.inline(n, styled.Style{}), min(width, proseWidth))
	case *ast.Heading:
		style := styled.Style{FG: styled.Heading, Attr: styled.Bold}
		if n.Level == 1 {
			style.Attr |= styled.Underline
		} else if n.Level > 2 {
			style.FG = 0
		}
		return wrap(r.inline(n, style), min(width, proseWidth))
	case *ast.ThematicBreak:
		return []styled.Line{{styled.Border.Span(strings.Repeat("─", max(min(width, 40), 1)))}}
	case *ast.CodeBlock:
		return r.code(n, width)
	case *ast.HTMLBlock:
		return styled.Paragraphs(n.Value.Str(r.source), styled.Style{}, width)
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

func (r renderer) code(n *ast.CodeBlock, width int) []styled.Line {
	language, _ := n.Language(r.source)
	var rows []styled.Line
	margin := styled.Gap(min(1, width/minWidth))
	for _, line := range highlight.Lines(strings.TrimSuffix(n.Value.Str(r.source), "\n"), language) {
		rows = append(rows, line.Fold(width-2*len(margin.Text))...)
	}
	return styled.Fill(styled.Indent(rows, margin, margin), width, styled.Surface)
}

func (r renderer) list(list *ast.List, width int) []styled.Line {
	var out []styled.Line
	number, digits := list.Start, len(fmt.Sprint(list.Start+list.ChildCount()-1))
	for item := list.FirstChild(); item != nil; item, number = item.NextSibling(), number+1 {
		marker, color := "", styled.Muted
		if list.IsOrdered() {
			marker = fmt.Sprintf("%*d. ", digits, number)
		}
		switch task, _ := extension.TaskStatusOf(item); {
		case task == extension.TaskStatusCompleted:
			marker, color = marker+"✓ ", styled.Success
		case task == extension.TaskStatusActive:
			marker += "○ "
		case list.IsOrdered():
		case list.Parent().Kind() == ast.KindListItem:
			marker = "◦ "
		default:
			marker = "• "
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
		out = append(out, styled.Indent(lines, color.Span(marker), styled.Gap(indent))...)
	}
	return out
}

func wrap(lines []styled.Line, width int) (rows []styled.Line) {
	for _, line := range lines {
		rows = append(rows, line.Wrap(width)...)
	}
	return rows
}
