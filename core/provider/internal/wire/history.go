package wire

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/model"
)

// The longest call id and tool name that every service takes.
const (
	maxID   = 40
	maxName = 64
)

// maxSettled is how many of a request's four cache marks may go to settled messages.
const maxSettled = 2

// history is a conversation in a form that every service accepts: it starts and ends on the user's
// side, no role follows itself except for results, nothing is blank, ids are unique, and only the
// target's own thinking remains. The zero value is empty.
type history struct {
	messages []model.Message
	// rounds holds the places of the replies before which every call has had its result.
	rounds []int
	// settled counts the messages that are.
	settled int
	ids     callIDs
}

// add appends a copy of a message, as far as a target can be sent it.
func (h *history) add(t Target, m model.Message) {
	own := m.Model == t.Name
	m.Blocks = usable(m, own)
	if len(m.Blocks) == 0 {
		return
	}
	if !t.takesPDF() {
		withoutPDFs(m.Blocks)
	}
	allAnswered := len(h.ids.open) == 0
	h.ids.rewrite(m.Blocks, own)
	switch last := h.lastRole(); {
	case m.Role == model.User && last == model.User:
		previous := &h.messages[len(h.messages)-1]
		previous.Blocks = append(previous.Blocks, m.Blocks...)
		return
	case m.Role == model.Assistant && last == model.Assistant:
		h.messages = append(h.messages, model.Text(model.User, carryOn))
	}
	if m.Role == model.Assistant && allAnswered {
		h.rounds = append(h.rounds, len(h.messages))
	}
	m.Settled = m.Settled && h.settled < maxSettled
	if m.Settled {
		h.settled++
	}
	h.messages = append(h.messages, m)
}

// lastRole takes an empty history for one in which the user is to speak.
func (h *history) lastRole() model.Role {
	if len(h.messages) == 0 {
		return model.Assistant
	}
	return h.messages[len(h.messages)-1].Role
}

// whole returns the messages of a request.
func (h *history) whole() []model.Message {
	if h.lastRole() == model.Assistant {
		return append(slices.Clip(h.messages), model.Text(model.User, carryOn))
	}
	return h.messages
}

// recent returns where the last two rounds begin. Only in those does a later request differ: in its
// cache marks, and in what the user adds.
func (h *history) recent() int {
	if len(h.rounds) < 2 {
		return 0
	}
	return h.rounds[len(h.rounds)-2]
}

// carryOn stands where a service needs a user message and the conversation has none.
const carryOn = "Continue."

// usable returns a copy of the blocks of m that can be sent.
func usable(m model.Message, own bool) []model.Block {
	blocks := make([]model.Block, 0, len(m.Blocks))
	for _, b := range m.Blocks {
		if !own {
			b.Replay = nil
		}
		blank := strings.TrimSpace(b.Text) == ""
		switch {
		case b.Type == model.TextBlock && blank,
			b.Type == model.ThinkingBlock && len(b.Replay) == 0,
			b.Type == model.ImageBlock && len(b.Images) == 0:
			continue
		case b.Type == model.ResultBlock && blank && len(b.Images) > 0:
			b.Text = "(see the image)"
		case b.Type == model.ResultBlock && blank:
			b.Text = "(no output)"
		case b.Type == model.CallBlock:
			b.Name = legalName(b.Name)
			if len(b.Args) == 0 {
				b.Args = json.RawMessage("{}")
			}
		}
		blocks = append(blocks, b)
	}
	// Thinking that led to nothing is refused.
	for len(blocks) > 0 && blocks[len(blocks)-1].Type == model.ThinkingBlock {
		blocks = blocks[:len(blocks)-1]
	}
	return blocks
}

// legalName keeps a tool name that a model made up from failing every later request.
func legalName(name string) string {
	if name == "" {
		return "unnamed"
	}
	name = strings.Map(func(r rune) rune {
		if illegal(r) {
			return '_'
		}
		return r
	}, name)
	return name[:min(len(name), maxName)]
}

func illegal(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}

// callIDs renames calls, and their results with them. A new id depends only on what came before
// it, so it is the same in every request.
type callIDs struct {
	seen map[string]bool
	open []string
}

func (c *callIDs) rewrite(blocks []model.Block, own bool) {
	if c.seen == nil {
		c.seen = map[string]bool{}
	}
	for i := range blocks {
		b := &blocks[i]
		switch {
		case b.Type == model.ResultBlock && len(c.open) > 0:
			b.ID, c.open = c.open[0], c.open[1:]
		case b.Type == model.CallBlock:
			// A service gets its own ids back, whatever their form: some read the tool's name from them.
			foreign := !own && (len(b.ID) > maxID || strings.ContainsFunc(b.ID, illegal))
			for ; foreign || b.ID == "" || c.seen[b.ID]; foreign = false {
				b.ID = fmt.Sprintf("call_%.12x", sha256.Sum256(fmt.Append(nil, len(c.seen), b.ID)))
			}
			c.seen[b.ID] = true
			c.open = append(c.open, b.ID)
		}
	}
}

// toolsCalled declares the tools that messages call, for servers that want every one declared.
func toolsCalled(messages []model.Message) []model.ToolSpec {
	var tools []model.ToolSpec
	for _, m := range messages {
		for _, call := range m.Calls() {
			if !slices.ContainsFunc(tools, func(t model.ToolSpec) bool { return t.Name == call.Name }) {
				tools = append(tools, model.ToolSpec{Name: call.Name, Description: "Not available now.", Schema: json.RawMessage(`{"type":"object"}`)})
			}
		}
	}
	return tools
}
