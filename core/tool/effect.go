package tool

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"kcode.invalid/kcode.git/core/internal/paths"
)

// EffectKind says what a call does to the target of an [Effect].
type EffectKind string

// The kinds of effect.
const (
	Read    EffectKind = "read"    // reads a file, or the files below a folder
	Write   EffectKind = "write"   // makes, changes or removes a file
	Exec    EffectKind = "exec"    // runs a shell command, which may do anything
	Fetch   EffectKind = "fetch"   // requests a URL
	Connect EffectKind = "connect" // opens a connection to HOST:PORT or unix:PATH
	Use     EffectKind = "use"     // uses something of kcode's own and changes nothing, as loading a skill does
	Control EffectKind = "control" // changes something of kcode's own, as stopping a job does
)

// Effect is one thing that a call does outside the conversation. Permissions, undo and front ends go by
// a call's effects, and never by its tool's name.
type Effect struct {
	Kind EffectKind `json:"kind"`
	// Target is an absolute path with its links resolved, a command's text, a URL or an address. For
	// [Use] and [Control] it is the word that rules match, such as a skill's name or "stop".
	Target string `json:"target"`
	// Link is the absolute path that the caller wrote, if symbolic links lead from there to Target.
	Link string `json:"-"`
}

// FileEffect returns an effect on the file that a caller names. A relative path starts from dir, and "~"
// stands for home unless that is empty.
func FileEffect(kind EffectKind, dir, home, path string) (Effect, error) {
	target, err := paths.Resolve(dir, home, path)
	if err != nil {
		return Effect{}, err
	}
	effect := Effect{Kind: kind, Target: target}
	if named := filepath.Clean(paths.Abs(dir, home, path)); named != target {
		effect.Link = named
	}
	return effect, nil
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
		if err := checkSpelling(call); err != nil {
			return nil, err
		}
		return declare(call, args)
	}
}

// checkSpelling refuses two arguments that differ only in letter case. Go reads "PATH" as "path" and a
// plugin does not, so what ran might not be what was judged.
func checkSpelling(call Call) error {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(call.Args, &fields) // anything but an object has no names to confuse
	seen := map[string]bool{}
	for name := range fields {
		folded := strings.ToLower(strings.ToUpper(name))
		if seen[folded] {
			return fmt.Errorf("invalid arguments for %s: %q is given twice, in different letter case", call.Name, folded)
		}
		seen[folded] = true
	}
	return nil
}
