package sessionlog

import (
	"slices"

	"kcode.invalid/kcode.git/core/model"
)

// Window is the entries of a conversation that the model still sees, as messages: the last summary,
// what it kept, and what came after. Whatever a repair or a summary has made unfit to send is gone from them.
type Window []Entry

// Window returns what the model would be sent now.
func (l *Log) Window() Window {
	t := l.tree
	start := 0
	for i, at := range slices.Backward(t.path) {
		if t.entries[at].Type == CompactionEntry {
			start = i
			break
		}
	}
	var window []Entry
	for _, at := range t.path[start:] {
		switch e := t.entries[at]; {
		case e.Type == MessageEntry:
			window = append(window, e)
		case e.Type == CompactionEntry:
			summary := model.Text(model.User, Note("The conversation so far, summarised:\n\n"+e.Text))
			window = append(window, Entry{Type: MessageEntry, Kind: SummaryKind, ID: e.ID, Message: &summary})
			for _, id := range e.Refs {
				if kept, ok := t.index[id]; ok && t.entries[kept].Type == MessageEntry {
					window = append(window, t.entries[kept])
				}
			}
			rewrite(window, withoutThinking)
		case e.Type == RepairEntry && e.Kind == "thinking":
			rewrite(window, withoutThinking)
		case e.Type == RepairEntry && e.Kind == "images":
			rewrite(window, withoutImages)
		}
	}
	return window
}

// SummaryKind marks the message that stands for a summary in a window. It is never stored.
const SummaryKind = "summary"

// Note marks text as kcode's own, in a message that has the user's role.
func Note(text string) string { return "<kcode>" + text + "</kcode>" }

// rewrite changes copies of the entries' messages. Their usage no longer tells their size.
func rewrite(window []Entry, change func([]model.Block) []model.Block) {
	for i, e := range window {
		message := *e.Message
		message.Blocks = change(slices.Clone(message.Blocks))
		window[i].Message, window[i].Usage = &message, nil
	}
}

func withoutThinking(blocks []model.Block) []model.Block {
	for i := range blocks {
		blocks[i].Replay = nil
	}
	return slices.DeleteFunc(blocks, func(b model.Block) bool { return b.Type == model.ThinkingBlock })
}

func withoutImages(blocks []model.Block) []model.Block {
	for i, b := range blocks {
		if len(b.Images) == 0 {
			continue
		}
		blocks[i].Images = nil
		blocks[i].Text += Note("An image was left out here, as the model service refused it.")
		if b.Type == model.ImageBlock {
			blocks[i].Type = model.TextBlock
		}
	}
	return blocks
}

// InterruptedCall is the result of a call whose outcome was never stored.
const InterruptedCall = "This call was interrupted, so its outcome is unknown. Check before you run it again."

// Messages turns a window into a request's messages. Each call is followed by exactly one result, in
// call order, whatever order the results were stored in and whether or not they were stored at all.
func (w Window) Messages() []model.Message {
	out := make([]model.Message, 0, len(w))
	var open map[string]int // where the result of each call of the latest reply goes
	for _, e := range w {
		switch m := *e.Message; m.Role {
		case model.ToolResult:
			for _, b := range m.Blocks {
				if at, ok := open[b.ID]; ok {
					out[at] = ResultMessage(b)
				}
			}
		case model.Assistant:
			if len(out) == 0 { // services want the user to speak first
				out = append(out, model.Text(model.User, Note("The start of this conversation was lost.")))
			}
			out, open = append(out, m), map[string]int{}
			for _, call := range m.Calls() {
				open[call.ID] = len(out)
				out = append(out, ResultMessage(model.Block{ID: call.ID, Text: InterruptedCall, IsError: true}))
			}
		default:
			out = append(out, m)
		}
	}
	return out
}

// ResultMessage returns the message that carries one call's result.
func ResultMessage(b model.Block) model.Message {
	b.Type = model.ResultBlock
	return model.Message{Role: model.ToolResult, Blocks: []model.Block{b}}
}

// Tokens returns a window's size: what the service last counted, plus an estimate of what came since.
func (w Window) Tokens() int {
	total := 0
	for _, e := range slices.Backward(w) {
		if e.Usage != nil && e.Usage.Total() > e.Usage.Output {
			return total + e.Usage.Total()
		}
		total += e.Message.Tokens()
	}
	return total
}
