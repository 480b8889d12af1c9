package kage

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core"
)

// Lines reads what a render function returned: a string, a span, or a list with an item for each
// line, which is a string, a span or a list of those.
func Lines(result json.RawMessage) ([][]core.Span, error) {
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
	var list List[json.RawMessage]
	if len(value) > 0 && json.Unmarshal(value, &list) != nil {
		return []json.RawMessage{value}
	}
	return list
}

// Prefix returns the run of non-blank text that ends at the cursor.
func Prefix(text string, cursor int) string {
	before := text[:max(0, min(cursor, len(text)))]
	return before[len(strings.TrimRightFunc(before, func(r rune) bool { return !unicode.IsSpace(r) })):]
}

// Completions reads what an autocomplete provider returned for a draft. It drops an item whose range
// is not a part of the draft.
func Completions(result json.RawMessage, text string, cursor int) ([]core.Completion, error) {
	var completions []core.Completion
	for _, raw := range items(result) {
		var item struct {
			Value, Label, Detail string
			Range                json.RawMessage
		}
		if json.Unmarshal(raw, &item.Value) != nil && json.Unmarshal(raw, &item) != nil {
			return nil, errors.New("it must return a list of {value, label?, detail?, range?}")
		}
		span := struct{ From, To int }{cursor - len(Prefix(text, cursor)), cursor}
		if pair := [2]int{}; json.Unmarshal(item.Range, &pair) == nil {
			span.From, span.To = pair[0], pair[1]
		} else if item.Range != nil && json.Unmarshal(item.Range, &span) != nil {
			continue
		}
		if 0 <= span.From && span.From <= span.To && span.To <= len(text) && utf8.ValidString(text[:span.From]) && utf8.ValidString(text[span.To:]) {
			completions = append(completions, core.Completion{Value: item.Value, Label: cmp.Or(item.Label, item.Value), Detail: item.Detail, From: span.From, To: span.To})
		}
	}
	return completions, nil
}

// Key is what on_terminal_input sees.
type Key struct {
	Code  string `json:"code"`
	Char  string `json:"char,omitempty"`
	Ctrl  bool   `json:"ctrl"`
	Alt   bool   `json:"alt"`
	Shift bool   `json:"shift"`
}

// KeyOf reads a chord as [core.Keybinding] spells it.
func KeyOf(chord string) Key {
	var key Key
	chord, key.Ctrl = strings.CutPrefix(chord, "ctrl+")
	chord, key.Alt = strings.CutPrefix(chord, "alt+")
	chord, key.Shift = strings.CutPrefix(chord, "shift+")
	named := strings.Fields("enter esc tab backspace delete insert up down left right home end pageup pagedown f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12")
	switch {
	case chord == "space":
		key.Code, key.Char = "char", " "
	case utf8.RuneCountInString(chord) == 1:
		key.Code, key.Char = "char", chord
		if key.Shift {
			key.Char = strings.ToUpper(chord)
		}
	case chord == "tab" && key.Shift:
		key.Code = "backtab"
	case slices.Contains(named, chord):
		key.Code = chord
	default:
		key.Code = "other"
	}
	return key
}
