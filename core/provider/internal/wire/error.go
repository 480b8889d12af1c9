package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/core/model"
)

// Error is a failure that a service reported.
type Error struct {
	// Status is the HTTP status, or the one that an error inside a stream stands for, or else 0.
	Status int
	// Code holds the service's names for the error and for the parameter at fault.
	Code    string
	Message string
}

func (e *Error) Error() string {
	if e.Status == 0 || e.Status == http.StatusOK {
		return e.Message
	}
	return fmt.Sprintf("%s (HTTP %d)", cmp.Or(e.Message, http.StatusText(e.Status), "no reason given"), e.Status)
}

// errorBody is the union of the ways in which services describe an error.
type errorBody struct {
	Error                     json.RawMessage
	Message, Detail           loose
	Type, Code, Status, Param loose
	Metadata                  struct{ Raw loose }
}

// ParseError reads the body of a failed response, or with status 0 an error event.
func ParseError(status int, body []byte) *Error {
	body = bytes.TrimSpace(body)
	if bytes.HasPrefix(body, []byte("<")) {
		return &Error{Status: status, Message: "the answer is a web page"}
	}
	var list []json.RawMessage
	if json.Unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	var b errorBody
	_ = json.Unmarshal(body, &b) // What is not JSON is shown as it is.
	if inner := b.Error; present(inner) {
		b = errorBody{Message: b.Message}
		if json.Unmarshal(inner, &b) != nil && b.Message == "" {
			_ = json.Unmarshal(inner, &b.Message)
		}
	}
	e := &Error{Status: status, Code: fmt.Sprint(b.Type, " ", b.Code, " ", b.Status, " ", b.Param), Message: string(cmp.Or(b.Message, b.Detail, loose(body)))}
	if b.Metadata.Raw != "" {
		e.Message += ": " + string(b.Metadata.Raw)
	}
	if status == 0 {
		e.Status = e.impliedStatus(string(b.Code))
	}
	return e
}

func (e *Error) impliedStatus(code string) int {
	if n, err := strconv.Atoi(code); err == nil && n >= 400 && n < 600 {
		return n
	}
	switch code := strings.ToLower(e.Code); {
	case strings.Contains(code, "rate_limit"):
		return http.StatusTooManyRequests
	case strings.Contains(code, "authentication"):
		return http.StatusUnauthorized
	case containsAny(code, "invalid_", "permission_", "not_found", "_policy"):
		return http.StatusBadRequest
	}
	return 0
}

func (e *Error) says(words ...string) bool {
	return containsAny(strings.ToLower(e.Code+" "+e.Message), words...)
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(text, w) })
}

// Spent reports whether the account has run out of money or allowance, which no short wait mends.
func (e *Error) Spent() bool {
	if e.Status == http.StatusPaymentRequired || e.says("insufficient_quota", "billing_error") {
		return true
	}
	if e.Status != http.StatusTooManyRequests {
		return false
	}
	// Some services call their limit for one minute a quota too.
	brief := e.says("per min", "perminute", "retry in", "try again in")
	return e.says("monthly", "weekly", "daily", "per day", "per-day", "perday") ||
		!brief && e.says("quota", "allowance", "usage limit", "usage_limit", "balance", "out of credits", "spend")
}

// Transient reports whether the status is one after which the same request may succeed.
func (e *Error) Transient() bool {
	return e.Status >= 500 || slices.Contains([]int{0, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}, e.Status)
}

// Repair returns the model package's error for what must change in req, or nil.
func (e *Error) Repair(req *model.Request) error {
	switch {
	case e.Status == http.StatusTooManyRequests || e.says("rate limit", "rate_limit", "too many requests", "throttl"):
		return nil
	case e.overflow():
		return model.ErrOverflow
	case e.stale():
		return model.ErrStaleThinking
	case e.says("image", "multimodal", "multi-modal", "support vision") && hasImage(req):
		return model.ErrImage
	}
	return nil
}

func (e *Error) overflow() bool {
	return e.Status == http.StatusRequestEntityTooLarge && !e.says("image") ||
		e.Status == http.StatusBadRequest && e.Message == "" ||
		e.says("input token count") && e.says("exceeds the maximum") ||
		e.says("prompt is too long", "prompt too long", "input is too long", "request_too_large",
			"exceeds the context window", "context_length_exceeded", "context_window_exceeded", "exceed context limit",
			"maximum context length", "maximum prompt length", "greater than the context length",
			"exceeds the available context size", "exceed_context_size", "reduce the length of the messages")
}

func (e *Error) stale() bool {
	return e.says("signature") && e.says("thinking", "thought") ||
		e.says("thinking` block") && e.says("cannot be modified") ||
		e.says("invalid `data` in `redacted_thinking`", "invalid_encrypted_content", "was provided without its required", "item with id 'rs_")
}

func hasImage(req *model.Request) bool {
	return slices.ContainsFunc(req.Messages, func(m model.Message) bool {
		return slices.ContainsFunc(m.Blocks, func(b model.Block) bool { return len(b.Images) > 0 })
	})
}
