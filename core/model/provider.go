package model

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// Provider asks a model for its next message.
type Provider interface {
	// Stream sends req, calls emit on the calling goroutine as the reply arrives, and returns the
	// whole of it. It leaves req unchanged, is safe for concurrent use, and ends when ctx does.
	// A reply that stops short is an error, never a partial answer.
	Stream(ctx context.Context, req *Request, emit func(Delta)) (*Reply, error)
}

// Request is everything that a model sees.
type Request struct {
	// Model is PROVIDER/MODEL.
	Model  string
	System string
	// Messages holds exactly one result for each call, directly after the call's message and in
	// call order. Messages of one role may follow each other.
	Messages []Message
	Tools    []ToolSpec
	// MaxTokens bounds the reply, thinking included.
	MaxTokens int
	// Effort is one of [Efforts]; the provider takes the nearest that the model has.
	// Empty leaves it to the service.
	Effort string
	// Schema, when set, is the JSON Schema that the final reply should fit.
	Schema json.RawMessage
	// Session groups the requests that share a cached prefix.
	Session string
	// Aside marks a request that is no round of a turn, such as one for a summary or for advice.
	Aside bool
}

// Efforts returns the levels of effort, lowest first.
func Efforts() []string {
	return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
}

// ToolSpec offers one tool. Name is legal on every service, and Schema's root is an object.
type ToolSpec struct {
	Name        string
	Description string
	Schema      json.RawMessage
	// FreeForm says that the tool's one argument is the string "input". A service that has free-form tools
	// lets the model write that text bare, by Grammar if it holds one in Lark. The call's Args are JSON either way.
	FreeForm bool
	Grammar  string
}

// Delta is a piece of a reply on its way. One field is set.
type Delta struct {
	Text     string
	Thinking string
	// Call is the name of a tool whose arguments have begun to arrive.
	Call string
	// Args is the next piece of that call's arguments, as the model writes them.
	Args string
	// Retry says that the attempt failed: what was emitted so far is void.
	Retry *Retry
	// Warning is something that the user should know, such as a prompt that the server cut.
	Warning string
}

// Retry announces another attempt.
type Retry struct {
	Attempt, Of int
	Wait        time.Duration
	Cause       error
}

// Reply is a finished assistant message.
type Reply struct {
	Message Message
	Usage   Usage
	Stop    Stop
	// Refusal is the service's explanation of a [StopRefusal], if it gave one.
	Refusal string
}

// Stop says why a reply ended.
type Stop string

// The reasons to stop. Whether tools were called shows in the message, not here.
const (
	StopEnd     Stop = "end"
	StopLength  Stop = "length"  // the output limit was reached
	StopRefusal Stop = "refusal" // the model or a filter declined
	StopPause   Stop = "pause"   // the service wants the conversation sent again
)

// Usage counts tokens. The four counts do not overlap.
type Usage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_tokens,omitempty"`
	CacheWrite int `json:"cache_write_tokens,omitempty"`
	// Cost is in US dollars, and zero when the model's prices are unknown.
	Cost float64 `json:"cost_usd,omitempty"`
	// Unpriced says that Cost leaves out a model whose prices are unknown.
	Unpriced bool `json:"unpriced,omitempty"`
}

// Add returns the sum of u and v.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		Input: u.Input + v.Input, Output: u.Output + v.Output, CacheRead: u.CacheRead + v.CacheRead, CacheWrite: u.CacheWrite + v.CacheWrite,
		Cost: u.Cost + v.Cost, Unpriced: u.Unpriced || v.Unpriced,
	}
}

// Prompt returns the size of the request, cached or not.
func (u Usage) Prompt() int { return u.Input + u.CacheRead + u.CacheWrite }

// Total returns the size of the conversation that a request and its reply made up.
func (u Usage) Total() int { return u.Prompt() + u.Output }

// A [Provider] wraps one of these when its caller can do something about a failure. Test with [errors.Is].
var (
	ErrOverflow      = errors.New("the conversation exceeds the model's context window")
	ErrStaleThinking = errors.New("the service refused earlier thinking")
	ErrImage         = errors.New("the service refused an image")
	// ErrBadCall means that the model wrote a tool call, and the service found it invalid and kept it back.
	ErrBadCall = errors.New("the service rejected the model's tool call")
	// ErrBadRequest means that the service refused the request's content for a reason not named above.
	ErrBadRequest = errors.New("the service refused the request")
	// ErrUnavailable means that retries ran out, or that the account has. Another model may still answer.
	ErrUnavailable = errors.New("the model is not available")
)
