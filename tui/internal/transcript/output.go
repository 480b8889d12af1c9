package transcript

import (
	"strings"

	"kcode.invalid/kcode.git/tui/internal/highlight"
	"kcode.invalid/kcode.git/tui/internal/markdown"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Report draws a command's Markdown. A patch in a diff fence gets a list of its files, and looks like an edit.
func Report(text string, width int) (lines []styled.Line) {
	add := func(part []styled.Line) {
		if len(lines) > 0 && len(part) > 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, part...)
	}
	for text != "" {
		var prose, patch string
		prose, patch, text = cutPatch(text)
		add(markdown.Render(prose, width))
		add(highlight.ParsePatch(patch).Lines(width))
	}
	return lines
}

// cutPatch splits text around the first diff fence that holds a patch.
func cutPatch(text string) (before, patch, after string) {
	at := 0
	for line := range strings.Lines(text) {
		fence, isDiff := strings.CutSuffix(line, "diff\n")
		if isDiff && len(fence) >= 3 && strings.Trim(fence, "`") == "" {
			patch, after, closed := strings.Cut(text[at+len(line):]+"\n", "\n"+fence+"\n")
			if !closed {
				break
			}
			if strings.Contains(patch, "diff --git ") || strings.Contains(patch, "\n+++ ") {
				return text[:at], patch, strings.TrimSpace(after)
			}
		}
		at += len(line)
	}
	return text, "", ""
}
