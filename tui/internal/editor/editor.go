// Package editor is a text field of one or many lines, with readline keys.
package editor

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

const (
	// A paste of more lines or bytes than these is shown as one token.
	pasteLines = 10
	pasteBytes = 1500
	// maxShown is the same for text that is set, such as a prompt from the history, and for a paste into a field of one line.
	maxShown = 20_000
	maxUndo  = 200
)

// Editor is a text and a cursor. The zero value is an empty field of many lines.
type Editor struct {
	// OneLine turns line breaks into spaces.
	OneLine bool
	// Secret shows a dot for each character.
	Secret bool
	// Placeholder is shown while there is no text.
	Placeholder string

	state
	pastes []paste
	undo   []state
	cut    string
	last   keymap.Action // the last edit, so that a run of them is undone or yanked as one
	width  int
	top    int // the first row shown
	column int // the column that moving up and down aims at, plus one
}

type state struct {
	text   string
	cursor int
}

// paste is a long text, and the token that stands for it.
type paste struct{ token, text string }

const typing keymap.Action = "typing"

// Text returns the text as it is shown, with a token for each long paste.
func (e *Editor) Text() string { return e.text }

// Cursor returns the cursor's byte offset in [Editor.Text].
func (e *Editor) Cursor() int { return e.cursor }

// Value returns the text with its pastes in full.
func (e *Editor) Value() string { return e.expand(e.text) }

// expand returns text with each paste in place of its token.
func (e *Editor) expand(text string) string {
	var pairs []string
	for _, p := range e.pastes {
		if p.token == text {
			return p.text // it may be large, and needs no copy
		}
		pairs = append(pairs, p.token, p.text)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// Set replaces the text, as one step that can be undone.
func (e *Editor) Set(text string) {
	text = e.admit(text)
	if len(text) > maxShown {
		text = e.collapse(e.expand(text)) // a token inside a paste would stand for nothing
	}
	e.edit("", 0, len(e.text), text)
}

// Take returns the value and empties the editor.
func (e *Editor) Take() string {
	value := e.Value()
	e.state, e.undo, e.last, e.top = state{}, nil, "", 0
	e.pastes = slices.DeleteFunc(e.pastes, func(p paste) bool { return !strings.Contains(e.cut, p.token) })
	return value
}

// Replace puts text in place of the bytes from to to, and the cursor after it. A range outside the text
// or inside a character is moved to the nearest valid one.
func (e *Editor) Replace(from, to int, text string) {
	valid := func(at int) int {
		for at = min(max(at, 0), len(e.text)); at < len(e.text) && !utf8.RuneStart(e.text[at]); {
			at++
		}
		return at
	}
	e.edit("", valid(from), valid(max(from, to)), e.admit(text))
}

// Paste inserts text at the cursor.
func (e *Editor) Paste(text string) {
	text = e.admit(text)
	if len(text) > maxShown || !e.OneLine && (len(text) > pasteBytes || strings.Count(text, "\n") >= pasteLines) {
		text = e.collapse(text)
	}
	e.edit("", e.cursor, e.cursor, text)
}

// admit gives text from outside one kind of line break and no control codes.
func (e *Editor) admit(text string) string {
	text = plain.Text(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"))
	if e.OneLine {
		text = strings.ReplaceAll(strings.Trim(text, "\n"), "\n", " ")
	}
	return text
}

func (e *Editor) collapse(text string) string {
	size := fmt.Sprintf("%d characters", utf8.RuneCountInString(text))
	if lines := strings.Count(strings.TrimRight(text, "\n"), "\n") + 1; lines > 1 {
		size = fmt.Sprintf("%d lines", lines)
	}
	for n := 1; ; n++ {
		start := fmt.Sprintf("[Paste %d: ", n)
		if !strings.Contains(e.text, start) && !slices.ContainsFunc(e.pastes, func(p paste) bool { return strings.HasPrefix(p.token, start) }) {
			e.pastes = append(e.pastes, paste{start + size + "]", text})
			return start + size + "]"
		}
	}
}

func (e *Editor) edit(kind keymap.Action, from, to int, text string) {
	if from == to && text == "" {
		return
	}
	if kind == "" || kind != e.last || text == " " {
		e.undo = append(e.undo[max(len(e.undo)-maxUndo+1, 0):], e.state)
	}
	e.state = state{e.text[:from] + text + e.text[to:], from + len(text)}
	e.last, e.column = kind, 0
}

// kill cuts a range. Cuts in a row add up.
func (e *Editor) kill(kind keymap.Action, from, to int) {
	switch text := e.text[from:to]; {
	case text == "":
	case kind != e.last:
		e.cut = text
	case from < e.cursor:
		e.cut = text + e.cut
	default:
		e.cut += text
	}
	e.edit(kind, from, to, "")
}

// Update applies a key and reports whether it meant anything here. Up on the first row and down on the
// last do not, which leaves them for the history.
func (e *Editor) Update(key keymap.Key) bool {
	at := e.cursor
	switch key.Action {
	case keymap.Up:
		return e.moveRow(-1)
	case keymap.Down:
		return e.moveRow(1)
	case keymap.Left, keymap.Right, keymap.WordLeft, keymap.WordRight, keymap.LineStart, keymap.LineEnd:
		e.cursor, e.last, e.column = e.target(key.Action), "", 0
	case keymap.DeleteLeft:
		e.edit(key.Action, e.target(keymap.Left), at, "")
	case keymap.DeleteRight:
		e.edit(key.Action, at, e.target(keymap.Right), "")
	case keymap.DeleteWordLeft:
		e.kill(key.Action, e.target(keymap.WordLeft), at)
	case keymap.DeleteWordRight:
		e.kill(key.Action, at, e.target(keymap.WordRight))
	case keymap.DeleteToEnd:
		e.kill(key.Action, at, max(e.target(keymap.LineEnd), e.target(keymap.Right)))
	case keymap.ClearDraft:
		e.kill(key.Action, 0, len(e.text))
	case keymap.Yank:
		e.edit("", at, at, e.cut)
	case keymap.UndoEdit:
		if n := len(e.undo) - 1; n >= 0 {
			e.state, e.undo, e.last = e.undo[n], e.undo[:n], ""
		}
	case keymap.Newline:
		e.edit("", at, at, e.admit("\n"))
	default:
		e.edit(typing, at, at, e.admit(key.Text))
		return key.Text != ""
	}
	return true
}

// target returns where a movement leads. It passes over a paste's token as over one character.
func (e *Editor) target(move keymap.Action) int {
	before, after := e.text[:e.cursor], e.text[e.cursor:]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	inWord := func(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.M) || r == '_' }
	outside := func(r rune) bool { return !inWord(r) }
	to := e.cursor
	switch move {
	case keymap.LineStart:
		to = lineStart
	case keymap.LineEnd:
		line, _, _ := strings.Cut(after, "\n")
		to += len(line)
	case keymap.WordLeft:
		to = len(strings.TrimRightFunc(strings.TrimRightFunc(before, outside), inWord))
	case keymap.WordRight:
		to = len(e.text) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(after, outside), inWord))
	case keymap.Right:
		if after != "" {
			n, _ := styled.Cluster(after)
			to += n
		}
	case keymap.Left:
		to = max(to-1, 0)
		for at, n := lineStart, 0; at < e.cursor; at += n {
			to = at
			n, _ = styled.Cluster(before[at:])
		}
	}
	return e.outsideTokens(to, to > e.cursor)
}

func (e *Editor) outsideTokens(at int, forward bool) int {
	for _, t := range e.tokens() {
		if t.from < at && at < t.to {
			if forward {
				return t.to
			}
			return t.from
		}
	}
	return at
}

// extent is a range of bytes in the text.
type extent struct{ from, to int }

func (e *Editor) tokens() (found []extent) {
	for _, p := range e.pastes {
		for at := 0; ; {
			i := strings.Index(e.text[at:], p.token)
			if i < 0 {
				break
			}
			found = append(found, extent{at + i, at + i + len(p.token)})
			at += i + len(p.token)
		}
	}
	return found
}
