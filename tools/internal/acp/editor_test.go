package acp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/support/schema"
	"kcode.invalid/kcode.git/tools/internal/acp"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

type object = map[string]any

// editor is a client that speaks raw JSON, and holds each message that it gets to the protocol's schema.
type editor struct {
	t         *testing.T
	model     *scripted.Provider
	home, dir string
	in        io.WriteCloser
	messages  chan message
	served    chan error
	methods   []string // of the requests sent, by ID

	// answer is the start of the name of the option to choose. With none, a question gets no answer.
	answer string
	// form is what a form is filled in with.
	form               object
	updates, questions []string
}

type message struct {
	ID             json.RawMessage
	Method         string
	Params, Result json.RawMessage
	Error          *struct {
		Code    int
		Message string
	}
}

func newEditor(t *testing.T, capabilities string, steps ...scripted.Step) *editor {
	e := &editor{t: t, model: scripted.New(steps...), home: tempDir(t), dir: tempDir(t), answer: "Allow"}
	t.Setenv("HOME", e.home)
	t.Setenv("USERPROFILE", e.home)
	service := httptest.NewServer(e.model.Handler())
	t.Cleanup(service.Close)
	e.write(filepath.Join(e.home, ".kcode/config.toml"),
		fmt.Sprintf("default_model = 'test/m1'\n[providers.test]\napi = 'anthropic'\nbase_url = %q\n", service.URL))
	e.connect(capabilities)
	return e
}

func tempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func (e *editor) connect(capabilities string) {
	input, in := io.Pipe()
	out, output := io.Pipe()
	messages, served := make(chan message, 10_000), make(chan error, 1)
	e.in, e.messages, e.served, e.methods, e.updates = in, messages, served, nil, nil
	go func() {
		defer output.Close()
		setup := wiring.Setup{Dir: e.home, Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + e.home, "OLLAMA_HOST=127.0.0.1:0"}}
		served <- acp.Serve(context.Background(), setup, input, output, e.t.Output())
		close(served)
	}()
	go func() {
		defer close(messages)
		for lines := json.NewDecoder(out); ; {
			var m message
			if lines.Decode(&m) != nil {
				return
			}
			messages <- m
		}
	}()
	e.t.Cleanup(func() {
		in.Close()
		<-served
	})
	e.ask("initialize", object{"protocolVersion": 2, "clientCapabilities": json.RawMessage(capabilities)})
}

func (e *editor) quit() {
	e.in.Close()
	if err := <-e.served; err != nil {
		e.t.Error(err)
	}
}

func (e *editor) write(path, text string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(e.dir, path)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		e.t.Fatal(err)
	}
	return path
}

func (e *editor) send(m object) {
	m["jsonrpc"] = "2.0"
	if err := json.NewEncoder(e.in).Encode(m); err != nil {
		e.t.Fatal(err)
	}
}

func (e *editor) start(method string, params object) {
	e.send(object{"id": len(e.methods), "method": method, "params": params})
	e.methods = append(e.methods, method)
}

// next takes one message, and reports whether it is a reply.
func (e *editor) next() (m message, isReply bool) {
	e.t.Helper()
	var open bool
	select {
	case m, open = <-e.messages:
	case <-time.After(time.Minute):
	}
	if !open {
		e.t.Fatalf("no more came after:\n%s", strings.Join(e.updates, "\n"))
	}
	switch m.Method {
	case "":
		if id, err := strconv.Atoi(string(m.ID)); err == nil && m.Error == nil {
			conform(e.t, e.methods[id], "Response", m.Result)
		}
		return m, true
	case "session/update":
		conform(e.t, m.Method, "Notification", m.Params)
		e.updates = append(e.updates, string(m.Params))
	case "$/cancel_request":
	default:
		conform(e.t, m.Method, "Request", m.Params)
		e.questions = append(e.questions, string(m.Params))
		e.respond(m)
	}
	return m, false
}

func (e *editor) respond(m message) {
	if m.Method == "elicitation/create" {
		e.send(object{"id": m.ID, "result": object{"action": "accept", "content": e.form}})
	}
	var question struct {
		Options []struct{ OptionID, Name string }
	}
	_ = json.Unmarshal(m.Params, &question)
	for _, option := range question.Options {
		if e.answer != "" && strings.HasPrefix(option.Name, e.answer) {
			e.send(object{"id": m.ID, "result": object{"outcome": object{"outcome": "selected", "optionId": option.OptionID}}})
			return
		}
	}
}

// reply returns the next reply's result, or its error as "CODE: MESSAGE".
func (e *editor) reply() string {
	e.t.Helper()
	for {
		m, isReply := e.next()
		if isReply && m.Error != nil {
			return fmt.Sprintf("%d: %s", m.Error.Code, m.Error.Message)
		}
		if isReply {
			return string(m.Result)
		}
	}
}

func (e *editor) ask(method string, params object) string {
	e.t.Helper()
	e.start(method, params)
	return e.reply()
}

func (e *editor) open(dir string, servers ...object) string {
	e.t.Helper()
	reply := e.ask("session/new", object{"cwd": dir, "mcpServers": append([]object{}, servers...)})
	var opened struct{ SessionID string }
	if err := json.Unmarshal([]byte(reply), &opened); err != nil {
		e.t.Fatal(reply)
	}
	return opened.SessionID
}

func prompt(session, text string, more ...object) object {
	return object{"sessionId": session, "prompt": append([]object{{"type": "text", "text": text}}, more...)}
}

func (e *editor) say(session, text string, more ...object) {
	e.t.Helper()
	e.has(e.ask("session/prompt", prompt(session, text, more...)), "end_turn")
}

func (e *editor) shown() string { return strings.Join(e.updates, "\n") }
func (e *editor) asked() string { return strings.Join(e.questions, "\n") }

// sent returns the text of the model's last request.
func (e *editor) sent() string {
	requests := e.model.Requests()
	var text strings.Builder
	for _, m := range requests[len(requests)-1].Messages {
		text.WriteString(m.Text() + "\n")
	}
	return text.String()
}

// has wants the parts in text, in that order.
func (e *editor) has(text string, parts ...string) {
	e.t.Helper()
	for rest, i := text, 0; i < len(parts); i++ {
		var found bool
		if _, rest, found = strings.Cut(rest, parts[i]); !found {
			e.t.Fatalf("%s is missing, or out of order, in:\n%.20000s", parts[i], text)
		}
	}
}

func (e *editor) lacks(text, part string) {
	e.t.Helper()
	if strings.Contains(text, part) {
		e.t.Fatalf("%s should not be in:\n%.20000s", part, text)
	}
}

// definitions returns the protocol's types, from the npm package beside acpx, or nil without that.
var definitions = sync.OnceValue(func() map[string]json.RawMessage {
	var published struct {
		Defs map[string]json.RawMessage `json:"$defs"`
	}
	acpx, _ := exec.LookPath("acpx")
	text, _ := os.ReadFile(filepath.Join(filepath.Dir(acpx), "../@agentclientprotocol/sdk/schema/v1/schema.json"))
	_ = json.Unmarshal(text, &published)
	return published.Defs
})

var compiled = map[string]*schema.Schema{}

// conform validates a message's params or result against the very type that the schema gives its method.
func conform(t *testing.T, method, kind string, value json.RawMessage) {
	t.Helper()
	if definitions() == nil {
		if os.Getenv("CI") == "true" {
			t.Fatal("npm's acpx and @agentclientprotocol/sdk are not installed")
		}
		return
	}
	if err := validate(method, kind, value); err != nil {
		t.Errorf("%s %s: %v\n%.2000s", method, kind, err, value)
	}
}

func validate(method, kind string, value json.RawMessage) (err error) {
	if compiled[method+kind] == nil {
		for name, definition := range definitions() {
			var marks struct {
				Method string `json:"x-method"`
			}
			if json.Unmarshal(definition, &marks) == nil && marks.Method == method && strings.HasSuffix(name, kind) {
				whole, _ := json.Marshal(object{"$ref": "#/$defs/" + name, "$defs": definitions()})
				compiled[method+kind], err = schema.Compile(whole)
			}
		}
	}
	if compiled[method+kind] == nil {
		return errors.Join(errors.New("the schema has no such message"), err)
	}
	return compiled[method+kind].Validate(value)
}

func TestTheSchemaRefusesAWrongMessage(t *testing.T) {
	if definitions() == nil {
		t.Skip("npm's acpx is not installed")
	}
	const wrong = `{"sessionId": "a", "update": {"sessionUpdate": "tool_call", "toolCallId": "b", "title": "c", "status": "done"}}`
	if validate("session/update", "Notification", json.RawMessage(wrong)) == nil {
		t.Error("a status that does not exist passed")
	}
}
