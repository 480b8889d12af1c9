// Package guest is for writing a kcode plugin in Go. Register handlers in an init function, leave
// main empty, and build with
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o main.wasm
//
// Package guest/kcode has a typed function for each one of the host API. `kcode plugins scaffold NAME --lang go`
// writes a plugin to start from.
//
// Package variables usually last from one call to the next, but not always: kcode starts another
// instance after a crash, when memory runs low, and for a call that overlaps another. Keep a cache in
// them if you like, and state in the kv store.
//
// The package compiles on every platform, so that editors and unit tests work. Outside kcode,
// registering does nothing and [Call] fails.
package guest

import (
	"encoding/json"
	"strconv"
)

// ToolOptions are a tool's optional settings.
type ToolOptions struct {
	// Schema is the JSON Schema of the arguments. Without one the tool takes any object.
	Schema json.RawMessage `json:"schema,omitempty"`
	// ReadOnly lets the tool run without a question, and makes kcode refuse its writes.
	ReadOnly bool `json:"read_only,omitempty"`
}

// Tool adds a tool, whose arguments are decoded from JSON into Args. A string that run returns is the
// result's text, an error is the tool's error, and a struct or a map is the structured result.
func Tool[Args any](name, description string, run func(Args) (any, error), opts *ToolOptions) {
	Register("register_tool", name, description, Handle("tool "+name, run), opts)
}

// Command adds /name. run gets the text after the name, and returns Markdown for the user or an
// object such as {"prompt": text}.
func Command(name, description string, run func(text string) (any, error)) {
	Register("register_command", name, description, Handle("command "+name, run))
}

// ToolCall is what a gate sees.
type ToolCall struct {
	Tool   string          `json:"tool"`
	Args   json.RawMessage `json:"args"`
	Caller string          `json:"caller"`
}

// OnTool adds a gate, which returns nil, a [Veto] or {"args": changed}. It needs the capability "tool-gate".
func OnTool(gate func(ToolCall) (any, error)) { Register("on_tool", Handle("gate", gate)) }

// Input is a prompt before it is stored.
type Input struct {
	Text   string `json:"text"`
	Source string `json:"source"`
	Intent string `json:"intent"`
}

// OnInput adds a transform, which returns nil, new text or a [Veto]. It needs the capability "input-transform".
func OnInput(transform func(Input) (any, error)) { Register("on_input", Handle("input", transform)) }

// Event is something that has happened.
type Event struct {
	Kind   string          `json:"kind"`
	Source string          `json:"source"`
	Intent string          `json:"intent"`
	Data   json.RawMessage `json:"data"`
}

// OnEvent calls handle after each event of a kind, which may end in "*". It needs the capability "hooks".
func OnEvent(kind string, handle func(Event) error) {
	Register("on_event", kind, Handle("event "+kind, func(e Event) (any, error) { return nil, handle(e) }))
}

// Intercept takes part in the decision at point. decide returns nil, a [Veto] or {"rewrite": payload}.
// It needs the capability "hooks".
func Intercept[Payload any](point string, decide func(Payload) (any, error)) {
	Register("intercept", point, Handle("intercept "+point, decide))
}

// Veto is the value with which a gate, a transform or an intercept refuses.
func Veto(reason string) any { return map[string]string{"veto": reason} }

// Handler stands for a function in the arguments of [Register].
type Handler string

var handlers = map[Handler]func(arg []byte) (any, error){}

// Handle returns a handler that decodes its argument and calls run. Every instance of the plugin must
// give it the same name; handlers that share a name are told apart by their order.
func Handle[Arg any](name string, run func(Arg) (any, error)) Handler {
	id := Handler(name)
	for n := 2; handlers[id] != nil; n++ {
		id = Handler(name + " #" + strconv.Itoa(n))
	}
	handlers[id] = func(text []byte) (any, error) {
		var arg Arg
		if err := json.Unmarshal(text, &arg); err != nil {
			return nil, err
		}
		return run(arg)
	}
	return id
}
