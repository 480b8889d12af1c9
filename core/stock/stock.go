// Package stock adds to a host what the kcode program has out of the box: the slash commands, the
// commands, skills, agents, styles and themes in the user's and the project's folders, and undo.
package stock

import (
	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/checkpoint"
	"kcode.invalid/kcode.git/core/internal/commands"
	"kcode.invalid/kcode.git/core/internal/content"
)

// Attach mounts them all.
func Attach(h *core.Host) {
	commands.Attach(h)
	content.Attach(h)
	checkpoint.Attach(h)
}
