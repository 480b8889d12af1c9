package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/support/rawjson"
)

// stream returns the data of a stream's events, one a line.
func stream(t testing.TB, name string) string {
	data, err := os.ReadFile("testdata/streams/" + name + ".jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(data))
}

func feed(to Target, events string, history ...model.Message) (reply *model.Reply, deltas []string, _ error) {
	d := to.NewDecoder(func(d model.Delta) { deltas = append(deltas, d.Thinking+"|"+d.Text+"|"+d.Call+d.Args) })
	for event := range strings.Lines(events) {
		if _, err := d.Event(event); err != nil {
			return nil, deltas, err
		}
	}
	return d.Reply(history), deltas, nil
}

func play(t *testing.T, to Target, events string, history ...model.Message) (*model.Reply, []string) {
	t.Helper()
	reply, deltas, err := feed(to, events, history...)
	if reply == nil {
		t.Fatalf("no reply (%v) in %s", err, events)
	}
	return reply, deltas
}

func TestGoldenStreams(t *testing.T) {
	for name, to := range targets() {
		reply, deltas := play(t, to, stream(t, name))
		data, _ := rawjson.Marshal(object{"reply": reply, "deltas": deltas})
		golden(t, "testdata/streams/"+name+".json", data)
	}
}

func TestNoStartOfAStreamIsAReply(t *testing.T) {
	for name, to := range targets() {
		start := ""
		for event := range strings.Lines(stream(t, name)) {
			if reply, _, _ := feed(to, start+"[DONE]"); reply != nil {
				t.Errorf("%s: a reply from %s", name, start)
			}
			if containsAny(event, `"finish_reason":"tool`, `"stop_reason"`, `"done":true`) {
				break
			}
			start += event
		}
	}
}

func TestKeepAlivesAreNoProgress(t *testing.T) {
	for api, event := range map[API]string{
		Anthropic: `{"type":"ping"}`,
		Responses: `{"type":"response.in_progress","response":{"error":null}}`,
		Chat:      `{"choices":[{"delta":{"role":"assistant","content":"","tool_calls":[{"index":0}]}}]}`,
	} {
		for _, event := range []string{event, "", "keep-alive", "{}"} {
			if state, err := target(api, "", "m").NewDecoder(nil).Event(event); state != Idle || err != nil {
				t.Errorf("%s %s: got %v, %v", api, event, state, err)
			}
		}
	}
}

// chatStream makes a stream of fragments, each "INDEX|ID|NAME|ARGUMENTS".
func chatStream(finish string, fragments ...string) (events string) {
	for _, f := range fragments {
		p := strings.Split(f, "|")
		events += fmt.Sprintf(`{"choices":[{"delta":{"tool_calls":[{"index":%s,"id":%q,"function":{"name":%q,"arguments":%q}}]}}]}`+"\n", p[0], p[1], p[2], p[3])
	}
	return events + `{"choices":[{"finish_reason":"` + finish + `"}]}`
}

func TestChatCallsAreToldApart(t *testing.T) {
	const one, two = `f{"a":1}`, `f{"a":1} f{"b":2}`
	for name, c := range map[string]struct {
		want      string
		fragments []string
	}{
		"one index, two ids":      {two, []string{`0|x|f|{"a":1}`, `0|y|f|{"b":2}`}},
		"one index, interleaved":  {two, []string{`0|x|f|{"a"`, `0|y|f|{"b"`, `0|x||:1}`, `0|y||:2}`}},
		"two indexes interleaved": {two, []string{`0|x|f|{"a"`, `1|y|f|{"b"`, `0|||:1}`, `1|||:2}`}},
		"two indexes, one id":     {two, []string{`0|x|f|{"a":1}`, `1|x|f|{"b":2}`}},
		"one index, one id":       {two, []string{`0|x|f|{"a":1}`, `0|x|f|{"b":2}`}},
		"no index, no id":         {two, []string{`null||f|{"a":1}`, `null||f|{"b":2}`}},
		"no id, names apart":      {two, []string{`0||f|`, `0|||{"a":1}`, `0||f|`, `0|||{"b"`, `0|||:2}`}},
		"no id, no arguments":     {"f{} g{}", []string{`0||f|`, `0||g|`}},
		"the name echoed":         {one, []string{`0|x|f|{"a"`, `0|x|f|:1}`, `0|x|f|`}},
		"an id for each piece":    {one, []string{`0|x|f|{"a"`, `0|y||:1}`}},
		"the name comes late":     {one, []string{`0|x||`, `0||f|{"a":1}`}},
		"an id from the history":  {one, []string{`0|old|f|{"a":1}`}},
	} {
		reply, _ := play(t, target(Chat, "", "m"), chatStream("stop", c.fragments...), result("old", "ok"))
		var got []string
		ids := map[string]bool{"": true, "old": true}
		for _, call := range reply.Message.Calls() {
			if ids[call.ID] {
				t.Errorf("%s: id %q is taken", name, call.ID)
			}
			ids[call.ID], got = true, append(got, call.Name+string(call.Args)+call.Malformed)
		}
		if got := strings.Join(got, " "); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestCutOffArgumentsAreMalformed(t *testing.T) {
	for _, args := range []string{`{"path": "a", "content": "half`, `[1]`, ``} {
		for api, events := range map[API]string{
			Chat: chatStream("length", "0|x|fs_write|"+args),
			Anthropic: fmt.Sprintf(`{"type":"content_block_start","content_block":{"type":"tool_use","id":"x","name":"fs_write","input":{}}}
				{"type":"content_block_delta","delta":{"type":"input_json_delta","partial_json":%q}}
				{"type":"message_delta","delta":{"stop_reason":"max_tokens"}}`, args),
			Responses: fmt.Sprintf(`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"x","name":"fs_write"}}
				{"type":"response.function_call_arguments.delta","delta":%q}
				{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`, args),
		} {
			reply, _ := play(t, target(api, "", "m"), events)
			call := reply.Message.Calls()[0]
			if reply.Stop != model.StopLength || string(call.Args) != "{}" || call.Malformed == "" || !strings.HasPrefix(call.Malformed, args) {
				t.Errorf("%s %s: got %s, %+v", api, args, reply.Stop, call)
			}
		}
	}
}

// verdict sums up what the retry loop makes of e.
func verdict(e *Error) string {
	withImage := &model.Request{Messages: []model.Message{{Blocks: []model.Block{{Images: make([]model.Image, 1)}}}}}
	return map[Kind]string{
		Final: "final", BadRequest: "final", Transient: "retry", Busy: "retry", Spent: "spent",
		Overflow: "overflow", StaleThinking: "stale", BadImage: "image", BadCall: "call",
	}[e.Kind(withImage, 0)]
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		status              int
		body, verdict, text string
	}{
		{400, `{"error":{"message":"Prompt is too long: 210000 tokens"}}`, "overflow", "Prompt is too long: 210000 tokens (HTTP 400)"},
		{400, `[{"error":{"code":400,"message":"The input token count (9) exceeds the maximum"}}]`, "overflow", "The input"},
		{400, `{"error":{"type":"exceed_context_size_error","message":"no room"}}`, "overflow", "no room"},
		{400, `{"object":"error","message":"This model's maximum context length is 4096"}`, "overflow", "This model's"},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"input is too long"}}}`, "overflow", "Provider returned error: input"},
		{400, ``, "overflow", "Bad Request (HTTP 400)"},
		{413, `<html>too large</html>`, "overflow", "the answer is a web page (HTTP 413)"},
		{429, `{"error":{"message":"Rate limit: reduce the length of the messages"}}`, "retry", "Rate limit"},
		{400, "{\"error\":{\"message\":\"Invalid `signature` in `thinking` block\"}}", "stale", "Invalid"},
		{400, `{"error":{"code":"invalid_encrypted_content","message":"not verified"}}`, "stale", "not verified"},
		{400, `[{"error":{"message":"Corrupted thought signature."}}]`, "stale", "Corrupted"},
		{403, `{"message":"the request signature does not match"}`, "final", "the request"},
		{400, `{"error":{"message":"Could not process image"}}`, "image", "Could"},
		{500, `{"error":{"message":"image input is not supported"}}`, "image", "image"},
		{429, `{"error":{"type":"insufficient_quota","message":"pay"}}`, "spent", "pay"},
		{429, `{"error":"Your monthly allowance is used"}`, "spent", "Your monthly"},
		{429, `{"error":{"message":"Token rate limit exceeded. See https://example.com/quotaincrease"}}`, "retry", "Token"},
		{400, `{"error":{"code":"tool_use_failed","message":"Failed to call a function."}}`, "call", "Failed"},
		{500, `{"error":"error parsing tool call: raw='{', err=unexpected end of JSON input"}`, "call", "error parsing"},
		{400, `{"error":{"message":"Invalid parameter: a tool call has no result"}}`, "final", "Invalid"},
		{0, `{"error":"the input length exceeds the context length","status":400}`, "overflow", "the input"},
		{402, `{"detail":"top up"}`, "spent", "top up"},
		{529, `overloaded`, "retry", "overloaded (HTTP 529)"},
		{0, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, "retry", "Overloaded"},
		{0, `{"type":"error","error":{"type":"invalid_request_error","message":"bad"}}`, "final", "bad"},
		{0, `{"type":"error","code":"context_length_exceeded","message":"long"}`, "overflow", "long"},
		{0, `{"error":{"code":403,"message":"flagged"}}`, "final", "flagged (HTTP 403)"},
	} {
		if e := ParseError(c.status, []byte(c.body)); verdict(e) != c.verdict || !strings.HasPrefix(e.Error(), c.text) {
			t.Errorf("%d %s: got %s, %q", c.status, c.body, verdict(e), e)
		}
	}
}

func TestErrorsInsideAStream(t *testing.T) {
	for _, c := range []struct {
		api            API
		event, verdict string
	}{
		{Anthropic, `{"type":"error","error":{"type":"overloaded_error"}}`, "retry"},
		{Anthropic, `{"type":"message_delta","delta":{"stop_reason":"model_context_window_exceeded"}}`, "overflow"},
		{Responses, `{"type":"response.failed","response":{"error":{"code":"insufficient_quota"}}}`, "spent"},
		{Responses, `{"type":"response.failed"}`, "retry"},
		{Chat, `{"choices":[{"finish_reason":"error"}]}`, "retry"},
		{Chat, `[{"error":{"code":400}}]`, "final"},
		{Chat, `{"choices":[{"finish_reason":"MALFORMED_FUNCTION_CALL"}]}`, "call"},
		{Chat, `{"choices":[{"finish_reason":"model_context_window_exceeded"}]}`, "overflow"},
		{Chat, `{"base_resp":{"status_code":2013,"status_msg":"invalid params, context window exceeds limit"}}`, "overflow"},
	} {
		_, _, err := feed(target(c.api, "", "m"), c.event)
		if e, ok := errors.AsType[*Error](err); !ok || verdict(e) != c.verdict {
			t.Errorf("%s: got %v, want %s", c.event, err, c.verdict)
		}
	}
}

// Whatever a service sends, the reply can be stored, and sent back to any service.
func FuzzStream(f *testing.F) {
	for name := range targets() {
		f.Add(stream(f, name))
	}
	f.Fuzz(func(t *testing.T, events string) {
		e := ParseError(400, []byte(events))
		e.Blames()
		e.Kind(&model.Request{}, 0)
		if wait, _ := e.Wait(); wait < 0 {
			t.Fatalf("a wait of %s", wait)
		}
		for _, api := range []API{Anthropic, Responses, Chat, OllamaChat} {
			reply, _, _ := feed(target(api, "", "m"), events)
			if reply == nil {
				continue
			}
			if _, err := json.Marshal(reply); err != nil {
				t.Fatal(err)
			}
			req, ids := &model.Request{Messages: []model.Message{hi, reply.Message}}, map[string]bool{"": true}
			for _, call := range reply.Message.Calls() {
				if ids[call.ID] || call.Args[0] != '{' {
					t.Fatalf("%s: call %+v", api, call)
				}
				ids[call.ID], req.Messages = true, append(req.Messages, result(call.ID, ""))
			}
			for _, next := range []API{Anthropic, Responses, Chat, OllamaChat} {
				encode(t, target(next, "", "m"), req)
			}
		}
	})
}
