package ignore

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/internal/gitconfig"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/support/environ"
	gitcmd "kcode.invalid/kcode.git/core/support/git"
)

// maxIncludes is how deep git follows includes.
const maxIncludes = 10

// excludesFile returns the user's own file of rules for a work tree, whose repository is in gitDir, or "".
// Asking git costs a process for each search, so that is done only where the answer hangs on an include's condition.
func excludesFile(workTree, gitDir string, env []string) string {
	s := excludesSetting{home: cmp.Or(environ.Get(env, "HOME"), environ.Get(env, "USERPROFILE"))}
	var users []string
	if base := environ.Get(env, "XDG_CONFIG_HOME"); base != "" || s.home != "" {
		settings := filepath.Join(cmp.Or(base, filepath.Join(s.home, ".config")), "git")
		s.value, users = filepath.Join(settings, "ignore"), []string{filepath.Join(settings, "config")}
	}
	if s.home != "" {
		users = append(users, filepath.Join(s.home, ".gitconfig"))
	}
	if only, set := environ.Lookup(env, "GIT_CONFIG_GLOBAL"); set {
		users = []string{only}
	}
	if environ.Get(env, "GIT_CONFIG_NOSYSTEM") == "" {
		s.read(cmp.Or(environ.Get(env, "GIT_CONFIG_SYSTEM"), "/etc/gitconfig"), 0, false)
	}
	for _, config := range append(users, filepath.Join(gitDir, "config")) {
		s.read(config, 0, false)
	}
	if s.conditional {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		if out, err := gitcmd.Output(ctx, workTree, env, "config", "core.excludesFile"); err == nil {
			s.value = strings.TrimSuffix(string(out), "\n")
		}
	}
	if s.value == "" {
		return ""
	}
	return paths.Abs(workTree, s.home, s.value)
}

// excludesSetting is core.excludesFile, as far as git's settings have been read.
type excludesSetting struct {
	home, value string
	// conditional says that a file which is included on a condition sets it too.
	conditional bool
	files       int
}

func (s *excludesSetting) read(config string, depth int, onCondition bool) {
	s.files++
	if depth > maxIncludes || s.files > maxIncludes*maxIncludes {
		return
	}
	for key, value := range gitconfig.Settings(readSmall(config)) {
		switch {
		case key == "include.path" || key == "includeif.*.path":
			s.read(paths.Abs(filepath.Dir(config), s.home, value), depth+1, onCondition || key != "include.path")
		case key != "core.excludesfile":
		case onCondition:
			s.conditional = true
		default:
			s.value = value
		}
	}
}
