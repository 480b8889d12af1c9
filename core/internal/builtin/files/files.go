// Package files holds the tools that read, search and change files.
package files

import (
	"crypto/sha256"
	"encoding/hex"
	"sync"

	"kcode.invalid/kcode.git/core/tool"
)

// Options configures a [Set].
type Options struct {
	// UserHome is what "~" means in a path. It must be the permission engine's.
	UserHome string
}

// Set is the tools and their state. It is safe for concurrent use.
type Set struct {
	options Options
	// changing is held from loading a file to saving it, so that no change is lost to another.
	changing sync.Mutex
}

// New returns the tools.
func New(options Options) *Set { return &Set{options: options} }

// Tools returns the tools, always in the same order.
func (s *Set) Tools() []tool.Tool {
	return []tool.Tool{s.readTool(), s.writeTool(), s.editTool(), s.listTool(), s.globTool(), s.grepTool()}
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

// stale reports whether the caller has seen the file, and with other content.
func stale(call tool.Call, path, content string) bool {
	last, seen := call.ReadHashes.Get(path)
	return seen && last != digest(content)
}
