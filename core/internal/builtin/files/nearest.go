package files

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/internal/spill"
)

const maxNearestLines, maxNearestLine = 40, 500

// miss explains that old is not in text, and shows what comes nearest.
func miss(text, old string) error {
	if what := builtin.NotText([]byte(text[:min(len(text), builtin.Sniff)])); what != "" {
		return errors.New("it is " + what)
	}
	lines := strings.Split(strings.TrimSuffix(strings.TrimPrefix(text, builtin.BOM), "\n"), "\n")
	wanted := strings.Split(strings.TrimSuffix(old, "\n"), "\n")
	start, found := nearest(lines, wanted)
	if !found {
		return errors.New("old_string was not found, nor anything like it; read the file again")
	}
	near := lines[start:min(start+len(wanted), len(lines))]
	message := "old_string was not found."
	switch joined := strings.Join(near, "\n"); {
	case slices.Equal(strings.Fields(joined), strings.Fields(old)):
		message += " Only the white space differs."
	case !utf8.ValidString(joined):
		message += " \uFFFD marks bytes that are not UTF-8; match the text on one side of them."
	}
	// In a long passage, show the part where the two first differ.
	skip := 0
	for len(near)-skip > maxNearestLines && near[skip+1] == wanted[skip+1] {
		skip++
	}
	var shown strings.Builder
	for i, line := range near[skip:min(len(near), skip+maxNearestLines)] {
		if len(line) > maxNearestLine {
			line = string(spill.WholeRunes([]byte(line[:maxNearestLine]))) + "…"
		}
		shown.WriteString(numbered(start+skip+i+1, line))
	}
	return fmt.Errorf("%s The nearest text is:\n%s", message, shown.String())
}

// nearest returns where the run of lines most like wanted starts. Each line of the file that is in
// wanted votes for the start that this implies, as does each that resembles wanted's longest line.
func nearest(lines, wanted []string) (start int, found bool) {
	position, longest := map[string]int{}, 0
	for i, line := range slices.Backward(wanted) {
		position[strings.TrimSpace(line)] = i
		if len(strings.TrimSpace(line)) >= len(strings.TrimSpace(wanted[longest])) {
			longest = i
		}
	}
	anchor := strings.TrimSpace(wanted[longest])
	like, votes, best := newLikeness(anchor), make([]float64, len(lines)), 0.0
	vote := func(at int, weight float64) {
		at = max(at, 0)
		votes[at] += weight
		if votes[at] > best {
			start, best = at, votes[at]
		}
	}
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if at, ok := position[line]; ok {
			vote(i-at, float64(len(line)))
		} else if score := like.score(line); score > 0.3 {
			vote(i-longest, score*float64(len(anchor)))
		}
	}
	return start, best > 0
}

// likeness compares texts with one text by the pairs of bytes that they share, in linear time.
type likeness struct {
	pairs  *[1 << 16]bool
	length int
}

func newLikeness(text string) likeness {
	l := likeness{new([1 << 16]bool), len(text)}
	for i := 1; i < len(text); i++ {
		l.pairs[int(text[i-1])<<8|int(text[i])] = true
	}
	return l
}

// score is 0 for nothing in common, and near 1 for the same text.
func (l likeness) score(text string) float64 {
	shared := 0
	for i := 1; i < len(text); i++ {
		if l.pairs[int(text[i-1])<<8|int(text[i])] {
			shared++
		}
	}
	return 2 * float64(min(shared, l.length)) / float64(max(len(text)+l.length-2, 1))
}
