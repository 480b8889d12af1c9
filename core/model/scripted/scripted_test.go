package scripted_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
)

func Example() {
	p := scripted.New(scripted.Parts(scripted.Say("Let me look."), scripted.Call("fs_read", `{"path":"go.mod"}`)))
	req := &model.Request{Messages: []model.Message{model.Text(model.User, "Which Go version?")}}
	reply, _ := p.Stream(context.Background(), req, nil)
	fmt.Println(reply.Message.Text(), reply.Message.Calls()[0].Name)

	req.Messages = append(req.Messages, reply.Message, model.Text(model.User, "Well?"))
	_, err := p.Stream(context.Background(), req, nil)
	fmt.Println(err)
	// Output:
	// Let me look. fs_read
	// a service would refuse this request: call "call_1" has no result directly after it
}

func call(id, args string) model.Message {
	return model.Message{Role: model.Assistant, Blocks: []model.Block{{Type: model.CallBlock, ID: id, Name: "t", Args: []byte(args)}}}
}

func result(id string) model.Message {
	return model.Message{Role: model.ToolResult, Blocks: []model.Block{{Type: model.ResultBlock, ID: id}}}
}

func TestRefusals(t *testing.T) {
	hi := model.Text(model.User, "hi")
	history := func(m ...model.Message) model.Request { return model.Request{Messages: m} }
	tool := func(name, schema string) model.Request {
		return model.Request{Messages: []model.Message{hi}, Tools: []model.ToolSpec{{Name: name, Schema: []byte(schema)}}}
	}
	for want, req := range map[string]model.Request{
		"does not start":     history(),
		"ends with":          history(hi, model.Text(model.Assistant, "yes")),
		"has no result":      history(hi, call("a", "{}"), hi),
		"not the one result": history(hi, call("a", "{}"), result("a"), result("a")),
		"used twice":         history(hi, call("a", "{}"), result("a"), call("a", "{}"), result("a")),
		"no JSON object":     history(hi, call("a", `{"x`), result("a")),
		"tool name":          tool("a.b", `{"type":"object"}`),
		"lacks":              tool("a", `{}`),
		"at its root":        tool("a", `{"type":"object","anyOf":[]}`),
	} {
		if _, err := scripted.New().Stream(t.Context(), &req, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestStallStreamsThenWaits(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var pieces []string
	p := scripted.New(scripted.Parts(scripted.Say("one two"), scripted.Stall()))
	_, err := p.Stream(ctx, &model.Request{Messages: []model.Message{model.Text(model.User, "hi")}}, func(d model.Delta) {
		if pieces = append(pieces, d.Text); len(pieces) == 2 {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) || strings.Join(pieces, "|") != "one |two" {
		t.Errorf("got %q, %v", pieces, err)
	}
}

func TestIDsAvoidAResumedHistory(t *testing.T) {
	req := &model.Request{Messages: []model.Message{model.Text(model.User, "hi"), call("call_1", "{}"), result("call_1")}}
	reply, err := scripted.New(scripted.Call("t", `{"cut`)).Stream(t.Context(), req, nil)
	if err != nil {
		t.Fatal(err)
	}
	if c := reply.Message.Calls()[0]; c.ID != "call_2" || c.Malformed != `{"cut` || string(c.Args) != "{}" {
		t.Errorf("got %+v", c)
	}
}

func TestHandlerRefusesWhatTheWireForbids(t *testing.T) {
	for content, want := range map[string]int{
		`"hi"`:                                   http.StatusOK,
		`" "`:                                    http.StatusBadRequest,
		`[]`:                                     http.StatusBadRequest,
		`[{"type":"thinking","thinking":"hmm"}]`: http.StatusBadRequest,
	} {
		body := `{"max_tokens":1,"messages":[{"role":"user","content":` + content + `}]}`
		w := httptest.NewRecorder()
		scripted.New().Handler().ServeHTTP(w, httptest.NewRequest("POST", "/v1/messages", strings.NewReader(body)))
		if w.Code != want {
			t.Errorf("%s: got %d %s", content, w.Code, w.Body)
		}
	}
}
