// Package sandbox lets a program run commands confined, so that they need no approval. docs/sandbox.md says what is
// free, what is asked and what is refused.
//
// A program that embeds kcode calls [Main] at the top of main. Without that, and on any system but Linux,
// there is no sandbox: [Probe] says why, and commands are asked about. Nothing falls back to running unconfined.
package sandbox

import "kcode.invalid/kcode.git/core/internal/sandbox"

// Main lets copies of this program hold confined programs together. Call it once, at the top of main or
// TestMain. In such a copy it never returns; otherwise it returns at once.
func Main() { sandbox.Main() }

// Status says whether programs can be confined here, and if not, why.
// It is for kcode's own modules, and may change in any release.
type Status sandbox.Status

// Probe finds out, once, by running a program confined. It is for kcode's own modules, and may change in any release.
func Probe() Status { return Status(sandbox.Probe()) }
