// Package plain keeps untrusted text plain, in a terminal and in Markdown.
//
// It is for kcode's own modules, and may change in any release.
package plain

import (
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text removes escape sequences, control characters and direction overrides from s, and keeps
// newlines and tabs. A carriage return ends a line, so that it cannot hide what came before it.
func Text(s string) string {
	if !strings.ContainsFunc(s, suspect) {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		s = s[size:]
		switch {
		case r == '\x1b':
			s = s[sequence(s):]
		case r == '\r' && !strings.HasPrefix(s, "\n"):
			out.WriteByte('\n')
		case r == unicode.ReplacementChar || !suspect(r):
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Redrawn returns a command's output with only the last state of each line that carriage returns have redrawn,
// as those of a progress bar do.
func Redrawn(output string) string {
	if !strings.Contains(output, "\r") {
		return output
	}
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return strings.Join(lines, "\n")
}

// Visible is for text that the user must judge, such as a command to approve. It spells out control and invisible
// characters, where [Text] would hide what is inside an escape sequence. Newlines, tabs and the joiner of emoji stay.
func Visible(s string) string {
	var out strings.Builder
	for _, r := range s {
		if r != '\n' && r != '\t' && r != '\u200d' && (unicode.IsControl(r) || unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp)) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Line is [Text] on one line, with each run of white space as one space.
func Line(s string) string { return strings.Join(strings.Fields(Text(s)), " ") }

// Clip is [Line], cut to at most n characters with an ellipsis.
func Clip(s string, n int) string {
	var runes []rune
	for word := range strings.FieldsSeq(Text(s)) {
		if len(runes) > n { // the rest may be megabytes
			break
		}
		if len(runes) > 0 {
			runes = append(runes, ' ')
		}
		runes = append(runes, []rune(word[:min(len(word), (max(n, 0)+1)*utf8.UTFMax)])...)
	}
	if len(runes) <= n {
		return string(runes)
	}
	return string(runes[:max(n-1, 0)]) + "…"
}

// Ends keeps about limit bytes of a long text, half from its start and half from its end, and says
// between them how much is left out.
func Ends(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", text[:limit/2], len(text)-limit, text[len(text)-limit/2:]), "")
}

// suspect includes the replacement character, which stands for bytes that are not UTF-8.
func suspect(r rune) bool {
	override := r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
	return override || r == unicode.ReplacementChar || unicode.IsControl(r) && r != '\n' && r != '\t'
}

// sequence returns how many of the bytes after an ESC belong to it.
func sequence(rest string) int {
	if len(rest) == 0 {
		return 0
	}
	n, parameters := 0, byte(0x2f)
	switch rest[0] {
	case ']', 'P', 'X', '^', '_':
		// A string runs to its terminator, but never hides more than the rest of its line.
		for n < len(rest) && rest[n] != '\a' && rest[n] != '\x1b' && rest[n] != '\n' {
			n++
		}
		return n
	case '[':
		n, parameters = 1, 0x3f
	}
	for n < len(rest) && rest[n] >= 0x20 && rest[n] <= parameters {
		n++
	}
	if n < len(rest) && rest[n] > parameters && rest[n] < 0x7f {
		n++
	}
	return n
}

// Number writes a count with commas between its thousands.
func Number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}

// Count returns a number with its noun, such as "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Relative returns a path as it is best shown: from dir and with slashes if it lies below dir, and otherwise as it is.
func Relative(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return path
}

// Spent writes a cost in brief: a cent at least unless it is nothing, and with a + if it is only the part whose price is known.
func Spent(amount float64, partial bool) string {
	if amount > 0 {
		amount = max(amount, 0.01)
	}
	text := "$" + strconv.FormatFloat(amount, 'f', 2, 64)
	if partial {
		return text + "+"
	}
	return text
}

// Dollars writes an amount with cents, and one below a dollar with as many places as its first three digits need.
func Dollars(amount float64) string {
	places := 2
	if amount > 0 && amount < 1 {
		places = 2 - int(math.Floor(math.Log10(amount)))
	}
	text := strconv.FormatFloat(amount, 'f', places, 64)
	cents := len(text) - places + 2
	return "$" + text[:cents] + strings.TrimRight(text[cents:], "0")
}
