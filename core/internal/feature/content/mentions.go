package content

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/prompt"
	"kcode.invalid/kcode.git/core/internal/secret"
)

// confinedMentions returns a text with only those mentions of text that the user typed, or that the plugin's programs
// could read. This holds in every mode, since what is attached goes into the transcript, which the plugin's hooks read.
func (t *template) confinedMentions(ctx context.Context, s *core.Session, text, typed string) string {
	usersOwn := slices.Concat(prompt.Mentions(typed), words(typed))
	var kept strings.Builder
	for _, mention := range prompt.Mentions(text) {
		path, _, _ := prompt.CutLines(mention)
		switch {
		case strings.Contains(mention, `"`):
			s.Host().Warn(ctx, "@%s is not attached: in a plugin's command, a path may hold no quotation mark", mention)
		case slices.Contains(usersOwn, mention) || t.mayRead(s, mention) && t.mayRead(s, path):
			kept.WriteString(`@"` + mention + "\"\n")
		default:
			s.Host().Warn(ctx, "@%s is not attached: the plugin %q may read only its own files and the project, less its secrets; "+
				"type the mention after the command to attach it", mention, t.plugin.Name)
		}
	}
	return kept.String()
}

func (t *template) mayRead(s *core.Session, path string) bool {
	root, dir := s.Folders()
	resolved, err := paths.Resolve(dir, s.Host().Project().UserHome, path)
	if err != nil || secret.Is(resolved) {
		return false
	}
	return slices.ContainsFunc([]string{root, t.plugin.Root}, func(folder string) bool {
		folder, err := filepath.EvalSymlinks(folder)
		_, inside := paths.Inside(folder, resolved)
		return err == nil && inside
	})
}
