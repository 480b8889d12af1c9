package git

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
)

// Status returns what `git status --porcelain -z` prints for the work tree at root, without renames and
// without looking inside submodules. It is [Output], but in most repositories it takes one process, not three.
func Status(ctx context.Context, root string, environ []string) ([]byte, error) {
	args := []string{"status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty"}
	gitDir := filepath.Join(root, ".git")
	if !namesNoFilter(gitDir) {
		return Output(ctx, root, environ, args...)
	}
	// Git is told where the repository is, so that it cannot find another than the one that was looked at.
	args = slices.Concat([]string{"--git-dir=" + gitDir, "--work-tree=" + root}, args)
	return output(command(ctx, root, baseEnviron(environ), args...))
}

// namesNoFilter reports whether it is plain that a repository's settings define no filter, which is the one
// kind of program that a status starts in spite of [baseEnviron]. The names of sections and keys cannot be
// escaped or split over lines, so a file without these words holds no filter and leads to no other file.
func namesNoFilter(gitDir string) bool {
	const largest = 1 << 20
	if _, err := os.Lstat(filepath.Join(gitDir, "commondir")); err == nil {
		return false
	}
	file := filepath.Join(gitDir, "config")
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return false
	}
	text, err := os.ReadFile(file)
	text = bytes.ToLower(text)
	return err == nil && !slices.ContainsFunc([]string{"filter", "include", "worktreeconfig"}, func(word string) bool {
		return bytes.Contains(text, []byte(word))
	})
}
