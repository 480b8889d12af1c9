package briefing

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/internal/ignore"
	"kcode.invalid/kcode.git/core/support/git"
	"kcode.invalid/kcode.git/core/support/textfile"
)

// largeIndex is the size of the index of some 10,000 files. From there on git's status is not even tried.
const largeIndex = 1 << 20

type repository struct {
	root    string
	environ []string
	// hidden reports the files whose names a deny rule keeps from the model.
	hidden func(path string) bool
}

// describe reads the branch from the repository's files, so that it is known however slow git is.
func (r repository) describe(ctx context.Context, timeout time.Duration) string {
	gitDir := ignore.GitDir(r.root)
	if _, err := os.Stat(filepath.Join(gitDir, "HEAD")); err != nil {
		return "Git: no repository"
	}
	text := "Git: " + head(gitDir) + underWay(gitDir)
	if index, err := os.Stat(filepath.Join(gitDir, "index")); err == nil && index.Size() > largeIndex {
		return text
	}
	changes, known := r.changes(ctx, timeout)
	switch {
	case !known:
		return text
	case len(changes) == 0:
		return text + ", with no uncommitted changes"
	}
	return text + "\n" + labelled("Uncommitted", changes, changesRoom)
}

func head(gitDir string) string {
	file := filepath.Join(gitDir, "HEAD")
	var data []byte
	if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() {
		data, _ = textfile.Read(file, 4096) // one that cannot be read names no branch
	}
	text := strings.TrimSpace(string(data))
	branch, onBranch := strings.CutPrefix(text, "ref: refs/heads/")
	switch {
	case onBranch && branch != ".invalid": // a repository with a reftable has that in place of the name
		branch = clean(branch)
		return "on the branch " + strings.ToValidUTF8(branch[:min(len(branch), branchRoom)], "")
	case len(text) >= 40 && strings.Trim(text, "0123456789abcdef") == "":
		return "detached at " + text[:12]
	}
	return "a repository"
}

func underWay(gitDir string) string {
	for _, sign := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisect"},
	} {
		if _, err := os.Lstat(filepath.Join(gitDir, sign[0])); err == nil {
			return ", during a " + sign[1]
		}
	}
	return ""
}

// changes returns the lines of a short status.
func (r repository) changes(ctx context.Context, timeout time.Duration) (changes []string, known bool) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	out, err := git.Status(ctx, r.root, r.environ)
	if err != nil {
		return nil, false
	}
	for entry := range strings.SplitSeq(string(out), "\x00") {
		const code = len("XY ")
		if len(entry) > code && !r.hidden(filepath.Join(r.root, entry[code:])) {
			changes = append(changes, entry)
		}
	}
	return changes, true
}
