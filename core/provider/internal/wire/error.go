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
)

// Error is a failure that a service reported. [Error.Kind] says what can be done about it.
type Error struct {
	// Status is the HTTP status, or the one that an error inside a stream stands for, or else 0.
	Status int
	// Code holds the service's names for the error and for the parameter at fault.
	Code    string
	Message string
	// InStream says that the error came after the service had accepted the request.
	InStream bool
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
	Base                      baseResponse `json:"base_resp"`
}

// baseResponse is where MiniMax reports a failure, with the status 200.
type baseResponse struct {
	Code    int   `json:"status_code"`
	Message loose `json:"status_msg"`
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
		b = errorBody{Message: b.Message, Status: b.Status}
		if json.Unmarshal(inner, &b) != nil && b.Message == "" {
			_ = json.Unmarshal(inner, &b.Message)
		}
	}
	e := &Error{
		Status:   status,
		Code:     fmt.Sprint(b.Type, " ", b.Code, " ", b.Status, " ", b.Param),
		Message:  string(cmp.Or(b.Message, b.Detail, b.Base.Message, loose(body))),
		InStream: status == 0,
	}
	if b.Metadata.Raw != "" {
		e.Message += ": " + string(b.Metadata.Raw)
	}
	if status == 0 {
		e.Status = e.impliedStatus(b.Code, b.Status)
	}
	return e
}

func (e *Error) impliedStatus(codes ...loose) int {
	for _, code := range codes {
		if n, err := strconv.Atoi(string(code)); err == nil && n >= 400 && n < 600 {
			return n
		}
	}
	switch code := strings.ToLower(e.Code); {
	case containsAny(code, "rate_limit", "throttl"):
		return http.StatusTooManyRequests
	case strings.Contains(code, "authentication"):
		return http.StatusUnauthorized
	case containsAny(code, "invalid_", "validation", "permission_", "not_found", "_policy"):
		return http.StatusBadRequest
	}
	return 0
}

// says reports whether the code or the message holds any of the phrases, in any letter case.
func (e *Error) says(phrases ...string) bool {
	return containsAny(strings.ToLower(e.Code+" "+e.Message), phrases...)
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(text, p) })
}
