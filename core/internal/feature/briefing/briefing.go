// Package briefing tells the model, with a session's first message, what it would otherwise spend its first
// rounds finding out: the branch, the uncommitted changes, the toolchains and what it may do unasked.
//
// It is no part of the system prompt, which must stay the same for the cache's sake. Gathering it starts no
// program but git, and nothing that the project configures.
package briefing

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
)

// statusTimeout is the longest that a first message waits for git.
const statusTimeout = 150 * time.Millisecond

// The room, in bytes, for each part. With the words around them they stay within 1 KB.
const (
	branchRoom   = 60
	changesRoom  = 260
	markersRoom  = 110
	programsRoom = 130
	rulesRoom    = 190
)

// Attach adds the briefing to each new session of the host.
func Attach(h *core.Host) {
	start := func(ctx context.Context, s *core.Session, resumed bool) (string, error) {
		if resumed {
			return "", nil
		}
		return write(ctx, s, statusTimeout), nil
	}
	h.Mount(&core.Extension{Name: "briefing", Builtin: true, Hooks: core.Hooks{SessionStart: start}})
}

func write(ctx context.Context, s *core.Session, timeout time.Duration) string {
	h, status := s.Host(), s.Status()
	engine := h.Permissions(s.Context(ctx))
	repository := repository{root: status.Root, environ: h.Environ(), hidden: engine.For(tool.Call{Root: status.Root}).Hidden}
	var files, onPath []string
	var looking sync.WaitGroup
	looking.Go(func() { files, onPath = markers(status.Root, status.Dir), programs(h.Getenv("PATH")) })
	git := repository.describe(ctx, timeout)
	looking.Wait()
	lines := []string{
		"At the start of this session:",
		git,
		labelled("Project files", files, markersRoom),
		labelled("On PATH", onPath, programsRoom),
		"Permission mode: " + describeMode(status.Mode),
	}
	if status.Mode != permission.Bypass {
		lines = append(lines, labelled("Also allowed", ruleTexts(engine.Allow), rulesRoom))
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

func describeMode(mode permission.Mode) string {
	switch mode {
	case permission.Plan:
		return "plan (nothing may change)"
	case permission.AcceptEdits:
		return "accept-edits (edits in the project need no approval)"
	case permission.Bypass:
		return "bypass (nothing needs approval)"
	default:
		return "default (edits need approval)"
	}
}

func ruleTexts(rules access.Rules) []string {
	texts := make([]string, len(rules))
	for i, rule := range rules {
		texts[i] = rule.String()
	}
	return texts
}

// labelled lists as many items as fit in room, and counts the rest. It returns "" for none.
func labelled(label string, items []string, room int) string {
	var shown []string
	for _, item := range items {
		item = clean(item)
		room -= len(item) + len(", ")
		if room < 0 {
			shown = append(shown, fmt.Sprintf("%d more", len(items)-len(shown)))
			break
		}
		shown = append(shown, item)
	}
	if len(shown) == 0 {
		return ""
	}
	return label + ": " + strings.Join(shown, ", ")
}

// clean keeps a name from the project on its line, and inside the note.
func clean(name string) string { return strings.ReplaceAll(plain.Line(name), "</", "< /") }
