package codemode

import (
	"context"
	"encoding/json"
	"errors"
)

// Policy decides on each call before it runs. Nil allows it; an error, or a panic, denies it, and the
// script reads the error's text. It must be safe for concurrent use.
type Policy func(ctx context.Context, req Request) error

// Request is a call whose input has passed the tool's schema.
type Request struct {
	ExecutionID, CallID string
	Source, Tool        string
	// Input is a copy: changing it does not change the call.
	Input json.RawMessage
	// Annotations are the tool's own unverified claims, and may be nil.
	Annotations json.RawMessage
	// ReadOnly is the tool's [tool.Tool.ReadOnly].
	ReadOnly bool
}

// AllowAll is the [Policy] that allows every call.
func AllowAll(context.Context, Request) error { return nil }

// DenyAll is the [Policy] that denies every call. It is for kcode's own modules, and may change in any release.
func DenyAll(context.Context, Request) error { return errors.New("the policy is deny-all") }
