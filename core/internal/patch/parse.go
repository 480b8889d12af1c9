// Package patch reads the patches that models of the GPT family write, and finds where their hunks go.
//
//	*** Begin Patch
//	*** Update File: a.py
//	*** Move to: b.py
//	@@ def total():
//	     n = 0
//	-    return n
//	+    return n + 1
//	*** Add File: c.txt
//	+text
//	*** Delete File: d.txt
//	*** End Patch
//
// A hunk has no line numbers. Its lines must be in the file exactly as it gives them.
package patch

import (
	"errors"
	"fmt"
	"strings"
)

// Action is what a patch does to a file.
type Action int

// The actions.
const (
	Add Action = iota
	Delete
	Update
)

// File is the part of a patch for one file.
type File struct {
	Action Action
	Path   string
	// MoveTo is the new path of a file that is updated, or "".
	MoveTo string
	// Content is that of a file that is added.
	Content string
	Hunks   []Hunk
}

// Hunk is one change, with the lines around it.
type Hunk struct {
	// Anchors are the lines after "@@", such as a class's and a function's, which come before the change.
	Anchors []string
	Lines   []Line
	// AtEnd says that the hunk reaches the end of the file.
	AtEnd bool
}

// Line is one of a hunk's. Mark is ' ', '-' or '+'.
type Line struct {
	Mark byte
	Text string
}

const (
	begin     = "*** Begin Patch"
	end       = "*** End Patch"
	endOfFile = "*** End of File"
)

// Parse reads a patch. It may stand in a here-document or a code fence, as models also write it.
func Parse(text string) ([]File, error) {
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), "\n")
	first := 0
	if len(lines) > 2 && (strings.Contains(lines[0], "<<") || strings.HasPrefix(lines[0], "```")) {
		first = 1
		if strings.TrimSpace(lines[len(lines)-1]) != end {
			lines = lines[:len(lines)-1]
		}
	}
	last := len(lines) - 1
	switch {
	case strings.TrimSpace(lines[first]) != begin:
		return nil, fmt.Errorf("a patch must start with the line %q", begin)
	case last == first || strings.TrimSpace(lines[last]) != end:
		return nil, fmt.Errorf("a patch must end with the line %q; if it was cut off, send it in smaller parts", end)
	}
	var p parser
	for i := first + 1; i < last; i++ {
		if err := p.line(lines[i]); err != nil {
			return nil, fmt.Errorf("line %d of the patch, %.80q, %w", i+1, lines[i], err)
		}
	}
	return p.finish()
}

type parser struct {
	files []File
	// added holds the lines of the file that is being added.
	added strings.Builder
	// blanks counts the empty lines that are not yet placed. Within a file they stand for empty lines
	// whose mark was left out, and before a header for nothing.
	blanks int
}

func (p *parser) line(line string) error {
	if line == "" {
		p.blanks++
		return nil
	}
	blanks := p.blanks
	p.blanks = 0
	for action, header := range []string{Add: "*** Add File:", Delete: "*** Delete File:", Update: "*** Update File:"} {
		if path, ok := strings.CutPrefix(line, header); ok {
			return p.start(Action(action), strings.TrimSpace(path))
		}
	}
	if len(p.files) == 0 || p.files[len(p.files)-1].Action == Delete {
		return errors.New(`must be "*** Add File: PATH", "*** Update File: PATH" or "*** Delete File: PATH"`)
	}
	file := &p.files[len(p.files)-1]
	if file.Action == Update {
		return file.update(line, blanks)
	}
	if line[0] != '+' && strings.TrimSpace(line) != endOfFile {
		return errors.New("must start with +, as each line of a new file does")
	}
	if line[0] == '+' {
		p.added.WriteString(strings.Repeat("\n", blanks) + line[1:] + "\n")
	}
	return nil
}

func (p *parser) start(action Action, path string) error {
	if path == "" {
		return errors.New("names no file")
	}
	p.endFile()
	p.files = append(p.files, File{Action: action, Path: path})
	return nil
}

func (p *parser) endFile() {
	if len(p.files) > 0 {
		p.files[len(p.files)-1].Content = p.added.String()
		p.added.Reset()
	}
}

func (p *parser) finish() ([]File, error) {
	p.endFile()
	if len(p.files) == 0 {
		return nil, errors.New("the patch names no file")
	}
	for i := range p.files {
		file := &p.files[i]
		if n := len(file.Hunks); n > 0 && len(file.Hunks[n-1].Lines) == 0 {
			file.Hunks = file.Hunks[:n-1]
		}
		if file.Action == Update && file.MoveTo == "" && len(file.Hunks) == 0 {
			return nil, fmt.Errorf("the patch has no lines for %s", file.Path)
		}
	}
	return p.files, nil
}

// update takes a line of a file that is updated, which came after so many empty ones.
func (f *File) update(line string, blanks int) error {
	if path, ok := strings.CutPrefix(line, "*** Move to:"); ok && len(f.Hunks) == 0 && strings.TrimSpace(path) != "" {
		f.MoveTo = strings.TrimSpace(path)
		return nil
	}
	header, isHeader := strings.CutPrefix(line, "@@")
	if len(f.Hunks) == 0 || isHeader && len(f.Hunks[len(f.Hunks)-1].Lines) > 0 {
		f.Hunks = append(f.Hunks, Hunk{})
	}
	hunk := &f.Hunks[len(f.Hunks)-1]
	switch {
	case isHeader:
		if anchor := anchorOf(header); anchor != "" {
			hunk.Anchors = append(hunk.Anchors, anchor)
		}
	case strings.TrimSpace(line) == endOfFile:
		hunk.AtEnd = true
	case line == `\ No newline at end of file`:
	case strings.IndexByte(" -+", line[0]) < 0:
		return errors.New(`must start with a space, - or +; "@@" starts the next hunk`)
	default:
		for range blanks {
			hunk.Lines = append(hunk.Lines, Line{Mark: ' '})
		}
		hunk.Lines = append(hunk.Lines, Line{line[0], line[1:]})
	}
	return nil
}

// anchorOf drops the line numbers of a unified diff's header, which models get wrong.
func anchorOf(header string) string {
	if numbers, rest, closed := strings.Cut(header, "@@"); closed && strings.Trim(numbers, " +-,0123456789") == "" {
		header = rest
	}
	return strings.TrimSpace(strings.TrimSuffix(header, " @@"))
}
