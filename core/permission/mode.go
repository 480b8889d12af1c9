// Package permission names the modes that a session can be in, and the decisions on its calls. The rules
// behind a decision are described in docs/permissions.md.
package permission

import (
	"fmt"
	"slices"
	"strings"
)

// Mode says what happens to a call that no rule covers. Any other value than the four below, the
// empty one included, acts as [Default].
type Mode string

// The modes. Each allows read-only calls inside the project.
const (
	Plan        Mode = "plan"         // refuses all else
	Default     Mode = "default"      // asks about all else
	AcceptEdits Mode = "accept-edits" // also allows edits inside the project
	Bypass      Mode = "bypass"       // allows all that no rule denies
)

// Modes returns the modes, the strictest first. It is for kcode's own modules, and may change in any release.
func Modes() []Mode { return []Mode{Plan, Default, AcceptEdits, Bypass} }

// ParseMode returns the mode with that name, in any letter case.
// It is for kcode's own modules, and may change in any release.
func ParseMode(name string) (Mode, error) {
	mode := Mode(strings.ToLower(strings.TrimSpace(name)))
	if !slices.Contains(Modes(), mode) {
		return "", fmt.Errorf("unknown permission mode %q; use plan, default, accept-edits or bypass", name)
	}
	return mode, nil
}

// Within returns the stricter of m and limit. It is for kcode's own modules, and may change in any release.
func (m Mode) Within(limit Mode) Mode { return Modes()[min(m.rank(), limit.rank())] }

func (m Mode) rank() int {
	if rank := slices.Index(Modes(), m); rank >= 0 {
		return rank
	}
	return Default.rank()
}
