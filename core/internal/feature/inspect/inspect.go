// Package inspect holds the commands that describe a session: /context and /status.
package inspect

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/support/plain"
)

// Attach mounts the commands.
func Attach(h *core.Host) {
	h.Mount(&core.Extension{Name: "inspect", Builtin: true, Commands: []core.Command{
		{Name: "context", Description: "Show what fills the model's window", Instant: true, Replaceable: true, Run: showContext},
		{Name: "status", Description: "Show this session's model, folders and extensions", Instant: true, Replaceable: true, Run: showStatus},
	}})
}

// shortPath writes the user's home as ~.
func shortPath(h *core.Host, path string) string {
	if rel, ok := paths.Inside(h.Project().UserHome, filepath.FromSlash(path)); ok && filepath.IsAbs(path) {
		path = strings.TrimSuffix("~/"+rel, "/.")
	}
	return plain.Code(path)
}

func label(h *core.Host, part core.ContextPart) string {
	switch part.Kind {
	case "system":
		return "System prompt"
	case "instructions":
		return "Instructions in " + shortPath(h, part.Name)
	case "skills":
		return "List of skills"
	case "tools":
		if part.Name == "builtin" {
			return "Built-in tools"
		}
		return "Tools of " + plain.Code(part.Name)
	case "summary":
		return "Summary of earlier turns"
	case "prompts":
		return "Your messages and attachments"
	case "replies":
		return "Replies and calls"
	}
	t, _ := h.Tool(part.Name)
	return "Results of " + plain.Code(cmp.Or(t.View.Title, part.Name, "tools"))
}

// bar draws a share of a whole, with at least a sliver for any share.
func bar(share, whole int) string {
	const cells = 10
	eighths := max(share*cells*8/max(whole, 1), 1)
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

func usage(tokens, window int) string {
	if window == 0 {
		return plain.Number(tokens) + " tokens"
	}
	return fmt.Sprintf("%s of %s tokens (%d%%)", plain.Number(tokens), plain.Number(window), (100*tokens+window-1)/window)
}

func showContext(ctx context.Context, s *core.Session, _ string) (core.Output, error) {
	h := s.Host()
	_ = h.Ready(ctx) // plugins and servers bring tools; after a failed start the rest is still worth showing
	parts, total, instructed := s.ContextParts(ctx), 0, false
	for _, part := range parts {
		total += part.Tokens
		instructed = instructed || part.Kind == "instructions"
	}
	rows := [][]string{{"What", "Tokens", "Share"}}
	for _, part := range parts {
		rows = append(rows, []string{label(h, part), plain.Number(part.Tokens), bar(part.Tokens, total)})
	}
	status := s.Status()
	text := "The next request holds about " + usage(total, status.Window) + "."
	if status.Usage.Total() > 0 {
		text += " By the service's last count it is " + plain.Number(status.Context) + "."
	}
	text += "\n\n" + plain.Table(rows...)
	if !instructed {
		text += "\nNo instruction files were found. /init writes one."
	}
	return core.Output{Text: text}, nil
}

func showStatus(ctx context.Context, s *core.Session, _ string) (core.Output, error) {
	h, status := s.Host(), s.Status()
	_ = h.Ready(ctx) // after a failed start the rest is still worth showing
	rows := [][]string{{"Session", cmp.Or(plain.Clip(status.Title, 60), "New session")}}
	add := func(name string, values ...string) {
		if text := strings.Join(values, ", "); text != "" {
			rows = append(rows, []string{name, text})
		}
	}
	add("ID", plain.Code(s.ID()))
	add("Model", describeModel(h, status))
	add("Effort", status.Effort)
	add("Output style", plain.Line(status.Style))
	add("Mode", string(status.Mode))
	add("Context", usage(status.Context, status.Window))
	if status.Usage.Cost > 0 {
		add("Cost", plain.Spent(status.Usage.Cost, status.Usage.Unpriced))
	}
	trust := "not trusted"
	if h.Project().Trusted() {
		trust = "trusted"
	}
	add("Folder", shortPath(h, status.Dir), trust)
	var added, instructions []string
	for _, folder := range h.AddedFolders() {
		added = append(added, shortPath(h, folder))
	}
	for _, part := range s.ContextParts(ctx) {
		if part.Kind == "instructions" {
			instructions = append(instructions, shortPath(h, part.Name))
		}
	}
	add("Added folders", added...)
	add("Instructions", instructions...)
	add("Settings", settingsFiles(h)...)
	add("Plugins", extensions(h, "plugin:")...)
	add("MCP servers", extensions(h, "mcp:")...)
	return core.Output{Text: plain.Table(rows...)}, nil
}

func describeModel(h *core.Host, status core.Status) string {
	if status.Model == "" {
		return "none; /login connects one"
	}
	if err := h.CheckModel(status.Model); err != nil {
		return plain.Code(status.Model) + ", which cannot be used: " + plain.Clip(err.Error(), 200)
	}
	return plain.Code(status.Model)
}

func settingsFiles(h *core.Host) (found []string) {
	for _, file := range config.Files(h.Project()) {
		if _, err := os.Stat(file); err == nil {
			found = append(found, shortPath(h, file))
		}
	}
	return found
}

func extensions(h *core.Host, prefix string) (names []string) {
	for _, ext := range h.Extensions() {
		if name, ok := strings.CutPrefix(ext.Name, prefix); ok {
			names = append(names, plain.Code(name))
		}
	}
	return names
}
