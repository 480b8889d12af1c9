//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
)

const finalReply = "All rounds have run."

// roundCommand prints a text that is not in the command itself, so only running it puts that in a request.
func roundCommand(round int) string { return fmt.Sprintf("echo round-$((%d + 1))-ran", round) }

// modelServer plays a model that runs some commands, one a round, and then replies. It speaks Anthropic's
// and OpenAI's Responses protocol, and parses nothing, so that its own time does not count.
type modelServer struct {
	*httptest.Server
	shellTool, shellArgs string

	mu sync.Mutex
	// rounds is how many commands to ask for, and answered how many requests have had their answer.
	rounds, answered int
	firstSize        int
}

func newModelServer(shellTool, shellArgs string) *modelServer {
	m := &modelServer{shellTool: shellTool, shellArgs: shellArgs}
	m.Server = httptest.NewServer(m)
	return m
}

func (m *modelServer) expect(rounds int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rounds, m.answered = rounds, 0
}

func (m *modelServer) firstRequestSize() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.firstSize
}

// answer is a call if it has arguments, and otherwise a text.
type answer struct{ id, args, text string }

func (m *modelServer) next(request []byte) answer {
	if !bytes.Contains(request, []byte(`"name":"`+m.shellTool+`"`)) {
		return answer{text: "A title"} // a request on the side, with no tools
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	round := m.answered
	m.answered++
	switch {
	case round == 0:
		m.firstSize = len(request)
	case !bytes.Contains(request, fmt.Appendf(nil, "round-%d-ran", round)):
		return answer{text: fmt.Sprintf("The command of round %d did not run.", round)}
	}
	if round >= m.rounds {
		return answer{text: finalReply}
	}
	return answer{id: fmt.Sprint("call_", round), args: fmt.Sprintf(m.shellArgs, roundCommand(round))}
}

type object = map[string]any

func (m *modelServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request, _ := io.ReadAll(r.Body) // a request that broke off has nobody to answer
	var events []object
	switch {
	case strings.HasSuffix(r.URL.Path, "/messages"):
		events = m.anthropicEvents(m.next(request))
	case strings.HasSuffix(r.URL.Path, "/responses") && r.Method == http.MethodPost:
		events = m.responsesEvents(m.next(request))
	default:
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, e := range events {
		data, _ := json.Marshal(e) // it holds only what JSON can
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", e["type"], data)
	}
}

func (m *modelServer) anthropicEvents(a answer) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": a.text}, "end_turn"
	if a.args != "" {
		block = object{"type": "tool_use", "id": a.id, "name": m.shellTool, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": a.args}
		stop = "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	message := object{"id": "msg_" + a.id, "type": "message", "role": "assistant", "model": "m1", "content": []any{}, "usage": usage}
	return []object{
		{"type": "message_start", "message": message},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

func (m *modelServer) responsesEvents(a answer) []object {
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": a.text}}}
	if a.args != "" {
		item = object{"type": "function_call", "call_id": a.id, "name": m.shellTool, "arguments": a.args}
	}
	response := object{"id": "resp_" + a.id, "usage": object{"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
	return []object{
		{"type": "response.created", "response": response},
		{"type": "response.output_item.done", "output_index": 0, "item": item},
		{"type": "response.completed", "response": response},
	}
}
