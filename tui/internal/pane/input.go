package pane

import (
	"slices"
	"strings"

	"kcode.invalid/kcode.git/tui/internal/complete"
	"kcode.invalid/kcode.git/tui/internal/editor"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/message"
)

// What a pane tells its parent about the draft.
type (
	// DraftEdited says that a key changed the text.
	DraftEdited struct{}
	// DraftReplaced says that the text or the cursor changed in another way, so that completions no longer apply.
	DraftReplaced struct{}
)

// DraftKey applies a key to the draft. history is what Up and Down step through, oldest first.
func (p *Pane) DraftKey(key keymap.Key, history []string) {
	text, cursor := p.Draft.Text(), p.Draft.Cursor()
	switch {
	case key.Action == keymap.Submit && strings.HasSuffix(text[:cursor], `\`):
		p.Draft.Replace(cursor-1, cursor, "\n") // for terminals that report no Shift+Enter
	case key.Action == keymap.Submit:
		p.SendDraft(false)
	case key.Action == keymap.Up && text == "" && p.hasQueued() && p.takeBack():
	case p.Draft.Update(key):
		if p.Draft.Text() != text {
			p.loop.Send(DraftEdited{})
			return
		}
	case key.Action == keymap.Up:
		p.recall.Step(&p.Draft, history, 1)
	case key.Action == keymap.Down:
		p.recall.Step(&p.Draft, history, -1)
	}
	p.loop.Send(DraftReplaced{})
}

func (p *Pane) hasQueued() bool {
	return len(p.Status.Queued) > 0 || slices.ContainsFunc(p.tasks, func(t *task) bool { return !t.started() })
}

// SendDraft sends the draft: now, which steers a running turn, or after that turn.
func (p *Pane) SendDraft(afterTurn bool) {
	if strings.TrimSpace(p.Draft.Value()) == "" {
		p.Feed.Follow()
		return
	}
	text, typed := p.TakeDraft()
	p.submit(&task{text: text, typed: typed, afterTurn: afterTurn, fromDraft: true})
}

// TakeDraft empties the draft, and returns it in full and as it was shown.
func (p *Pane) TakeDraft() (text, typed string) {
	typed = p.Draft.Text()
	p.endRecall()
	p.loop.Send(DraftReplaced{})
	return strings.TrimRight(strings.TrimLeft(p.Draft.Take(), "\n"), " \t\n"), typed
}

// endRecall keeps in the history a draft that the user has left for an earlier prompt.
func (p *Pane) endRecall() {
	p.loop.Send(message.Remember{Text: p.recall.End(&p.Draft), Unscreened: true})
}

// Paste puts text in the search field or the draft. The paths of images and PDFs become mentions.
func (p *Pane) Paste(text string) {
	if p.search != nil {
		p.search.Paste(text)
		p.Feed.Search(p.search.Text())
		return
	}
	before := p.Draft.Text()[:p.Draft.Cursor()]
	startsWord := before == "" || !strings.ContainsAny(before[:1], "!/") && strings.TrimRight(before, " \n") != before
	if paths := droppedFiles(text); paths != nil && startsWord {
		for _, path := range paths {
			p.mention(path)
		}
	} else {
		p.Draft.Paste(text)
	}
	p.loop.Send(DraftReplaced{})
}

func (p *Pane) mention(path string) {
	text := complete.MentionOf(path)
	if before := p.Draft.Text()[:p.Draft.Cursor()]; strings.TrimRight(before, " \n") == before && before != "" {
		text = " " + text
	}
	p.Draft.Paste(text)
}

// openSearch shows the search field in place of the draft.
func (p *Pane) openSearch() {
	p.search = &editor.Editor{OneLine: true, Placeholder: "Search the transcript"}
}

// Searching reports whether the search field is open.
func (p *Pane) Searching() bool { return p.search != nil }

// CloseSearch leaves the current match in sight.
func (p *Pane) CloseSearch() {
	p.search = nil
	p.Feed.Search("")
}

// SearchKey reports whether the search field is open and took the key.
func (p *Pane) SearchKey(key keymap.Key) bool {
	if p.search == nil {
		return false
	}
	switch before := p.search.Text(); key.Action {
	case keymap.Interrupt, keymap.Cancel:
		p.CloseSearch()
	case keymap.Submit, keymap.Up, keymap.Search:
		p.Feed.NextMatch(1)
	case keymap.Newline, keymap.Down:
		p.Feed.NextMatch(-1)
	default:
		if !p.search.Update(key) {
			return false
		}
		if p.search.Text() != before {
			p.Feed.Search(p.search.Text())
		}
	}
	return true
}
