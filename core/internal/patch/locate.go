package patch

import (
	"fmt"
	"slices"
	"strings"
)

// Edit replaces a file's lines from Start up to End, which count from 0.
type Edit struct {
	Start, End int
	Lines      []string
}

// MissError is the error for a hunk whose lines are not in the file.
type MissError struct {
	// Hunk counts from 1.
	Hunk int
	// Lines are those that the hunk expects.
	Lines []string
}

func (e *MissError) Error() string { return fmt.Sprintf("hunk %d was not found", e.Hunk) }

// Locate returns, in order, the edits that the hunks make to a file's lines. Each hunk comes after the one
// before it. A hunk that fits in several places must have an anchor, and then goes in the first after that.
func Locate(lines []string, hunks []Hunk) ([]Edit, error) {
	starts := make([]int, len(hunks))
	from := 0
	for i, hunk := range hunks {
		anchored, err := hunk.anchor(lines, from, i+1)
		if err != nil {
			return nil, err
		}
		if at := hunk.skipped(lines, anchored, hunks[:i], starts[:i]); at >= 0 {
			return nil, tooEarly(i+1, at)
		}
		start, err := hunk.first(lines, from, anchored, i+1)
		if err != nil {
			return nil, err
		}
		starts[i], from = start, start+len(hunk.expected())
	}
	if err := checkUnique(lines, hunks, starts); err != nil {
		return nil, err
	}
	var edits []Edit
	for i, hunk := range hunks {
		edits = append(edits, hunk.edits(starts[i])...)
	}
	return edits, nil
}

// expected returns the lines that the hunk takes the file to have.
func (h Hunk) expected() (lines []string) {
	for _, line := range h.Lines {
		if line.Mark != '+' {
			lines = append(lines, line.Text)
		}
	}
	return lines
}

// anchor returns the line of the hunk's last anchor, or 0 if it has none. The hunks before it end at earliest.
func (h Hunk) anchor(lines []string, earliest, number int) (anchored int, err error) {
	for _, anchor := range h.Anchors {
		// The anchor may be one that an earlier hunk has passed, as for two changes in one function.
		at := findAnchor(lines, anchor, max(earliest, anchored))
		if at < 0 {
			at = findAnchor(lines[:earliest], anchor, anchored)
		}
		if at < 0 {
			return 0, fmt.Errorf(`no line starts with %.200q, which hunk %d gives after "@@"`, anchor, number)
		}
		anchored = at
	}
	return anchored, nil
}

// skipped returns a place under the hunk's anchor that the hunks before it have passed over, or -1. Such a
// hunk is out of order, and any later place for it may be in another function.
func (h Hunk) skipped(lines []string, anchored int, before []Hunk, starts []int) int {
	last := len(before) - 1
	if len(h.Anchors) == 0 || h.AtEnd || last < 0 || anchored >= starts[last] {
		return -1
	}
	expected := h.expected()
	if len(expected) == 0 && anchored+1 < starts[last]+len(before[last].expected()) {
		return anchored + 1
	}
	if len(expected) == 0 || slices.Equal(h.Anchors, before[last].Anchors) { // it goes on in the same function
		return -1
	}
	for i, start := range starts {
		for at := anchored; at+len(expected) <= start; at++ {
			if fits(lines, at, expected) {
				return at
			}
		}
		anchored = max(anchored, start+len(before[i].expected()))
	}
	return -1
}

func tooEarly(number, at int) error {
	const format = `hunk %d fits at line %d, which is too early for its "@@" line, its "%s" or the hunk before it; ` +
		"give the hunks in the file's order"
	return fmt.Errorf(format, number, at+1, endOfFile)
}

// first returns the first place for the hunk at or after both a line and its anchor.
func (h Hunk) first(lines []string, from, anchored, number int) (int, error) {
	from = max(from, anchored)
	expected := h.expected()
	switch {
	case len(expected) == 0 && (h.AtEnd || len(h.Anchors) == 0):
		return len(lines), nil
	case len(expected) == 0:
		return max(from, anchored+1), nil
	case h.AtEnd:
		from = max(from, len(lines)-len(expected))
	}
	for at := from; at+len(expected) <= len(lines); at++ {
		if fits(lines, at, expected) {
			return at, nil
		}
	}
	for at := range from {
		if fits(lines, at, expected) {
			return 0, tooEarly(number, at)
		}
	}
	return 0, &MissError{number, expected}
}

// findAnchor prefers a line that is the anchor to one that only starts with it.
func findAnchor(lines []string, anchor string, from int) int {
	i := slices.IndexFunc(lines[from:], func(line string) bool { return strings.TrimSpace(line) == anchor })
	if i < 0 {
		i = slices.IndexFunc(lines[from:], func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), anchor) })
	}
	if i < 0 {
		return -1
	}
	return from + i
}

func fits(lines []string, at int, expected []string) bool {
	return at+len(expected) <= len(lines) && slices.Equal(lines[at:at+len(expected)], expected)
}

// checkUnique refuses a hunk with no anchor that would also fit further on, before the next hunk.
func checkUnique(lines []string, hunks []Hunk, starts []int) error {
	for i, hunk := range hunks {
		expected, limit := hunk.expected(), len(lines)
		if len(hunk.Anchors) > 0 || len(expected) == 0 {
			continue
		}
		if i+1 < len(hunks) {
			limit = starts[i+1]
		}
		for at := starts[i] + 1; at+len(expected) <= limit; at++ {
			if fits(lines, at, expected) {
				const format = `hunk %d fits at line %d and at line %d; add more of the lines around it, or name its function after "@@"`
				return fmt.Errorf(format, i+1, starts[i]+1, at+1)
			}
		}
	}
	return nil
}

// edits returns one edit for each run of removed and added lines.
func (h Hunk) edits(at int) (edits []Edit) {
	inRun := false
	for _, line := range h.Lines {
		if line.Mark == ' ' {
			inRun = false
			at++
			continue
		}
		if !inRun {
			edits = append(edits, Edit{Start: at, End: at})
			inRun = true
		}
		edit := &edits[len(edits)-1]
		if line.Mark == '+' {
			edit.Lines = append(edit.Lines, line.Text)
			continue
		}
		at++
		edit.End = at
	}
	return edits
}
