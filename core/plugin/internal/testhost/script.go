package testhost

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/egress"
	"kcode.invalid/kcode.git/core/plugin/internal/hostapi"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/tool"
)

// maxRecorded bounds the arguments or the body that a record keeps.
const maxRecorded = 256 << 10

var errUnscripted = errors.New("no reply is scripted")

func (h *Host) stubTool(c bind.Call, name string, reply json.RawMessage) error {
	h.offerTool(name)
	return h.stub("tool")(c, name, reply)
}

// stub returns the function that scripts one more reply of a kind.
func (h *Host) stub(kind string) func(bind.Call, string, json.RawMessage) error {
	return func(_ bind.Call, subject string, reply json.RawMessage) error {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.scripts[kind][subject] = append(h.scripts[kind][subject], reply)
		return nil
	}
}

// reply decodes the next scripted reply into fields, or into text if it is a string. A tool's name must
// match whole; otherwise the longest prefix wins.
func (h *Host) reply(kind, subject string, fields any, text *abi.Bytes) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, prefix := range slices.Backward(slices.Sorted(maps.Keys(h.scripts[kind]))) {
		if prefix != subject && (kind == "tool" || !strings.HasPrefix(subject, prefix)) {
			continue
		}
		replies := h.scripts[kind][prefix]
		if len(replies) > 1 { // the last one repeats
			h.scripts[kind][prefix] = replies[1:]
		}
		if wire.TypeOf(replies[0]) == wire.String {
			return wire.Decode(replies[0], text)
		}
		return wire.Decode(replies[0], fields)
	}
	return fmt.Errorf("%w for %.200q; a test adds one with t.stub_%s", errUnscripted, subject, kind)
}

func (h *Host) runStub(_ context.Context, call tool.Call) (tool.Result, error) {
	if len(call.Args) > maxRecorded {
		call.Args = json.RawMessage(`{"too_large_to_record":true}`)
	}
	h.record("calls", hostapi.ToolCall{Tool: call.Name, Args: call.Args})
	var result tool.Result
	err := h.reply("tool", call.Name, &result, (*abi.Bytes)(&result.Text))
	if call.Name == "subagent" && errors.Is(err, errUnscripted) {
		var spec struct{ Name string }
		_ = json.Unmarshal(call.Args, &spec) // without a name it gets the default
		result.Structured, err = rawjson.Marshal(map[string]string{"name": cmp.Or(spec.Name, "subagent-1")})
	}
	return result, err
}

func (h *Host) send(req *http.Request, _ egress.Reach) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		body, _ = io.ReadAll(io.LimitReader(req.Body, maxRecorded)) // it is in memory
	}
	headers := map[string]string{}
	for name := range req.Header {
		headers[strings.ToLower(name)] = wire.Clip(req.Header.Get(name))
	}
	h.record("fetches", map[string]any{"method": req.Method, "url": wire.Clip(req.URL.String()), "headers": headers, "body": string(body)})
	reply := struct {
		Status  int
		Body    abi.Bytes
		Headers wire.Map[string]
	}{Status: http.StatusOK}
	if err := h.reply("fetch", req.URL.String(), &reply, &reply.Body); err != nil {
		return nil, err
	}
	res := &http.Response{StatusCode: reply.Status, Header: http.Header{}, Request: req}
	res.Body = io.NopCloser(strings.NewReader(string(reply.Body)))
	for name, value := range reply.Headers {
		res.Header.Set(name, value)
	}
	return res, nil
}

func (h *Host) run(_ context.Context, cmd *exec.Cmd) (int, error) {
	line := strings.Join(cmd.Args, " ")
	h.record("execs", wire.Clip(line))
	var reply struct {
		Code           int
		Stdout, Stderr abi.Bytes
	}
	err := h.reply("exec", line, &reply, &reply.Stdout)
	_, outErr := io.WriteString(cmp.Or(cmd.Stdout, io.Discard), string(reply.Stdout))
	_, errErr := io.WriteString(cmp.Or(cmd.Stderr, io.Discard), string(reply.Stderr))
	return reply.Code, errors.Join(err, outErr, errErr)
}

func (h *Host) inject(in core.Input) error {
	h.record("injected", in.Text)
	return nil
}

func (h *Host) answer(_ bind.Call, value json.RawMessage) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answers = append(h.answers, value)
	return nil
}

// nextAnswer returns nil once the answers have run out.
func (h *Host) nextAnswer() (answer json.RawMessage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.answers) > 0 {
		answer, h.answers = h.answers[0], h.answers[1:]
	}
	return answer
}

// scriptedUI gives the scripted answers, and cancels once they run out.
type scriptedUI struct{ h *Host }

// Approve is reached only by a gate's question, since the host is in bypass mode.
func (ui scriptedUI) Approve(_ context.Context, a core.Approval) (core.Verdict, error) {
	ui.h.record("dialogs", map[string]any{"kind": "approval", "title": a.Call.Name, "message": a.Reason, "items": []string{}})
	if wire.IsTruthy(ui.h.nextAnswer()) {
		return core.Once, nil
	}
	return core.Refuse, nil
}

func (ui scriptedUI) Ask(_ context.Context, d core.Dialog) (core.Answer, error) {
	labels := []string{}
	for _, item := range d.Items {
		labels = append(labels, item.Label)
	}
	ui.h.record("dialogs", map[string]any{"kind": d.Kind, "title": d.Title, "message": d.Message, "items": labels[:min(len(labels), 1000)]})
	answer := ui.h.nextAnswer()
	if !wire.IsTruthy(answer) {
		return core.Answer{}, core.ErrCancelled
	}
	if d.Kind != core.Select {
		return core.Answer{Text: wire.Text(answer)}, nil
	}
	number := slices.Index(labels, wire.Text(answer)) + 1
	if wire.TypeOf(answer) == wire.Number && json.Unmarshal(answer, &number) != nil || number < 1 || number > len(labels) {
		return core.Answer{}, fmt.Errorf("the scripted answer %.80s is none of %.200q", answer, labels)
	}
	return core.Answer{Index: number - 1}, nil
}

// answerQuestion gives the reply to a request that is no round of a turn. Without a script it is "done".
func (h *Host) answerQuestion(req *model.Request) (string, error) {
	var reply struct{ Text, Error abi.Bytes }
	err := h.reply("model", req.Messages[len(req.Messages)-1].Text(), &reply, &reply.Text)
	switch {
	case errors.Is(err, errUnscripted):
		return "done", nil
	case reply.Error != "":
		return "", errors.New(string(reply.Error))
	}
	return string(reply.Text), err
}

// scriptedModel gives a test's replies, and then says "done".
type scriptedModel struct {
	answer func(*model.Request) (string, error)
	last   atomic.Pointer[model.Request]

	mu    sync.Mutex
	steps []scripted.Step
	// usage is what each reply is said to have cost.
	usage model.Usage
}

func (m *scriptedModel) play(steps []scripted.Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.steps = steps
}

func (m *scriptedModel) setUsage(_ bind.Call, usage model.Usage) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.usage = usage
	return nil
}

func (m *scriptedModel) Stream(ctx context.Context, req *model.Request, emit func(model.Delta)) (*model.Reply, error) {
	m.last.Store(req)
	step := scripted.Say("done")
	if req.Aside {
		text, err := m.answer(req)
		if err != nil {
			return nil, err
		}
		step = scripted.Say(text)
	}
	m.mu.Lock()
	if len(m.steps) > 0 && !req.Aside {
		step, m.steps = m.steps[0], m.steps[1:]
	}
	step.Usage = m.usage
	m.mu.Unlock()
	return scripted.New(step).Stream(ctx, req, emit)
}
