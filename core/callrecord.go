package core

import (
	"encoding/json"
	"slices"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	// maxInnerCalls is how many of the calls that one call makes are stored.
	maxInnerCalls = 200
	// maxInnerText is how many characters of an inner call's error, and of each of its arguments, are stored.
	maxInnerText = 200
)

// CallRecord is what a front end needs to show a finished call.
type CallRecord struct {
	// Tool is the name that users see.
	Tool       string `json:"tool"`
	Diff       string `json:"diff,omitempty"`
	Denied     bool   `json:"denied,omitempty"`
	DurationMS int64  `json:"duration_ms,omitempty"`
	// ExitCode is that of a shell command.
	ExitCode int `json:"exit_code,omitempty"`
	// Calls holds the first 200 that this one made, as a subagent or a script does.
	Calls []CallRecord `json:"calls,omitempty"`

	// The rest is set where no message holds it: for a command that the user typed, and, shortened, in Calls.
	Args    json.RawMessage `json:"args,omitempty"`
	Text    string          `json:"text,omitempty"`
	IsError bool            `json:"is_error,omitempty"`
}

func recordOf(name string, result tool.Result, took time.Duration) CallRecord {
	return CallRecord{Tool: name, Diff: result.Diff, Denied: result.Denied, DurationMS: took.Milliseconds(), ExitCode: result.ExitCode}
}

// innerCalls collects the calls that one call makes. A nil one keeps nothing.
type innerCalls struct {
	mu      sync.Mutex
	records []CallRecord
}

func (in *innerCalls) add(record CallRecord, args json.RawMessage, result tool.Result) {
	if in == nil {
		return
	}
	record.Args, record.IsError = shortArgs(args), result.IsError
	if result.IsError {
		record.Text = plain.Clip(result.Text, maxInnerText)
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.records) < maxInnerCalls {
		in.records = append(in.records, record)
	}
}

func (in *innerCalls) list() []CallRecord {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.records)
}

// shortArgs replaces each long argument with the start of its text.
func shortArgs(args json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(args, &fields) != nil {
		return nil
	}
	for name, value := range fields {
		if text := string(value); len(text) > maxInnerText {
			_ = json.Unmarshal(value, &text) // what is no string stays JSON
			fields[name], _ = json.Marshal(plain.Clip(text, maxInnerText))
		}
	}
	short, _ := json.Marshal(fields) // it was JSON a moment ago
	return short
}
