package logstore

import (
	"maps"
	"slices"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// Window is the entries of a conversation that the model still sees, as messages: the last summary,
// what it kept, and what came after. Whatever a repair or a summary has made unfit to send is gone from them,
// and a result that was shortened has its shorter text.
type Window []sessionlog.Entry

// Window returns what the model would be sent now. The result is shared, and must not be changed.
func (l *Log) Window() Window {
	t, known := l.tree, &l.tree.window
	if known.length > len(t.path) || known.length > 0 && t.path[known.length-1] != known.last { // on another branch
		*known = knownWindow{}
	}
	for _, at := range t.path[known.length:] {
		e := &t.entries[at]
		if e.Type == sessionlog.CompactionEntry || e.Type == sessionlog.ShortenEntry || e.Type == sessionlog.RepairEntry {
			known.entries = t.buildWindow()
			break
		}
		if e.Type == sessionlog.MessageEntry {
			known.entries = append(known.entries, *e)
		}
	}
	if len(t.path) > 0 {
		known.length, known.last = len(t.path), t.path[len(t.path)-1]
	}
	return slices.Clip(known.entries)
}

// knownWindow is the window of the first length entries of the path, of which last is the last. Most entries
// only add to it, and a turn asks for it several times in each round.
type knownWindow struct {
	entries      Window
	length, last int
}

func (t *tree) buildWindow() Window {
	start := 0
	for i, at := range slices.Backward(t.path) {
		if t.entries[at].Type == sessionlog.CompactionEntry {
			start = i
			break
		}
	}
	window := make(Window, 0, len(t.path)-start)
	var shortened map[string]string
	var settled [2]string // where the last two clearings ended
	// A change to the conversation voids the signatures of the thinking in it, and the counts of its size.
	changed, imageless := 0, 0 // how many entries at the window's start that holds for
	for _, at := range t.path[start:] {
		switch e := &t.entries[at]; {
		case e.Type == sessionlog.MessageEntry:
			window = append(window, *e)
			continue
		case e.Type == sessionlog.CompactionEntry:
			window = t.appendSummary(window, e)
		case e.Type == sessionlog.RepairEntry && e.Kind == "images":
			imageless = len(window)
			continue
		case e.Type != sessionlog.ShortenEntry && (e.Type != sessionlog.RepairEntry || e.Kind != "thinking"):
			continue
		}
		changed = len(window)
		if e := &t.entries[at]; e.Type == sessionlog.ShortenEntry && len(e.Refs) > 0 {
			settled = [2]string{settled[1], e.Refs[0]}
		}
		if shortened == nil {
			shortened = map[string]string{}
		}
		maps.Copy(shortened, t.entries[at].Shortened)
	}
	for i := range window[:max(changed, imageless)] {
		e := &window[i]
		e.Usage = nil
		if text, ok := shortened[e.ID]; ok && e.HasRole(model.ToolResult) && len(e.Message.Blocks) > 0 {
			result := e.Message.Blocks[0]
			e.Message = new(ResultMessage(model.Block{ID: result.ID, Text: text, IsError: result.IsError}))
		}
		if e.ID == settled[0] || e.ID == settled[1] {
			e.Message = new(*e.Message)
			e.Message.Settled = true
		}
		if i < changed && e.HasRole(model.Assistant) {
			rewrite(e, withoutThinking)
		}
		if i < imageless {
			rewrite(e, withoutImages)
		}
	}
	return window
}

// appendSummary adds the message that stands for a compaction, and the entries that it kept.
func (t *tree) appendSummary(window Window, e *sessionlog.Entry) Window {
	text := "The conversation so far, summarised:\n\n" + e.Text
	if e.Attached != "" {
		text += "\n\n" + e.Attached
	}
	summary := model.Text(model.User, sessionlog.Note(text))
	window = append(window, sessionlog.Entry{Type: sessionlog.MessageEntry, Kind: SummaryKind, ID: e.ID, Message: &summary})
	for _, id := range e.Refs {
		if kept, ok := t.index[id]; ok && t.entries[kept].Type == sessionlog.MessageEntry {
			window = append(window, t.entries[kept])
		}
	}
	return window
}

// SummaryKind marks the message that stands for a summary in a window. It is never stored.
const SummaryKind = "summary"

// rewrite gives the entry a changed copy of its message.
func rewrite(e *sessionlog.Entry, change func([]model.Block) []model.Block) {
	message := *e.Message
	message.Blocks = change(slices.Clone(message.Blocks))
	e.Message = &message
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
		blocks[i].Text += sessionlog.Note("An image was left out here, as the model service refused it.")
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
	open := map[string]int{} // where the result of each call of the latest reply goes
	fillOpen := func() {
		for id, at := range open {
			if out[at].Role == "" {
				out[at] = ResultMessage(model.Block{ID: id, Text: InterruptedCall, IsError: true})
			}
		}
		clear(open)
	}
	for i := range w {
		switch m := *w[i].Message; m.Role {
		case model.ToolResult:
			for _, b := range m.Blocks {
				if at, ok := open[b.ID]; ok {
					out[at] = m
					if len(m.Blocks) > 1 || b.Type != model.ResultBlock {
						out[at] = ResultMessage(b)
					}
				}
			}
		case model.Assistant:
			if len(out) == 0 { // services want the user to speak first
				out = append(out, model.Text(model.User, sessionlog.Note("The start of this conversation was lost.")))
			}
			out = append(out, m)
			fillOpen()
			for _, b := range m.Blocks {
				if _, twice := open[b.ID]; b.Type == model.CallBlock && twice { // Only the first can have a result.
					out = append(out, ResultMessage(model.Block{ID: b.ID, Text: InterruptedCall, IsError: true}))
				} else if b.Type == model.CallBlock {
					open[b.ID] = len(out)
					out = append(out, model.Message{})
				}
			}
		default:
			out = append(out, m)
		}
	}
	fillOpen()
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
