package transcript

import (
	"strings"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/markdown"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Kind says what a [Block] shows.
type Kind int

// The kinds.
const (
	User      Kind = iota // a prompt; From says who sent it, if not the user
	Assistant             // Markdown
	Thinking              // folded Markdown
	Tool                  // Call
	Output                // Markdown from the command named in From
	Note                  // plain text in Color, from From
	Summary               // folded Markdown under the title in From
	Aside                 // text for the model, shown under the title in From only while it is expanded
	Custom                // a plugin's entry, whose kind is in From
)

const (
	// margin is the cells left of a block's text, in which its mark stands.
	margin = 2
	// A prompt of more than longPrompt bytes, most often a paste, is folded to foldedPrompt rows.
	longPrompt   = 600
	foldedPrompt = 8
)

// Block is one item of a transcript. After changing one that was added, call [Block.Changed].
type Block struct {
	Kind  Kind
	Text  string
	From  string
	Color styled.Color
	Call  *Call

	live *liveText
	// flipped shows the block folded when the others are expanded, and the other way round.
	flipped bool
	// listed keeps a lookup out of any run, and run is the row of the one that ends here.
	listed   bool
	run      runRow
	revision int
	// drawn is the last layout and spare the one before, as mission control shows a block at two widths.
	drawn, spare drawing
	restyled     restyling
}

// liveText is a text that is still arriving.
type liveText struct {
	text   strings.Builder
	stream markdown.Stream
}

// Look is all that a block's layout depends on.
type Look struct {
	Width    int
	Expanded bool
	revision int
}

type drawing struct {
	look  Look
	lines []styled.Line
}

// Changed makes the block be laid out again.
func (b *Block) Changed() { b.revision++ }

// Append adds to the text of a block that is still arriving.
func (b *Block) Append(delta string) {
	if b.live == nil {
		b.live = &liveText{}
	}
	b.live.text.WriteString(delta)
	b.Text = b.live.text.String()
	b.Changed()
}

// Finish says that no more text will arrive.
func (b *Block) Finish() {
	b.live = nil
	b.Changed()
}

func (b *Block) foldable() bool {
	return b.Kind == Thinking || b.Kind == Tool || b.Kind == Summary || b.Kind == Aside || b.Kind == User && len(b.Text) > longPrompt
}

// lines returns the block's rows. Those of a reply lack their margin, so that a token need not copy them all.
func (b *Block) lines(look Look) (lines []styled.Line, indent int) {
	if r := b.restyled; r.lines != nil && r.look.Width == look.Width {
		return r.lines, 0
	}
	if b.drawn.look != look && b.drawn.look.revision == look.revision && b.live == nil {
		b.drawn, b.spare = b.spare, b.drawn
	}
	if b.drawn.look != look {
		b.drawn = drawing{look, b.draw(look)}
	}
	if b.Kind == Assistant {
		indent = margin
	}
	return b.drawn.lines, indent
}

func (b *Block) draw(look Look) []styled.Line {
	width, gap := max(look.Width-margin, 1), styled.Gap(margin)
	from := plain.Line(b.From)
	switch b.Kind {
	case User:
		lines := promptLines(b.Text, width-1, look.Expanded || !b.foldable())
		if from != "" {
			lines = append([]styled.Line{{styled.Muted.Decor(from)}}, lines...)
		}
		return styled.Fill(styled.Indent(lines, styled.Accent.Decor("❯ "), gap), look.Width, styled.Surface)
	case Assistant:
		return b.markdown(width)
	case Thinking:
		if b.live != nil {
			return b.folded("Thinking…", look)
		}
		return b.folded("Thought", look)
	case Summary, Aside:
		return b.folded(from, look)
	case Tool:
		return b.Call.draw(look.Width, look.Expanded)
	case Note:
		text, mark := b.Text, "· "
		if from != "" {
			text = from + ": " + text
		}
		switch b.Color {
		case styled.Error:
			mark = "✗ "
		case styled.Warning:
			mark = "! "
		}
		return styled.Indent(styled.Paragraphs(text, styled.Style{FG: b.Color}, width), b.Color.Decor(mark), gap)
	}
	lines := styled.Indent(b.report(width), gap, gap)
	if from == "" {
		return lines
	}
	return append([]styled.Line{{styled.Faint.Decor("❯ "), styled.Muted.Span(from)}}, lines...)
}

// promptLines lays out only the start of a prompt that is folded, since a paste may be megabytes long. The
// rest is counted by its line breaks.
func promptLines(text string, width int, whole bool) []styled.Line {
	const start = 64 << 10
	if whole || len(text) <= start {
		return fold(styled.Paragraphs(text, styled.Style{}, width), foldedPrompt, whole)
	}
	lines := styled.Paragraphs(text[:start], styled.Style{}, width)
	shown := min(len(lines), foldedPrompt)
	return append(lines[:shown], more(len(lines)-shown+strings.Count(text[start:], "\n"), "more line"))
}

func (b *Block) report(width int) []styled.Line {
	if b.Kind == Output {
		return Report(b.Text, width)
	}
	return b.markdown(width)
}

func (b *Block) markdown(width int) []styled.Line {
	if b.live != nil {
		return b.live.stream.Render(b.Text, width)
	}
	return markdown.Render(b.Text, width)
}

// folded draws a title with a glimpse of the text or, expanded, all of it.
func (b *Block) folded(title string, look Look) []styled.Line {
	quiet := styled.Style{FG: styled.Muted, Attr: styled.Italic}
	if look.Expanded {
		lines := []styled.Line{{styled.Faint.Decor("▾ "), quiet.Span(title)}}
		for _, line := range b.markdown(max(look.Width-margin, 1)) {
			lines = append(lines, append(styled.Line{styled.Gap(margin)}, line.On(quiet)...))
		}
		return lines
	}
	if b.Kind == Aside {
		return nil
	}
	text := strings.TrimSpace(b.Text)
	glimpse, _, _ := strings.Cut(text, "\n")
	if b.live != nil {
		glimpse = text[strings.LastIndexByte(text, '\n')+1:]
	}
	glimpse = strings.TrimLeft(glimpse[:styled.Fit(glimpse, 2*look.Width)], "# ")
	glimpse = plain.Line(strings.NewReplacer("**", "", "`", "").Replace(glimpse))
	return []styled.Line{styled.Line{styled.Faint.Decor("▸ "), quiet.Span(title), styled.Faint.Span("  " + glimpse)}.Clip(look.Width)}
}
