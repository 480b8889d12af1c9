// Package event carries what happens in a host to whoever listens: front ends, plugins and hooks.
//
// Each kind of event has a struct for its data, so a listener in Go switches on the type:
//
//	switch d := e.Data.(type) {
//	case event.MessageDeltaData:
//		fmt.Print(d.Text)
//	case event.WarningData:
//		log.Print(d.Message)
//	}
//
// Plugins and `--output-format ndjson` get the same events as JSON.
package event

import (
	"bytes"
	"encoding/json"

	"kcode.invalid/kcode.git/core/support/rawjson"
)

// Event is one thing that happened.
type Event struct {
	// Kind is that of Data. The bus fills it in.
	Kind string
	// Source is who raised it: "tui", "headless", "daemon", "watcher", "hook:NAME" or "plugin:NAME".
	Source string
	// Intent is on whose behalf: [User], [Model], [Automation] or [System].
	Intent string
	// Session is the ID of the session that it belongs to, if there is one. In JSON it is a field of the data.
	Session string
	// Data is never nil, and what it points to must not be changed by a listener.
	Data Data
}

// The intents.
const (
	User       = "user"
	Model      = "model"
	Automation = "automation"
	System     = "system"
)

// Data is the struct of one kind of event. It encodes as a JSON object. For a kind of your own, use [Untyped].
type Data interface {
	kind() string
}

// Untyped is the data of a kind that has no struct, such as an embedder's own, and of any event that
// was decoded from JSON.
type Untyped struct {
	Kind   string
	Fields Fields
}

func (u Untyped) kind() string { return u.Kind }

// MarshalJSON encodes the fields alone.
func (u Untyped) MarshalJSON() ([]byte, error) {
	if u.Fields == nil {
		return []byte("{}"), nil
	}
	return rawjson.Marshal(u.Fields)
}

// Fields is an event's data as its JSON has it.
type Fields map[string]any

// String returns a field, or "" if it is absent or no string.
func (f Fields) String(key string) string {
	s, _ := f[key].(string)
	return s
}

// Fields returns the data by its names in JSON, for code that handles every kind alike.
func (e Event) Fields() Fields {
	fields := Fields{}
	if data, err := e.dataJSON(); err == nil {
		_ = json.Unmarshal(data, &fields) // it was encoded a moment ago
	}
	return fields
}

type eventJSON struct {
	Kind   string          `json:"kind"`
	Source string          `json:"source"`
	Intent string          `json:"intent"`
	Data   json.RawMessage `json:"data"`
}

// MarshalJSON encodes the event as {"kind", "source", "intent", "data"}.
func (e Event) MarshalJSON() ([]byte, error) {
	data, err := e.dataJSON()
	if err != nil {
		return nil, err
	}
	return rawjson.Marshal(eventJSON{Kind: e.Kind, Source: e.Source, Intent: e.Intent, Data: data})
}

// UnmarshalJSON decodes an event, whose data is then [Untyped].
func (e *Event) UnmarshalJSON(text []byte) error {
	var decoded struct {
		eventJSON
		Data Fields `json:"data"`
	}
	if err := json.Unmarshal(text, &decoded); err != nil {
		return err
	}
	*e = Event{Kind: decoded.Kind, Source: decoded.Source, Intent: decoded.Intent, Session: decoded.Data.String("session")}
	delete(decoded.Data, "session")
	e.Data = Untyped{Kind: decoded.Kind, Fields: decoded.Data}
	return nil
}

// dataJSON returns the data's object, with the session as one more member.
func (e Event) dataJSON() ([]byte, error) {
	object := []byte("{}")
	if e.Data != nil {
		var err error
		if object, err = rawjson.Marshal(e.Data); err != nil {
			return nil, err
		}
	}
	if e.Session == "" {
		return object, nil
	}
	id, err := rawjson.Marshal(e.Session)
	object = bytes.TrimSuffix(object, []byte("}"))
	if len(object) > len("{") {
		object = append(object, ',')
	}
	object = append(append(object, `"session":`...), id...)
	return append(object, '}'), err
}
