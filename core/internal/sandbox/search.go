package sandbox

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/readonly"
	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
	"kcode.invalid/kcode.git/core/internal/shell"
	"kcode.invalid/kcode.git/core/support/environ"
)

// This file judges a search as a whole, before it starts. A search does little but open files, so judging
// each as it is opened would make it several times slower.

// maxGuarded is the most files that are not free which such a search may come to.
const maxGuarded = 64

// search is the outcome.
type search struct {
	// since marks the state of the sandbox that was judged.
	since int
	// found are the files and folders that it may read, and hidden the files that were refused.
	found, hidden []string
}

// isSearch reports whether a script opens the files of whole folders, and runs no git, which reads
// settings from many places.
func isSearch(commands []shell.Command) (found bool) {
	recursive := func(word string) bool {
		return word == "--recursive" || strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.ContainsAny(word, "rR")
	}
	for _, command := range commands {
		switch words := staticWords(command); {
		case len(words) == 0:
		case words[0] == "git":
			return false
		case words[0] == "rg" || words[0] == "find" || words[0] == "grep" && slices.ContainsFunc(words, recursive):
			found = true
		}
	}
	return found
}

// mayChangePrograms is false only for a variable that adds folders to the end of PATH.
func (r *Run) mayChangePrograms(variable string) bool {
	return !strings.HasPrefix(variable, "PATH="+environ.Get(r.policy.Environ, "PATH")+":")
}

// judgeSearch sets r.search if it can tell each file that a script will read. It asks about those that are not free.
func (r *Run) judgeSearch(ctx context.Context, script, dir string) {
	since, idle := r.sandbox.enforcer.idle()
	if !idle || !r.policy.ProgramsAreTrusted() || slices.ContainsFunc(r.profile.Env, r.mayChangePrograms) {
		return
	}
	var found []string
	var guarded []policy.Need
	place := readonly.Place{Root: r.profile.Root, Dir: dir, Home: r.policy.Home, Environ: r.policy.Environ}
	place.MayRead = func(path string) bool {
		need, ok := r.policy.ForSearch(path)
		if !ok {
			return false
		}
		if need.Class == policy.Free {
			found = append(found, path)
			return true
		}
		guarded = append(guarded, need)
		// Only the gate can give a copy of git's settings that lacks their logins, and so spare a question.
		return !need.Dir && !r.policy.IsGitSettings(path) && len(guarded) <= maxGuarded
	}
	place.Consults = func(name string) {
		path, _ := filepath.EvalSymlinks(name) // a file that has just gone is in no area
		if need, ok := r.policy.ForSearch(path); ok && need.Class == policy.Free {
			found = append(found, path)
		}
	}
	if _, err := readonly.Check(ctx, script, place); err != nil {
		return
	}
	r.search = &search{since: since, found: found}
	waited := r.Waited()
	for _, need := range guarded {
		m := r.matterOf(need)
		m.early = true
		if r.settle(ctx, m) {
			r.search.found = append(r.search.found, need.Path)
		} else {
			r.search.hidden = append(r.search.hidden, need.Path)
		}
	}
	if r.Waited() > waited { // files may have come and gone while a question was open
		r.search = nil
		r.judgeSearch(ctx, script, dir)
	}
}
