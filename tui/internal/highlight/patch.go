package highlight

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Patch is a diff of several files, as git or diff -u writes it.
type Patch struct {
	files []*patchFile
	// notes are the lines that belong to no file, such as "… and 12 more files".
	notes []string
}

// patchFile is one file's part of a patch.
type patchFile struct {
	// from is the old name. It differs from name only after a rename.
	from, name       string
	created, removed bool
	binary           bool
	mode             string
	// named says that its "+++" line has been read, so that the next "---" starts another file.
	named bool
	hunks strings.Builder
}

// ParsePatch reads a patch from outside.
func ParsePatch(text string) *Patch {
	p := &Patch{}
	left := 0 // how many lines the hunk still has, with one that both sides share counted twice
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		switch {
		case left > 0 && (line == "" || line[0] == ' '):
			left -= 2
		case left > 0 && (line[0] == '+' || line[0] == '-'):
			left--
		case strings.HasPrefix(line, `\`):
		case strings.HasPrefix(line, "@@ -") && len(p.files) > 0:
			_, _, left = hunkHeader(line)
		default:
			left = 0
			p.readHeader(line)
			continue
		}
		if n := len(p.files); n > 0 {
			p.files[n-1].hunks.WriteString(line + "\n")
		}
	}
	return p
}

// current returns the file whose header is being read, and starts one if the last is complete.
func (p *Patch) current() *patchFile {
	if n := len(p.files); n == 0 || p.files[n-1].named || p.files[n-1].binary {
		p.files = append(p.files, &patchFile{})
	}
	return p.files[len(p.files)-1]
}

func (p *Patch) readHeader(line string) {
	var rest string
	starts := func(prefix string) (found bool) {
		rest, found = strings.CutPrefix(line, prefix)
		return found
	}
	switch {
	case starts("diff --git "):
		// Unless the file was renamed, which later lines then say, the two names are as long as each other.
		name := fileName(strings.TrimPrefix(rest[len(rest)/2:], " "), "b/")
		p.files = append(p.files, &patchFile{from: name, name: name})
	case starts("rename from "):
		p.current().from = fileName(rest, "")
	case starts("rename to "):
		p.current().name = fileName(rest, "")
	case starts("new file mode "):
		p.current().created = true
	case starts("deleted file mode "):
		p.current().removed = true
	case starts("new mode "):
		p.current().mode = rest
	case starts("--- "):
		p.current().setOld(rest)
	case starts("+++ "):
		f := p.current()
		f.setNew(rest)
		f.named = true
	case starts("Binary files "):
		f := p.current()
		if before, after, ok := strings.Cut(strings.TrimSuffix(rest, " differ"), " and "); ok && f.name == "" {
			f.setOld(before)
			f.setNew(after)
		}
		f.binary = true
	case starts("index "), starts("old mode "), starts("similarity index "), line == "":
	default:
		p.notes = append(p.notes, line)
	}
}

const noFile = "/dev/null"

func (f *patchFile) setOld(name string) {
	f.created = f.created || name == noFile
	f.from = fileName(name, "a/")
}

func (f *patchFile) setNew(name string) {
	f.removed = f.removed || name == noFile
	f.name = fileName(name, "b/")
	if f.removed {
		f.name = f.from
	}
	if f.created {
		f.from = f.name
	}
}

// fileName reads a name that git may have quoted, or that a date may follow.
func fileName(text, prefix string) string {
	text, _, _ = strings.Cut(text, "\t")
	if unquoted, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		text = unquoted
	}
	return strings.TrimPrefix(text, prefix)
}

func (f *patchFile) title() string {
	name := f.name
	if f.from != f.name {
		name = f.from + " → " + f.name
	}
	return plain.Line(plain.Visible(name))
}

// summary is the file's row in the list, with its name in a column of that many cells.
func (f *patchFile) summary(diff *Diff, column int) styled.Line {
	mark := styled.Warning.Span("M ")
	switch {
	case f.created:
		mark = styled.Added.Span("A ")
	case f.removed:
		mark = styled.Removed.Span("D ")
	case f.from != f.name:
		mark = styled.Info.Span("R ")
	}
	var facts []styled.Line
	if diff.Len() > 0 {
		facts = append(facts, diff.Stat())
	}
	if f.binary {
		facts = append(facts, styled.Line{styled.Faint.Span("binary or too large")})
	}
	if f.mode != "" {
		facts = append(facts, styled.Line{styled.Faint.Span("mode " + plain.Line(f.mode))})
	}
	title := styled.Line{mark, styled.Style{Link: f.name}.Span(f.title()), styled.Gap(max(column-styled.Width(f.title()), 0) + 2)}
	return append(title, styled.Join(styled.Faint.Span(" · "), facts...)...)
}

// Draw returns a list of the files, and the changed lines of each that has any, with a blank row before each.
func (p *Patch) Draw(width int) (list, changes []styled.Line) {
	var total Diff
	column := 0
	for _, f := range p.files {
		column = max(column, min(styled.Width(f.title()), width/2))
	}
	for _, f := range p.files {
		diff := parseHunks(f.hunks.String(), f.name)
		total.Added += diff.Added
		total.Removed += diff.Removed
		list = append(list, f.summary(diff, column).Wrap(width)...)
		if diff.Len() > 0 {
			title := styled.Line{styled.Style{FG: styled.Text, Attr: styled.Bold, Link: f.name}.Span(f.title())}
			changes = append(changes, slices.Concat([]styled.Line{nil}, title.Fold(width), diff.Lines(width, diff.Len()))...)
		}
	}
	if len(p.files) > 1 {
		list = append(list, append(styled.Line{styled.Muted.Span(fmt.Sprintf("%d files  ", len(p.files)))}, total.Stat()...).Clip(width))
	}
	notes := styled.Paragraphs(strings.Join(p.notes, "\n"), styled.Style{FG: styled.Muted}, width)
	return append(list, notes...), changes
}
