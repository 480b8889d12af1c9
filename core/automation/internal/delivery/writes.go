package delivery

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/automation/internal/control"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/tool"
)

// writeReporter tells whoever sent a job which files its calls write. It travels in the job's context, and so
// also hears of its subagents' calls.
type writeReporter struct {
	root   string
	report func(control.Progress)

	mu sync.Mutex
	// unstamped maps each path that was announced to the call at whose end it is stamped.
	unstamped map[string]string
}

type writeReporterKey struct{}

// reportWrites returns a context under which writes are reported. stop stamps those whose call was not seen to end.
func reportWrites(ctx context.Context, root string, report func(control.Progress)) (_ context.Context, stop func()) {
	w := &writeReporter{root: root, report: report, unstamped: map[string]string{}}
	return context.WithValue(ctx, writeReporterKey{}, w), func() { w.stamp(func(string) bool { return true }) }
}

// AddHooks sets the hooks through which a job's writes are reported.
func AddHooks(hooks *core.Hooks) {
	hooks.ToolStart = func(ctx context.Context, call tool.Call) error {
		for _, effect := range call.Effects {
			if effect.Kind == tool.Write {
				announce(ctx, call, effect.Target, false)
			}
		}
		return nil
	}
	hooks.FileChange = func(ctx context.Context, call tool.Call, change core.FileChange) error {
		moved := change.MovedFrom != ""
		announce(ctx, call, change.Path, moved)
		if moved {
			announce(ctx, call, change.MovedFrom, true)
		}
		return nil
	}
	hooks.ToolResult = func(ctx context.Context, call tool.Call, _ *tool.Result) error {
		if w, ok := ctx.Value(writeReporterKey{}).(*writeReporter); ok {
			w.stamp(func(id string) bool { return id == call.ID })
		}
		return nil
	}
}

func announce(ctx context.Context, call tool.Call, path string, moved bool) {
	w, ok := ctx.Value(writeReporterKey{}).(*writeReporter)
	if !ok {
		return
	}
	rel, inside := paths.Inside(w.root, path)
	if !inside {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	// A plugin's file functions have no call of their own that ends.
	w.unstamped[rel] = call.ID
	if call.Name == "" {
		w.unstamped[rel] = call.Parent
	}
	w.report(control.Progress{Path: rel, Moved: moved})
}

func (w *writeReporter) stamp(hasEnded func(call string) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for path, call := range w.unstamped {
		if hasEnded(call) {
			delete(w.unstamped, path)
			w.report(control.Progress{Path: path, Stamp: Stamp(filepath.Join(w.root, path))})
		}
	}
}

// Stamp returns text that changes whenever the file at path is written, made or removed.
func Stamp(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return "none"
	}
	return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
}
