package policy

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/ignore"
)

// belowGit returns the part of a relative path that follows its first .git, in any letter case.
func belowGit(rel string) (below string, ok bool) {
	names := strings.Split(rel, "/")
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, ".git") })
	if i < 0 {
		return "", false
	}
	return path.Join(append([]string{"."}, names[i+1:]...)...), true
}

// classifyInGit classifies a change to the file at rel in a repository's folder. A submodule's own folder
// lies under modules/NAME, and since NAME may hold slashes, names are looked for at any depth.
func (p *Policy) classifyInGit(use Use, rel string) Class {
	names := strings.Split(strings.ToLower(rel), "/")
	name := strings.TrimSuffix(names[len(names)-1], ".lock")
	has := func(folder string) bool { return slices.Contains(names, folder) }
	switch {
	case rel == "." || use.Link && use.Op != Remove:
		return Protected
	case names[0] == "refs" || names[0] == "logs": // a branch may have any name
		return History
	case has("hooks") || hasWord("config config.worktree commondir gitdir alternates http-alternates", name):
		return Protected
	case !p.Build || has("refs") || has("logs"):
		return History
	case has("objects") || has("lfs"):
		return classifyObject(use, names)
	case use.Dir || (has("worktrees") || filepath.Dir(use.Path) == p.common) && filepath.Dir(use.Path) != p.gitDir:
		// Another checkout's index is none of this one's undo.
		return History
	case names[len(names)-1] == "index":
		return Index
	case name == "index" || strings.HasPrefix(name, "index.stash.") || strings.HasPrefix(name, "next-index-"):
		return Free
	case strings.HasPrefix(name, "sharedindex_") || strings.HasPrefix(name, "sharedindex.") && (use.Op == Create || use.Op == Touch):
		return Free
	}
	return History
}

// classifyObject lets loose objects be added, and none be changed or removed. A new pack could hide
// objects that exist, so it counts as a change.
func classifyObject(use Use, names []string) Class {
	name := names[len(names)-1]
	large := slices.Index(names, "lfs") // Git LFS keeps objects of its own, and work files beside them
	switch {
	case use.Op == Touch || strings.HasPrefix(name, "tmp_") && !use.Dir:
		return Free
	case large >= 0 && large+1 < len(names) && hasWord("tmp cache", names[large+1]):
		return Free
	case use.Op == Create && (isHex(name) || large >= 0 && use.Dir):
		return Free
	case use.Op == Modify && use.Maker == ThisCommand && isHex(name): // a shared repository sets the mode afterwards
		return Free
	}
	return History
}

func isHex(name string) bool { return strings.Trim(name, "0123456789abcdef") == "" }

// findRepository returns a work tree's own git folder, and the one that it shares with other work trees.
// Both are empty unless they look like a repository's, so that a .git file opens no other folder.
func findRepository(root string) (own, common string) {
	own, err := filepath.EvalSymlinks(ignore.GitDir(root))
	if err != nil {
		return "", ""
	}
	common = own
	if filepath.Base(filepath.Dir(own)) == "worktrees" && exists(filepath.Join(own, "commondir")) {
		common = filepath.Dir(filepath.Dir(own))
	}
	if !exists(filepath.Join(own, "HEAD")) || !exists(filepath.Join(common, "objects")) || within(common, root) {
		return "", ""
	}
	return own, common
}

// HistoryOf returns the path that stands, in rules, for the history of the repository that a file of
// class [History] belongs to.
func (p *Policy) HistoryOf(file string) string {
	if within(p.common, file) || p.common != "" && within(filepath.Join(p.Root, ".git"), file) {
		return filepath.Join(p.common, "refs")
	}
	dir, root := file, p.find(file).path
	for at := file; within(root, at) && at != root; at = filepath.Dir(at) {
		if strings.EqualFold(filepath.Base(at), ".git") {
			dir = at
		}
	}
	return filepath.Join(dir, "refs")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
