package pane

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/markdown"
	"kcode.invalid/kcode.git/tui/internal/message"
	"kcode.invalid/kcode.git/tui/internal/transcript"
)

// Do applies an action on the session or its transcript, and reports whether it is one.
func (p *Pane) Do(action keymap.Action) bool {
	switch action {
	case keymap.SelectModel:
		p.submit(&task{text: "/model"})
	case keymap.SelectEffort:
		p.submit(&task{text: "/effort"})
	case keymap.CycleMode:
		p.cycleMode()
	case keymap.Search:
		p.openSearch()
	case keymap.CopyReply:
		p.loop.Send(p.CopyReply(false))
	case keymap.ExternalEditor:
		p.loop.Send(message.Edit{Text: p.Draft.Value(), Dir: p.Status.Dir})
	default:
		return p.Feed.Update(action)
	}
	return true
}

// CopyReply returns the message that copies the last reply's Markdown. With choose set, that offers the reply's
// code blocks too.
func (p *Pane) CopyReply(choose bool) tea.Msg {
	reply := p.Feed.Last(transcript.Assistant)
	if reply == nil {
		return message.Toast{Text: "There is no reply to copy yet"}
	}
	whole, blocks := message.Copy{Text: reply.Text}, markdown.CodeBlocks(reply.Text)
	if !choose || blocks == nil {
		return whole
	}
	items, chosen := []core.Item{{Label: "The whole reply"}}, []tea.Msg{whole}
	for i, code := range blocks {
		items = append(items, core.Item{Label: fmt.Sprint("Code block ", i+1), Detail: code})
		chosen = append(chosen, message.Copy{Text: code})
	}
	return message.Open{Dialog: dialog.NewPicker(dialog.Frame{Keys: p.keys, Title: "Copy"}, items, 0), Chosen: chosen}
}
