package transcript

import (
	"strings"

	"kcode.invalid/kcode.git/tui/internal/highlight"
	"kcode.invalid/kcode.git/tui/internal/markdown"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Report draws a command's Markdown. In place of each patch in a diff fence it lists the files, and the changed
// lines of all follow at the end, so that every list can be seen without scrolling past a patch.
func Report(text string, width int) (lines []styled.Line) {
	add := func(part []styled.Line) {
		if len(lines) > 0 && len(part) > 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, part...)
	}
	var changes []styled.Line
	lists := 0
	for text != "" {
		var prose, patch string
		prose, patch, text = cutPatch(text)
		above := markdown.Render(prose, width)
		list, changed := highlight.ParsePatch(patch).Draw(width)
		add(above)
		add(list)
		lists += min(len(list), 1)
		if changes != nil && changed != nil && above != nil { // the heading says again whose changes these are
			changes = append(changes, nil, above[len(above)-1])
		}
		changes = append(changes, changed...)
	}
	if lists > 1 && changes != nil { // or the first changes would seem to belong to the last list
		add([]styled.Line{{styled.Border.Decor(strings.Repeat("─", min(width, 40)))}})
	}
	return append(lines, changes...)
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
