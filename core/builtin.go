package core

import (
	"context"
	"slices"

	"kcode.invalid/kcode.git/core/internal/builtin/files"
	"kcode.invalid/kcode.git/core/internal/builtin/shell"
	"kcode.invalid/kcode.git/core/internal/builtin/todo"
	"kcode.invalid/kcode.git/core/internal/builtin/web"
	"kcode.invalid/kcode.git/core/tool"
)

// mountBuiltins adds the tools that every host has. From here on they are an extension like any other:
// the host keeps no other handle on them.
func (h *Host) mountBuiltins() {
	commands := shell.New(shell.Options{
		Environ:   h.Environ,
		OutputDir: h.outputDir(),
		Redacted:  h.redactsResults,
		OnJob:     h.announceJob,
		KeepJob:   h.opts.KeepJob,
		Forbidden: h.forbidsCommand,
		Sandbox:   h.shellSandbox(),
	})
	h.OnClose(h.sandbox.Close)
	h.OnClose(commands.Close)
	fileTools := files.New(files.Options{UserHome: h.Project().UserHome, Environ: h.Environ, CallTogether: h.callTogether, MayRead: h.mayRead})
	fetch := web.Tool(web.Options{OutputDir: h.outputDir(), Redacted: h.redactsResults, Judge: h.Judge})
	h.Mount(&Extension{
		Name:     "builtin",
		Builtin:  true,
		Tools:    slices.Concat(commands.Tools(), fileTools.Tools(), []tool.Tool{fetch, todo.Tool(), h.skillTool()}),
		Commands: []Command{jobsCommand(commands)},
		Display:  Display{Jobs: shellJobs{commands}},
		Hooks: Hooks{
			Offer: func(_ context.Context, _ *Session, offer *Offer) error {
				offer.Tools = fileTools.Offer(offer.Model, offer.Tools)
				return nil
			},
			ToolResult: noteUsedFiles,
			BeforeRound: func(ctx context.Context, s *Session) (string, error) {
				return commands.TakeEndings(ctx, s.id, false), nil
			},
			SessionEnd: func(_ context.Context, s *Session) error {
				if s.parent != nil {
					commands.HandOver(s.id, s.parent.id)
				}
				return nil
			},
			// A job that failed while the model wrote its last reply may prove that reply wrong.
			Review: func(ctx context.Context, s *Session, _ Review) (string, error) {
				return commands.TakeEndings(ctx, s.id, true), nil
			},
		},
	})
}

func (h *Host) redactsResults() bool {
	return slices.ContainsFunc(h.catalog.Load().mounts, func(m *mount) bool { return m.Hooks.Redacts })
}
