// Package worktree gives a session a git worktree of its own, under the user's kcode folder.
package worktree

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/git"
)

// Tree is a worktree on a branch of its own.
type Tree struct {
	Path, Branch string
	// from is the work tree that it was made from, and base the commit that it started at.
	from, base string
	environ    []string
}

// changing keeps two of git's worktree commands from tripping over each other's half-made files.
var changing sync.Mutex

// Create checks out the last commit of the work tree at from, and raises [event.WorktreeCreated].
func Create(ctx context.Context, h *core.Host, from string) (t *Tree, err error) {
	name := strings.ToLower(rand.Text()[:8])
	t = &Tree{Path: filepath.Join(h.Project().WorktreeDir(), name), Branch: "kcode/" + name, from: from, environ: h.Environ()}
	if t.base, err = t.git(ctx, from, "rev-parse", "--verify", "HEAD"); err != nil {
		return nil, fmt.Errorf("a worktree needs a git repository with a commit: %w", err)
	}
	if err := os.MkdirAll(filepath.Dir(t.Path), 0o700); err != nil {
		return nil, err
	}
	changing.Lock()
	_, err = t.git(context.WithoutCancel(ctx), from, "worktree", "add", "--quiet", "-b", t.Branch, t.Path, t.base)
	changing.Unlock()
	if err == nil {
		t.Path, err = filepath.EvalSymlinks(t.Path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a worktree: %w", err)
	}
	h.Emit(ctx, event.WorktreeCreatedData{Path: t.Path, Branch: t.Branch})
	return t, nil
}

// Release deletes the worktree and its branch if they hold nothing new: no commit, no change, not even
// an ignored file. Otherwise it returns a sentence that says where the work is.
func (t *Tree) Release() (kept string) {
	ctx := context.Background()
	status, err := t.git(ctx, t.Path, "status", "--porcelain", "--ignored", "--untracked-files=normal")
	heads, _ := t.git(ctx, t.Path, "rev-parse", "HEAD", t.Branch)
	if err == nil && status == "" && heads == t.base+"\n"+t.base {
		changing.Lock()
		defer changing.Unlock()
		if _, err := t.git(ctx, t.from, "worktree", "remove", t.Path); err == nil {
			_, _ = t.git(ctx, t.from, "branch", "-D", t.Branch) // at worst an empty branch is left
			return ""
		}
	}
	return fmt.Sprintf("The changes are in the worktree %s, on the branch %s.", t.Path, t.Branch)
}

func (t *Tree) git(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := git.Output(ctx, dir, t.environ, args...)
	return string(bytes.TrimSpace(out)), err
}
