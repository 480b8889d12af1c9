package logstore

import (
	"encoding/json"
	"slices"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	// maxInnerCalls is how many of the calls that one call makes are stored.
	maxInnerCalls = 200
	// maxInnerText is how many characters of an inner call's error, and of each of its arguments, are stored.
	maxInnerText = 200
)

// RecordOf returns what is stored of a finished call.
func RecordOf(name string, result tool.Result, took time.Duration) sessionlog.CallRecord {
	const maxChanged = 200
	record := sessionlog.CallRecord{Tool: name, Diff: result.Diff, Denied: result.Denied, DurationMS: took.Milliseconds()}
	record.ExitCode = result.ExitCode
	for _, change := range result.Changes[:min(len(result.Changes), maxChanged)] {
		record.Changed = append(record.Changed, change.Path)
	}
	return record
}

// InnerCalls collects the calls that one call makes. A nil one keeps nothing.
type InnerCalls struct {
	mu      sync.Mutex
	records []sessionlog.CallRecord
}

// Add notes a finished call, with its arguments and its error shortened.
func (in *InnerCalls) Add(record sessionlog.CallRecord, args json.RawMessage, result tool.Result) {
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

// List returns the calls so far.
func (in *InnerCalls) List() []sessionlog.CallRecord {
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
