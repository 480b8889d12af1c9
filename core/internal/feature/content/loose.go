package content

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/support/plain"
)

//go:embed review.md
var reviewPrompt string

const tersePrompt = `# Output style: terse
Use as few words as will do. No preamble, no recap, no offers of more. Give the answer, the command or the path, and stop.`

// Attach mounts the content that belongs to no plugin: the project's once it is trusted, the user's,
// and kcode's own, in that order of precedence.
func Attach(h *core.Host) {
	load := func(ctx context.Context) error {
		Reload(ctx, h)
		return nil
	}
	h.Start(load)
	h.OnReload(load)
}

// Kinds returns the names of the folders, in one of [Folders], that hold content.
func Kinds() []string { return []string{"commands", "agents", "skills", "output-styles", "themes"} }

// Folders returns the folders that may hold loose content below a home directory or a project's root.
func Folders(base string) []string {
	return []string{filepath.Join(base, ".kcode"), filepath.Join(base, ".agents"), filepath.Join(base, ".claude")}
}

// UserFolders is [Folders] for the user's own content, of which kcode's folder and Claude Code's may have been moved.
func UserFolders(h *core.Host) []string {
	p := h.Project()
	return []string{p.Home, p.UserFolder(".agents", ""), p.UserFolder(".claude", h.Getenv("CLAUDE_CONFIG_DIR"))}
}

// Reload reads the content of [Attach] anew. It mounts the project's content as ".kcode", and the user's as "~/.kcode".
func Reload(ctx context.Context, h *core.Host) {
	p, l := h.Project(), newLoader()
	read := func(name string, folders []string) {
		for i, folder := range folders {
			l.folder(folder, i == 0)
		}
		ext := l.take()
		ext.Name = name
		h.Mount(ext)
	}
	l.within = p.Root
	if p.Trusted() && !p.AtHome() {
		read(".kcode", Folders(p.Root))
	} else {
		h.Unmount(".kcode")
	}
	l.within = ""
	read("~/.kcode", UserFolders(h))

	terse := core.Style{Name: "terse", Description: "As few words as will do", Prompt: tersePrompt}
	own := &core.Extension{Name: "content", Builtin: true, Styles: []core.Style{terse}}
	if !l.isTaken("command", "review") {
		review := &template{body: reviewPrompt}
		own.Commands = []core.Command{{Name: "review", Hint: "[WHAT]", Description: "Review the working changes", Run: review.run}}
	}
	h.Mount(own)
	for _, line := range plain.Condense(l.problems, func() string { return listProblems(p, l.problems) }) {
		h.Warn(ctx, "%s", line)
	}
}

// listProblems writes them to a file, and says where.
func listProblems(p *project.Project, problems []error) string {
	path := filepath.Join(p.StateDir(), "content-warnings.txt")
	err := os.MkdirAll(p.StateDir(), 0o700)
	if err == nil {
		err = os.WriteFile(path, []byte(plain.Text(errors.Join(problems...).Error())+"\n"), 0o600)
	}
	if err != nil {
		return "they cannot be listed: " + err.Error()
	}
	return "all are in " + path
}
