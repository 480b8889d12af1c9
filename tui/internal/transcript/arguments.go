package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/highlight"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Arguments lays out a call's arguments in full, with strings as they read and not as JSON spells them.
// It leaves out a string that is among those already shown.
func Arguments(raw json.RawMessage, width int, shown ...string) (lines []styled.Line) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return styled.Paragraphs(styled.Visible(string(raw)), styled.Style{}, width)
	}
	for decoder.More() {
		var value json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			break
		}
		text, language := string(value), "json"
		if value[0] == '"' && json.Unmarshal(value, &text) == nil {
			if slices.Contains(shown, text) {
				continue
			}
			language = map[any]string{"command": "bash", "code": "typescript"}[key]
		}
		lines = append(lines, argument(fmt.Sprint(key), text, language, width)...)
	}
	return lines
}

func argument(name, text, language string, width int) []styled.Line {
	label := styled.Line{styled.Muted.Span(plain.Line(name) + ": ")}
	code := highlight.Lines(styled.Visible(strings.TrimRight(text, "\n")), language)
	if len(code) == 1 {
		return append(label, code[0]...).Wrap(width)
	}
	lines := label.Wrap(width)
	for _, line := range code {
		lines = append(lines, styled.Indent(line.Fold(width-2), styled.Gap(2), styled.Gap(2))...)
	}
	return lines
}
