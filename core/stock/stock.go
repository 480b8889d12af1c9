// Package stock adds to a host what the kcode program has out of the box, beyond the built-in tools.
package stock

import (
	"context"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/advisor"
	"kcode.invalid/kcode.git/core/internal/feature/ask"
	"kcode.invalid/kcode.git/core/internal/feature/briefing"
	"kcode.invalid/kcode.git/core/internal/feature/commands"
	"kcode.invalid/kcode.git/core/internal/feature/content"
	"kcode.invalid/kcode.git/core/internal/feature/hooks"
	"kcode.invalid/kcode.git/core/internal/feature/inspect"
	"kcode.invalid/kcode.git/core/internal/feature/lsp"
	"kcode.invalid/kcode.git/core/internal/feature/memory"
	"kcode.invalid/kcode.git/core/internal/feature/plan"
	"kcode.invalid/kcode.git/core/internal/feature/settings"
	"kcode.invalid/kcode.git/core/internal/feature/subagent"
	"kcode.invalid/kcode.git/core/internal/feature/undo"
)

// Attach mounts the slash commands, the content in the user's and the project's folders, the hooks of Claude Code's
// settings, undo, subagents, memory, language servers' errors and the first message's briefing,
// and the judge and the advisor if the settings turn them on.
func Attach(h *core.Host) {
	commands.Attach(h)
	briefing.Attach(h)
	ask.Attach(h)
	inspect.Attach(h)
	plan.Attach(h)
	settings.Attach(h)
	content.Attach(h)
	hooks.Attach(h)
	advisor.Attach(h, undo.Attach(h).TurnDiff)
	lsp.Attach(h)
	memory.Attach(h)
	subagent.Attach(h)
}

// LanguageServers returns the servers that are turned on, and those on PATH that could be.
// It is for kcode's own modules, and may change in any release.
func LanguageServers(h *core.Host) []lsp.Status { return lsp.Survey(h) }

// ReadClaudeSettings says what Claude Code's settings hold that kcode runs, or declines to take: the user's files first.
// It is for kcode's own modules, and may change in any release.
func ReadClaudeSettings(h *core.Host) []hooks.SettingsFile { return hooks.ReadSettings(h) }

// InWorktree opens a session in a new git worktree. When the host closes, the worktree is deleted if
// nothing in it has changed; otherwise kept is told where it is.
// It is for kcode's own modules, and may change in any release.
func InWorktree(ctx context.Context, h *core.Host, title string, kept func(message string)) (*core.Session, error) {
	path, release, err := h.NewWorktree(ctx, h.Project().Root)
	if err != nil {
		return nil, err
	}
	h.OnClose(func() {
		if message := release(); message != "" {
			kept(message)
		}
	})
	if title == "" {
		return h.NewSession(&core.SessionOptions{Root: path})
	}
	return h.NewTitled(title, &core.SessionOptions{Root: path})
}
