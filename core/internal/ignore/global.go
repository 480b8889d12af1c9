package ignore

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"kcode.invalid/kcode.git/core/internal/paths"
)

// excludesFile returns the user's own file of rules for a work tree, whose repository is in gitDir.
// Asking git would cost a process for each search; the price is that included settings are not seen.
func excludesFile(workTree, gitDir string) string {
	home, _ := os.UserHomeDir() // without one, the files below do not exist
	settings := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	file := filepath.Join(settings, "ignore")
	for _, config := range []string{filepath.Join(settings, "config"), filepath.Join(home, ".gitconfig"), filepath.Join(gitDir, "config")} {
		if name, ok := setting(readSmall(config), "core", "excludesFile"); ok {
			file = paths.Abs(workTree, home, name)
		}
	}
	return file
}

// setting returns the last value of a key in a git configuration.
func setting(config, section, key string) (value string, found bool) {
	current := ""
	for line := range strings.Lines(config) {
		if header, opens := strings.CutPrefix(strings.TrimSpace(line), "["); opens {
			current, line, _ = strings.Cut(header, "]")
		}
		name, text, _ := strings.Cut(line, "=")
		if strings.EqualFold(current, section) && strings.EqualFold(strings.TrimSpace(name), key) {
			value, found = unquote(text), true
		}
	}
	return value, found
}

// unquote removes a value's quotes, escapes and comment.
func unquote(value string) string {
	var out strings.Builder
	for i, quoted := 0, false; i < len(value) && (quoted || value[i] != '#' && value[i] != ';'); i++ {
		if value[i] == '"' {
			quoted = !quoted
			continue
		}
		if value[i] == '\\' && i+1 < len(value) {
			i++
		}
		out.WriteByte(value[i])
	}
	return strings.TrimSpace(out.String())
}
