// Package complete proposes commands, files and plugins' completions for the draft.
package complete

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui/internal/menu"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

const rows = 8

// Popup is a list of completions. A nil one has none.
type Popup struct {
	menu.Menu
	completion func(item int) core.Completion
}

func newPopup(items []core.Item, query string, completion func(item int) core.Completion) *Popup {
	p := &Popup{menu.Filter(items, query), completion}
	if p.Len() == 0 {
		return nil
	}
	return p
}

// Completion returns the one under the cursor.
func (p *Popup) Completion() core.Completion { return p.completion(p.Selected()) }

// View returns at most height rows.
func (p *Popup) View(width, height int) []styled.Line {
	return styled.Fill(p.Menu.View(width, min(rows, height)), width, styled.Surface)
}

// namesCommand reports whether the cursor is in the name of a slash command.
func namesCommand(text string, cursor int) bool {
	return cursor > 0 && text[0] == '/' && !strings.ContainsAny(text[1:cursor], "/ \t\n")
}

// Commands completes the name for which [namesCommand] holds.
func Commands(commands []core.Command, text string, cursor int) *Popup {
	items := make([]core.Item, len(commands))
	for i, c := range commands {
		items[i] = menu.Clean(core.Item{Label: "/" + c.Name, Detail: strings.TrimSpace(c.Description + "  " + c.Hint)})
	}
	return newPopup(items, text[1:cursor], func(i int) core.Completion {
		return core.Completion{Value: "/" + commands[i].Name + " ", To: cursor}
	})
}

// Argument returns where the argument of the slash command in text starts, or -1 if the cursor is not at its end.
func Argument(text string, cursor int) int {
	if cursor < len(text) || strings.Contains(text, "\n") || !strings.HasPrefix(text, "/") || !strings.Contains(text, " ") {
		return -1
	}
	return strings.IndexByte(text, ' ') + 1
}

// Choices completes the text for which [Argument] holds.
func Choices(choices []core.Item, text string) *Popup {
	start := Argument(text, len(text))
	items := make([]core.Item, len(choices))
	for i, choice := range choices {
		items[i] = menu.Clean(choice)
	}
	return newPopup(items, text[start:], func(i int) core.Completion {
		return core.Completion{Value: choices[i].Label, From: start, To: len(text)}
	})
}

// Mention returns where the @ of the mention that the cursor is at the end of is, or -1 if there is none.
func Mention(text string, cursor int) int {
	line := strings.LastIndexByte(text[:cursor], '\n') + 1
	if at := strings.LastIndex(text[line:cursor], `@"`); at >= 0 && startsMention(text, line+at) {
		// A path with spaces goes on while its quote is open, and after that of a folder.
		path, after, closed := strings.Cut(text[line+at+len(`@"`):cursor], `"`)
		if !closed || strings.HasSuffix(path, "/") && !strings.ContainsAny(after, " \t") {
			return line + at
		}
	}
	word := strings.LastIndexAny(text[:cursor], " \t\n") + 1
	for at := cursor - 1; at >= word; at-- {
		if text[at] == '@' && startsMention(text, at) {
			return at
		}
	}
	return -1
}

// startsMention reports whether an @ stands outside a word or an address. Wide scripts put no space before it.
func startsMention(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	return at == 0 || unicode.IsSpace(before) || strings.ContainsRune("(,（。、，；：！？「」『』", before) ||
		unicode.In(before, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// Files completes the word for which [Mention] holds. In a large project it takes a while.
func Files(paths []string, text string, cursor int) *Popup {
	start := Mention(text, cursor)
	items := make([]core.Item, len(paths))
	for i, path := range paths {
		items[i].Label = path // painting keeps a control code in a name from the terminal
	}
	return newPopup(items, strings.ReplaceAll(text[start+1:cursor], `"`, ""), func(i int) core.Completion {
		return core.Completion{Value: MentionOf(paths[i]), From: start, To: cursor}
	})
}

// MentionOf returns what is typed to attach a path.
func MentionOf(path string) string {
	endsMention := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) && r > unicode.MaxASCII }
	isFolder := strings.HasSuffix(path, "/")
	if strings.ContainsFunc(path, endsMention) || strings.TrimRight(path, ".,;:!?)") != path {
		path = `"` + path + `"`
	}
	if !isFolder { // in a folder, completion goes on
		path += " "
	}
	return "@" + path
}

// List shows completions in the order given.
func List(completions []core.Completion) *Popup {
	items := make([]core.Item, len(completions))
	for i, c := range completions {
		if c.Label == "" {
			c.Label = c.Value
		}
		items[i] = menu.Clean(core.Item{Label: c.Label, Detail: c.Detail})
	}
	return newPopup(items, "", func(i int) core.Completion { return completions[i] })
}
