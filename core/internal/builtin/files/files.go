// Package files holds the tools that read, search and change files.
//
// Each call names a [target]. fs_edit and fs_write plan a [change] from what the file holds, which is shown
// for approval and then planned again, and made, under the file's lock. apply_patch is a series of those.
// text.go says how the bytes that a caller cannot see are kept. fs_list, glob and grep walk the project
// as git sees it.
package files

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"kcode.invalid/kcode.git/core/tool"
)

// Options configures a [Set].
type Options struct {
	// UserHome is what "~" means in a path. It must be the permission engine's.
	UserHome string
	// Environ, if set, gives the variables by which searches find the user's own rules for git.
	Environ func() []string
	// CallTogether has all the calls approved before it runs the first, and stops at one that fails. It
	// returns that one's index, or -1. apply_patch needs it.
	CallTogether func(ctx context.Context, calls []tool.Call) (results []tool.Result, failed int)
	// MayRead reports whether the file at an absolute, resolved path could be read unasked. apply_patch needs it.
	MayRead func(ctx context.Context, path string) bool
}

// The tools that a patch is made of.
const (
	editName  = "fs_edit"
	writeName = "fs_write"
)

// Set is the tools. It is safe for concurrent use.
type Set struct{ options Options }

// New returns the tools.
func New(options Options) *Set { return &Set{options: options} }

// Tools returns the tools, always in the same order.
func (s *Set) Tools() []tool.Tool {
	return []tool.Tool{
		s.readTool(), s.writeTool(), s.editTool(), s.patchTool(),
		s.withEnviron(s.listTool()), s.withEnviron(s.globTool()), s.withEnviron(s.grepTool()),
	}
}

// withEnviron gives a tool's calls the environment.
func (s *Set) withEnviron(t tool.Tool) tool.Tool {
	run := t.Run
	t.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		if s.options.Environ != nil {
			call.Environ = s.options.Environ()
		}
		return run(ctx, call)
	}
	return t
}

// pathEffect declares that a call has one effect, on the file or folder in its "path" argument.
func (s *Set) pathEffect(kind tool.EffectKind) func(tool.Call) ([]tool.Effect, error) {
	return tool.EffectsOf(func(call tool.Call, args struct{ Path string }) ([]tool.Effect, error) {
		effect, err := tool.FileEffect(kind, call.Dir, s.options.UserHome, args.Path)
		return []tool.Effect{effect}, err
	})
}

func digest(content string) string {
	sum := sha256.Sum256([]byte(content))
	return hex.EncodeToString(sum[:])
}
