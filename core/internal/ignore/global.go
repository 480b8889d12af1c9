package ignore

import (
	"cmp"
	"os"
	"path/filepath"

	"kcode.invalid/kcode.git/core/internal/gitconfig"
	"kcode.invalid/kcode.git/core/internal/paths"
)

// excludesFile returns the user's own file of rules for a work tree, whose repository is in gitDir.
// Asking git would cost a process for each search; the price is that included settings are not seen.
func excludesFile(workTree, gitDir string) string {
	home, _ := os.UserHomeDir() // without one, the files below do not exist
	settings := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	file := filepath.Join(settings, "ignore")
	for _, config := range []string{filepath.Join(settings, "config"), filepath.Join(home, ".gitconfig"), filepath.Join(gitDir, "config")} {
		if name, ok := gitconfig.Last(readSmall(config), "core.excludesfile"); ok {
			file = paths.Abs(workTree, home, name)
		}
	}
	return file
}
