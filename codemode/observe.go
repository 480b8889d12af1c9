package codemode

import (
	"encoding/json"
	"io"
	"sync"
	"time"
)

// The types of [Event].
const (
	runStarted    = "execution_started"
	callQueued    = "tool_call_queued"
	callStarted   = "tool_call_started"
	callCompleted = "tool_call_completed"
	runCompleted  = "execution_completed"
)

// Event is a step of a run, for metrics and audit. It never holds code, inputs, results, logs or
// messages. A field that does not belong to its type is nil or empty.
type Event struct {
	// Type is "execution_started", "tool_call_queued", "tool_call_started", "tool_call_completed" or
	// "execution_completed".
	Type        string `json:"type"`
	TimestampMs int64  `json:"timestampMs"`
	ExecutionID string `json:"executionId"`
	CallID      string `json:"callId,omitempty"`
	Source      string `json:"source,omitempty"`
	Tool        string `json:"tool,omitempty"`

	SourceBytes      *int     `json:"sourceBytes,omitempty"`
	InputBytes       *int     `json:"inputBytes,omitempty"`
	QueuedDurationMs *float64 `json:"queuedDurationMs,omitempty"`

	OK          *bool    `json:"ok,omitempty"`
	DurationMs  *float64 `json:"durationMs,omitempty"`
	ErrorCode   string   `json:"errorCode,omitempty"`
	Phase       string   `json:"phase,omitempty"`
	ResultBytes *int     `json:"resultBytes,omitempty"`
	LogEntries  *int     `json:"logEntries,omitempty"`
}

// WriteEvents returns an observer that writes each event to w as a line of JSON.
// It is for kcode's own modules, and may change in any release.
func WriteEvents(w io.Writer) func(Event) {
	var mu sync.Mutex
	return func(e Event) {
		mu.Lock()
		defer mu.Unlock()
		_ = json.NewEncoder(w).Encode(e) // a failing observer changes nothing
	}
}

// completion is the event for the end of a run or a call.
func completion(kind string, began time.Time, failure *Diagnostic) Event {
	e := Event{Type: kind, OK: new(failure == nil), DurationMs: msSince(began)}
	if failure != nil {
		e.ErrorCode, e.Phase = failure.Code, failure.Phase
	}
	return e
}

func msSince(t time.Time) *float64 { return new(float64(time.Since(t).Microseconds()) / 1000) }

func (r *run) observe(e Event) {
	if r.engine.observer == nil {
		return
	}
	defer func() { _ = recover() }()
	e.TimestampMs, e.ExecutionID = time.Now().UnixMilli(), r.id
	r.engine.observer(e)
}

const (
	progressPerSecond = 10
	progressPerRun    = 100
)

// progress passes on a run's steps at a bounded rate. It is safe for concurrent use.
type progress struct {
	// send may be nil.
	send func(string)

	mu   sync.Mutex
	sent []time.Time
}

// step reports a step, unless that would take the place kept for the last one.
func (p *progress) step(text string) { p.report(text, 1) }

func (p *progress) last(text string) { p.report(text, 0) }

func (p *progress) report(text string, reserved int) {
	if p.send == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	oldest := len(p.sent) + reserved - progressPerSecond
	if len(p.sent)+reserved >= progressPerRun || oldest >= 0 && time.Since(p.sent[oldest]) < time.Second {
		return
	}
	p.sent = append(p.sent, time.Now())
	p.send(text)
}
