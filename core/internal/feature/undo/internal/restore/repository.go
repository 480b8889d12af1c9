package restore

import (
	"path"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
)

// Undo has no record of a repository's history, which may hold the only copy of some work. So it cannot remove a new
// repository, and would break one by removing the parts that it does know: the settings, the hooks and the index.

// newRepositories returns git's folders, a submodule's too, that some changes have made.
func newRepositories(changes []journal.Change) (folders []journal.Path) {
	for _, c := range changes {
		folder, name := path.Split(string(c.Path))
		isNew := !c.Before.Exists() && c.After.Exists() && !c.IsMove()
		switch {
		case isNew && name == ".git" && c.Compared && c.After.Mode.IsDir(): // a comparison does not look inside
			folders = append(folders, c.Path)
		case isNew && name == "config" && strings.Contains("/"+folder, "/.git/"):
			folders = append(folders, journal.Path(path.Clean(folder)))
		}
	}
	return folders
}

// staysWithRepository reports whether a change is in one of those folders, and that is still a repository.
func (p *Planner) staysWithRepository(c journal.Change, made []journal.Path) bool {
	i := slices.IndexFunc(made, c.Path.Within)
	if i < 0 || c.IsMove() {
		return false
	}
	if slices.Contains(p.plan.Repositories, made[i]) {
		return true
	}
	head, err := p.look(made[i] + "/HEAD")
	if err != nil || !head.Exists() {
		return false
	}
	p.plan.Repositories = append(p.plan.Repositories, made[i])
	return true
}
