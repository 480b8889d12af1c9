package tool

import (
	"encoding/json"
	"fmt"
)

// EffectKind says what a call does to the target of an [Effect].
type EffectKind string

// The kinds of effect.
const (
	Read  EffectKind = "read"  // reads a file, or the files below a folder
	Write EffectKind = "write" // makes, changes or removes a file
	Exec  EffectKind = "exec"  // runs a shell command, which may do anything
	Fetch EffectKind = "fetch" // requests a URL
)

// Effect is one thing that a call does outside the conversation. Permissions, undo and front ends go by
// a call's effects, and never by its tool's name.
type Effect struct {
	Kind EffectKind `json:"kind"`
	// Target is an absolute path with its links resolved, a command's text, or a URL.
	Target string `json:"target"`
}

// Change is what a call did to one file.
type Change struct {
	// Path is absolute, with its links resolved.
	Path    string `json:"path"`
	Created bool   `json:"created,omitempty"`
	Removed bool   `json:"removed,omitempty"`
	// Before and After are the file's text, if the tool knows it.
	Before string `json:"-"`
	After  string `json:"-"`
}

// ReadHashes remembers the hash of each file as a caller last saw it.
type ReadHashes interface {
	Get(path string) (hash string, ok bool)
	Set(path, hash string)
}

// EffectsOf adapts a function with typed arguments for [Tool.Effects].
func EffectsOf[Args any](declare func(call Call, args Args) ([]Effect, error)) func(Call) ([]Effect, error) {
	return func(call Call) ([]Effect, error) {
		var args Args
		if err := json.Unmarshal(call.Args, &args); err != nil {
			return nil, fmt.Errorf("invalid arguments for %s: %w", call.Name, err)
		}
		return declare(call, args)
	}
}
