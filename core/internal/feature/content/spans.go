package content

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// inlineCommand is a command in a text, and where it stands there with its marks.
type inlineCommand struct {
	text       string
	start, end int
}

// inlineCommands finds the commands of a Markdown text. One is a code block whose opening fence is followed by
// an exclamation mark. Another is a code span of its own, on one line, after an exclamation mark that ends no
// word. So in "`wow!` and `ok`", " and " is prose and no command.
func inlineCommands(text string, fencesAreSamples bool) []inlineCommand {
	var found []inlineCommand
	var open struct { // the code block that the line is in
		fence       string
		start, body int
		isCommand   bool
	}
	start, at := 0, 0
	endBlock := func() {
		if open.fence == "" || !open.isCommand && !fencesAreSamples {
			found = append(found, commandsInBlock(text[:at], start)...)
		}
		start = at
	}
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		fence := trimmed[:backticksAt(trimmed, 0)]
		info := strings.TrimSpace(trimmed[len(fence):])
		isFence := len(fence) >= 3 && !strings.Contains(info, "`")
		if isFence || startsBlock(trimmed) {
			endBlock()
		}
		switch {
		case isFence && open.fence == "":
			open.fence, open.start, open.body, open.isCommand = fence, at+strings.Index(line, "`"), at+len(line), info == "!"
		case isFence && info == "" && len(fence) >= len(open.fence):
			if command := strings.TrimSpace(text[open.body:at]); open.isCommand && command != "" {
				found = append(found, inlineCommand{command, open.start, at + len(strings.TrimRight(line, "\n"))})
			}
			open.fence = ""
		}
		at += len(line)
		if isFence {
			start = at
		}
	}
	endBlock()
	return found
}

// startsBlock reports whether no code span can go on into a line: it is blank, a heading, a list item or a table's row.
func startsBlock(line string) bool {
	marker, _, _ := strings.Cut(line, " ")
	number := strings.TrimRight(marker, ".)")
	return strings.Trim(marker, "#-*+|") == "" || number != marker && strings.Trim(number, "0123456789") == ""
}

// commandsInBlock goes through the code spans of text from an offset on. As in CommonMark, a run of
// backticks is closed by the next run of the same length.
func commandsInBlock(text string, at int) []inlineCommand {
	var found []inlineCommand
	for at < len(text) {
		if text[at] == '\\' {
			at += 2
			continue
		}
		if text[at] != '`' {
			at++
			continue
		}
		ticks := backticksAt(text, at)
		end := spanEnd(text, at+ticks, ticks)
		if end < 0 {
			at += ticks
			continue
		}
		if ticks == 1 && endsInCommandMark(text[:at]) && !strings.ContainsAny(text[at+1:end-1], "`\n") {
			found = append(found, inlineCommand{text[at+1 : end-1], at - 1, end})
		}
		at = end
	}
	return found
}

func backticksAt(text string, at int) int {
	return len(text[at:]) - len(strings.TrimLeft(text[at:], "`"))
}

// spanEnd returns the offset past the next run of exactly so many backticks, or -1.
func spanEnd(text string, at, ticks int) int {
	for {
		i := strings.IndexByte(text[at:], '`')
		if i < 0 {
			return -1
		}
		run := backticksAt(text, at+i)
		at += i + run
		if run == ticks {
			return at
		}
	}
}

func endsInCommandMark(text string) bool {
	before, marked := strings.CutSuffix(text, "!")
	last, _ := utf8.DecodeLastRuneInString(before)
	return marked && !unicode.IsLetter(last) && !unicode.IsDigit(last) && !strings.ContainsRune("`\\!", last)
}
