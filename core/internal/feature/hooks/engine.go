package hooks

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/confined"
	"kcode.invalid/kcode.git/core/internal/hookfile"
	"kcode.invalid/kcode.git/core/internal/sandbox"
	"kcode.invalid/kcode.git/core/support/plain"
)

// Power is something that a hook's answer may do only if its owner has the right.
type Power int

// The powers.
const (
	Approve Power = iota // approve a call in the user's place
	Rewrite              // change a call's arguments or its result
)

// Owner is whose hooks they are.
type Owner interface {
	// Name is the owner in a word, and Label the owner in a sentence, as in `plugin "kit"`.
	Name() string
	Label() string
	// Rights returns those of a hook that is to run under ctx.
	Rights(ctx context.Context, hook hookfile.Hook) (confined.Rights, error)
	// Expand replaces the owner's variables in a word of a command that has no shell.
	Expand(ctx context.Context, word string) string
	// May reports whether the hooks have a power, which one of them wants to use now.
	May(ctx context.Context, power Power) bool
	// Explain words a refusal of the sandbox, with what would let the hook work.
	Explain(refusal sandbox.Refusal) string
}

const (
	// maxWarnings is how many different warnings an engine raises.
	maxWarnings = 100
	// maxBackground is how many of an engine's hooks may run in the background at once.
	maxBackground = 32
)

// Engine runs the hooks of one owner. It starts no process and makes no file until one of them fires.
type Engine struct {
	host   *core.Host
	owner  Owner
	runner *confined.Runner
	hooks  map[hookfile.Event][]hookfile.Hook
	// life ends when the engine is closed, and with it the hooks in the background.
	life context.Context
	end  context.CancelFunc
	// background holds a token for each of those.
	background chan struct{}

	mu     sync.Mutex
	states map[*core.Session]*state
	warned map[string]bool
	// dir holds the transcripts and environment files. It is "" until one is needed.
	dir string
}

// New returns an engine whose hooks are run by runner. The caller closes the engine, and then the runner.
func New(host *core.Host, owner Owner, runner *confined.Runner, hooks []hookfile.Hook) *Engine {
	e := &Engine{
		host: host, owner: owner, runner: runner, hooks: map[hookfile.Event][]hookfile.Hook{},
		background: make(chan struct{}, maxBackground), states: map[*core.Session]*state{}, warned: map[string]bool{},
	}
	e.life, e.end = context.WithCancel(context.Background())
	for _, hook := range hooks {
		e.hooks[hook.Event] = append(e.hooks[hook.Event], hook)
	}
	return e
}

// Hooks returns the engine's part in a session, for an extension to mount.
func (e *Engine) Hooks() core.Hooks {
	hooks := core.Hooks{
		SessionStart: e.sessionStart, Input: e.input, TurnStart: e.turnStart, Compaction: e.preCompact, Compacted: e.postCompact,
		BeforeRound: e.takeNotes, Continue: e.afterRound, Review: e.review, TurnEnd: e.turnEnd, SessionEnd: e.sessionEnd,
		Waiting: e.waiting, CommandEnv: e.commandEnv,
	}
	if e.has(hookfile.PreToolUse, hookfile.PermissionRequest, hookfile.PostToolUse, hookfile.PostToolUseFailure, hookfile.PostToolBatch) {
		hooks.Gate, hooks.Permission, hooks.ToolStart, hooks.ToolResult = e.gate, e.permission, e.toolStart, e.toolResult
	}
	return hooks
}

func (e *Engine) has(events ...hookfile.Event) bool {
	return slices.ContainsFunc(events, func(event hookfile.Event) bool { return len(e.hooks[event]) > 0 })
}

// Succeed takes over what the SessionStart hooks of an engine have exported, since a reload does not run them again.
func (e *Engine) Succeed(old *Engine) {
	for s, st := range old.allStates() {
		st.mu.Lock()
		exports := st.exports
		st.mu.Unlock()
		e.stateOf(s).change(func(st *state) { st.exports = exports })
	}
}

// Close ends the hooks in the background, and removes the transcripts.
func (e *Engine) Close() {
	e.end()
	for _, st := range e.allStates() {
		st.stopIdleTimer()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.dir != "" {
		_ = os.RemoveAll(e.dir) // what stays is removed once it is stale
	}
}

// warn tells the user of a problem, once.
func (e *Engine) warn(ctx context.Context, format string, args ...any) {
	text := plain.Clip(fmt.Sprintf(format, args...), 1000)
	e.mu.Lock()
	fresh := !e.warned[text] && len(e.warned) < maxWarnings
	if fresh {
		e.warned[text] = true
	}
	e.mu.Unlock()
	if fresh {
		e.host.Warn(ctx, "%s: %s", e.owner.Label(), text)
	}
}

// folder returns a folder of the engine's, which it makes if need be. No hook can make a link in its place.
func (e *Engine) folder(name string) (string, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err := e.life.Err(); err != nil {
		return "", err
	}
	if e.dir == "" {
		parent, err := confined.Folder(filepath.Join(e.host.Project().StateDir(), "hooks"))
		if err != nil {
			return "", err
		}
		removeStale(parent)
		if e.dir, err = os.MkdirTemp(parent, ""); err != nil {
			return "", err
		}
	}
	path := filepath.Join(e.dir, name)
	return path, os.MkdirAll(path, 0o700)
}

// removeStale removes the folders that a crash has left. One that is still in use is made again when needed.
func removeStale(parent string) {
	const stale = 7 * 24 * time.Hour
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > stale {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name())) // it costs only space
		}
	}
}
