package project

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"

	"kcode.invalid/kcode.git/core/internal/claudesettings"
)

// This file keeps the trust in the hooks of .claude/settings*.json. It is pinned to the hooks alone, since
// Claude Code rewrites the rest of those files each time that the user approves something.

// TrustsHooks reports whether the user has agreed to these hooks, as read from the project's file of that name.
// It is for kcode's own modules, and may change in any release.
func (p *Project) TrustsHooks(name string, events map[string]json.RawMessage) bool {
	return p.trustedOnce() || p.Trusted() && p.recorded().Hooks[name] == sumOfHooks(events)
}

func (p *Project) trustedOnce() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.once
}

// sumOfHooks is the same however the JSON is laid out and ordered.
func sumOfHooks(events map[string]json.RawMessage) string {
	values := map[string]any{}
	for name, text := range events {
		var value any
		if json.Unmarshal(text, &value) != nil {
			value = string(text) // it holds a number that is out of range
		}
		values[name] = value
	}
	canonical, _ := json.Marshal(values) // they came from JSON
	sum := sha256.Sum256(canonical)
	return hex.EncodeToString(sum[:])
}

// hookSums leaves out a file that cannot be read, as none of its hooks runs.
func (p *Project) hookSums() map[string]string {
	if p.AtHome() {
		return nil
	}
	sums := map[string]string{}
	for _, name := range claudesettings.Names() {
		if hooks, err := claudesettings.ReadHooks(filepath.Join(p.Root, ".claude", name)); err == nil && len(hooks.Events) > 0 {
			sums[".claude/"+name] = sumOfHooks(hooks.Events)
		}
	}
	return sums
}

func (p *Project) pendingHooks(r trustRecord) (changes []Change) {
	if p.trustedOnce() {
		return nil
	}
	sums := p.hookSums()
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		switch r.Hooks[name] {
		case sums[name]:
		case "":
			changes = append(changes, Change{name, "new"})
		default:
			changes = append(changes, Change{name, "changed"})
		}
	}
	return changes
}
