package files

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/internal/spill"
	"kcode.invalid/kcode.git/core/support/textfile"
)

const maxNearestLines, maxNearestLine = 40, 500

// missError is the error for text that is not in a file.
type missError struct{ message string }

func (e *missError) Error() string { return e.message }

// miss explains that old is not in a view. It shows the lines that were most likely meant, and where they
// differ. It never takes them for a match: whatever else the caller got wrong would go into the file.
// what names old, and replacement is what was to take its place, if that is known.
func miss(view, old, replacement, what string) error {
	if isBinary(view) {
		return errors.New("it is " + binaryAdvice)
	}
	lines := strings.Split(strings.TrimSuffix(textfile.TrimBOM(view), "\n"), "\n")
	wanted := strings.Split(strings.TrimSuffix(old, "\n"), "\n")
	message := what + builtin.NotFound
	bare, first, hasNumbers := withoutNumbers(wanted)
	if hasNumbers {
		wanted = bare
		message += " It has fs_read's line numbers in it; leave out each number and the tab after it."
	}
	start, found := nearest(lines, wanted)
	if hasNumbers && first <= len(lines) && (!found || strings.TrimSpace(lines[first-1]) == strings.TrimSpace(wanted[0])) {
		start, found = first-1, true
	}
	if done := matches(view, cmp.Or(replacement, old), true); len(done) == 1 && len(strings.TrimSpace(replacement)) >= minTelling {
		message += fmt.Sprintf(" new_string is already at %s, so the edit may have been made.", describeLines(view, done))
	}
	if !found {
		return &missError{message + " Nothing is like it; read the file again."}
	}
	near := lines[start:min(start+len(wanted), len(lines))]
	differs := firstDifference(near, wanted)
	if differs >= 0 && slices.Equal(strings.Fields(strings.Join(near, " ")), strings.Fields(strings.Join(wanted, " "))) {
		message += " Only the white space differs."
	}
	message += " The nearest text is:\n" + excerptAround(near, start, differs)
	if differs >= 0 {
		message += markDifference(near, wanted, start, differs)
	}
	return &missError{message}
}

// minTelling is the length from which finding a text in a file is more than chance.
const minTelling = 12

// withoutNumbers returns lines without the numbers that fs_read, or a tool like it, puts before them, if they
// all have those. first is the first line's number.
func withoutNumbers(lines []string) (bare []string, first int, ok bool) {
	for i, line := range lines {
		digits := strings.TrimLeft(line, " ")
		rest := strings.TrimLeft(digits, "0123456789")
		number, err := strconv.Atoi(digits[:len(digits)-len(rest)])
		if i == 0 {
			first = number
		}
		separator, size := utf8.DecodeRuneInString(rest)
		if err != nil || number != first+i || number == 0 || rest != "" && separator != '\t' && separator != '→' {
			return nil, 0, false
		}
		bare = append(bare, rest[size:])
	}
	return bare, first, slices.ContainsFunc(bare, func(line string) bool { return line != "" })
}

// firstDifference returns the index of the first wanted line that the file has otherwise, or -1. A passage
// may start and end in the middle of a line.
func firstDifference(near, wanted []string) int {
	last := len(wanted) - 1
	for i, line := range wanted {
		if i >= len(near) {
			return i
		}
		same := near[i] == line || i == 0 && strings.HasSuffix(near[i], line) || i == last && strings.HasPrefix(near[i], line)
		if !same && (last > 0 || !strings.Contains(near[i], line)) {
			return i
		}
	}
	return -1
}

// excerptAround numbers the lines, which begin at index start of the file. Of a long passage it takes those
// from just before the one that differs.
func excerptAround(near []string, start, differs int) string {
	skip := max(min(differs-3, len(near)-maxNearestLines), 0)
	var shown strings.Builder
	for i, line := range near[skip:min(len(near), skip+maxNearestLines)] {
		if len(line) > maxNearestLine {
			line = string(spill.WholeRunes([]byte(line[:maxNearestLine]))) + "…"
		}
		shown.WriteString(numbered(start+skip+i+1, line))
	}
	return shown.String()
}

// markDifference quotes both lines from just before their first difference, so that tabs and look-alike
// letters show.
func markDifference(near, wanted []string, start, differs int) string {
	if differs >= len(near) {
		return fmt.Sprintf("The file ends at line %d, and your text goes on.", start+len(near))
	}
	const before, width = 20, 80
	has, yours := []rune(near[differs]), []rune(wanted[differs])
	same := 0
	for same < min(len(has), len(yours)) && has[same] == yours[same] {
		same++
	}
	quote := func(line []rune) string {
		from := max(same-before, 0)
		return strconv.QuoteToASCII(string(line[from:min(len(line), from+width)]))
	}
	const format = "The first difference is at line %d, column %d:\nthe file has %s\nyou sent     %s"
	return fmt.Sprintf(format, start+differs+1, same+1, quote(has), quote(yours))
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
