package hostapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

// readLines reads what a render function returned: a string, a span, or a list with an item for each
// line, which is a string, a span or a list of those.
func readLines(result json.RawMessage) ([][]core.Span, error) {
	var lines [][]core.Span
	for _, item := range items(result) {
		line := []core.Span{}
		for _, part := range items(item) {
			var span core.Span
			if json.Unmarshal(part, &span.Text) != nil && json.Unmarshal(part, &span) != nil {
				return nil, errors.New("it must return a string, a span such as {text = 'hi', fg = 'cyan'}, or a list of lines made of those")
			}
			for i, text := range strings.Split(span.Text, "\n") {
				if i > 0 {
					lines, line = append(lines, line), nil
				}
				span.Text = text
				line = append(line, span)
			}
		}
		lines = append(lines, line)
	}
	return lines, nil
}

// items returns the items of a list, and any other value on its own.
func items(value json.RawMessage) []json.RawMessage {
	var list wire.List[json.RawMessage]
	if len(value) > 0 && json.Unmarshal(value, &list) != nil {
		return []json.RawMessage{value}
	}
	return list
}

// Draft is the prompt that is being typed.
type Draft struct {
	Text string `json:"text"`
	// Cursor is a byte offset.
	Cursor int `json:"cursor"`
}

// Prefix returns the run of non-blank text that ends at the cursor.
func (d Draft) Prefix() string {
	before := d.Text[:max(0, min(d.Cursor, len(d.Text)))]
	return before[len(strings.TrimRightFunc(before, func(r rune) bool { return !unicode.IsSpace(r) })):]
}

// readCompletions reads what a completer returned. It drops an item whose range is not a part of the draft.
func (d Draft) readCompletions(result json.RawMessage) ([]core.Completion, error) {
	var completions []core.Completion
	for _, raw := range items(result) {
		var item struct {
			Value, Label, Detail string
			Range                json.RawMessage
		}
		if json.Unmarshal(raw, &item.Value) != nil && json.Unmarshal(raw, &item) != nil {
			return nil, errors.New("it must return a list of {value, label?, detail?, range?}")
		}
		if from, to, ok := d.readRange(item.Range); ok {
			label := cmp.Or(item.Label, item.Value)
			completions = append(completions, core.Completion{Value: item.Value, Label: label, Detail: item.Detail, From: from, To: to})
		}
	}
	return completions, nil
}

// readRange reads {FROM, TO} or {from = FROM, to = TO}. With neither, the range is that of the prefix.
func (d Draft) readRange(raw json.RawMessage) (from, to int, ok bool) {
	span := struct{ From, To int }{d.Cursor - len(d.Prefix()), d.Cursor}
	var pair [2]int
	if json.Unmarshal(raw, &pair) == nil {
		span.From, span.To = pair[0], pair[1]
	} else if raw != nil && json.Unmarshal(raw, &span) != nil {
		return 0, 0, false
	}
	inside := 0 <= span.From && span.From <= span.To && span.To <= len(d.Text)
	return span.From, span.To, inside && utf8.ValidString(d.Text[:span.From]) && utf8.ValidString(d.Text[span.To:])
}
