package transcript

import (
	"bytes"
	"encoding/json"

	"kcode.invalid/kcode.git/tui/internal/styled"
)

// restyling is a plugin's drawing of a block, which takes the place of the built-in one.
type restyling struct {
	look       Look
	generation int
	asking     bool
	lines      []styled.Line
}

// Request asks for a plugin's drawing of a block. Each must be answered with [Request.Answer].
type Request struct {
	// Kinds names the renderers that may draw the block, best first.
	Kinds []string
	Width int

	block      *Block
	look       Look
	generation int
}

// Unstyled returns a request for each block of the last view that has changed since it was last answered.
// A new generation, above 0, says that the renderers have changed.
func (m *Model) Unstyled(generation int) (requests []Request) {
	if len(m.shown) == 0 {
		return nil
	}
	// The blocks of a run count as shown, though only its last has a row.
	for _, b := range m.blocks[m.runStart(m.shown[0].block) : m.shown[len(m.shown)-1].block+1] {
		if r, look := &b.restyled, m.look(b); !r.asking && (r.look != look || r.generation != generation) {
			r.asking = true
			requests = append(requests, Request{b.rendererKinds(), look.Width, b, look, generation})
		}
	}
	return requests
}

// Answer gives the block's rows. With none, the built-in drawing is used.
func (r Request) Answer(lines []styled.Line) {
	r.block.restyled = restyling{look: r.look, generation: r.generation, lines: lines}
}

func (b *Block) rendererKinds() []string {
	switch b.Kind {
	case User:
		return []string{"user"}
	case Assistant:
		return []string{"assistant"}
	case Thinking:
		return []string{"thinking"}
	case Custom:
		return []string{b.From, "custom"}
	case Tool:
		if b.Call.State == Running {
			return []string{"tool_call"}
		}
		return []string{"tool_result"}
	}
	return nil
}

// Fields describes the block to a renderer.
func (r Request) Fields() map[string]any {
	b := r.block
	fields := map[string]any{
		"kind": r.Kinds[0], "width": r.Width, "text": b.Text, "live": b.live != nil, "folded": b.foldable() && !r.look.Expanded,
	}
	if c := b.Call; c != nil {
		var pretty bytes.Buffer
		_ = json.Indent(&pretty, c.Args, "", "  ") // arguments that are no JSON have no pretty form
		fields["name"], fields["input_summary"], fields["input_pretty"] = c.Name, c.Subject(), pretty.String()
		fields["output"], fields["is_error"], fields["duration_ms"] = c.result(), c.State > Done, c.Duration.Milliseconds()
	}
	return fields
}
