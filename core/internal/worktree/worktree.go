// Package worktree gives a session a git worktree of its own, under the user's kcode folder.
package worktree

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"kcode.invalid/kcode.git/core/support/git"
)

// Tree is a worktree on a branch of its own, with a worktree of each submodule inside it.
type Tree struct {
	Path, Branch string
	// Fresh says that it was checked out just now, and so may need setting up.
	Fresh bool
	// Missing names the submodules that could not be checked out, each with the reason.
	Missing []string

	environ []string
	// checkouts holds the tree itself and then its submodules. It is empty if another process made them.
	checkouts []checkout
	// use is a lock that all who work in the tree share, so that none deletes it under another.
	use *flock.Flock
}

// checkout is one repository's part of a tree.
type checkout struct {
	path string
	// from is the work tree that it was made from, and base the commit that it started at.
	from, base string
}

// changing keeps two of git's worktree commands from tripping over each other's half-made files.
var changing sync.Mutex

// Create checks out the last commit of the work tree at from, in a new folder inside dir. The caller releases it.
func Create(ctx context.Context, dir, from string, environ []string) (*Tree, error) {
	return Open(ctx, filepath.Join(dir, strings.ToLower(rand.Text()[:8])), from, environ)
}

// Open returns the worktree at path. One that is gone is made again: from its branch if that is left, and
// otherwise from the last commit of the work tree at from. The caller releases it.
func Open(ctx context.Context, path, from string, environ []string) (*Tree, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	name := filepath.Base(path)
	t := &Tree{Path: filepath.Join(dir, name), Branch: "kcode/" + name, environ: environ}
	t.use = flock.New(t.Path + ".lock")
	if err := t.use.RLock(); err != nil {
		return nil, err
	}
	changing.Lock()
	defer changing.Unlock()
	// A checkout that was cut off would be taken for a whole one.
	if err := t.open(context.WithoutCancel(ctx), from); err != nil {
		os.Remove(t.use.Path())
		return nil, errors.Join(err, t.use.Close())
	}
	return t, nil
}

func (t *Tree) open(ctx context.Context, from string) error {
	if _, err := os.Lstat(filepath.Join(t.Path, ".git")); err == nil {
		return t.reconnect(ctx, from)
	}
	// Git alone would also find a repository further up, such as one of the user's whole home folder.
	if _, err := os.Lstat(filepath.Join(from, ".git")); err != nil {
		return fmt.Errorf("a worktree needs a git repository with a commit, and %s is none", from)
	}
	base, err := t.git(ctx, from, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return fmt.Errorf("a worktree needs a git repository with a commit: %w", err)
	}
	// --force overrides only git's memory of a worktree that was deleted by hand.
	add := []string{"worktree", "add", "--quiet", "--force", "-b", t.Branch, t.Path, base}
	if _, err := t.git(ctx, from, "rev-parse", "--verify", "refs/heads/"+t.Branch); err == nil {
		add = []string{"worktree", "add", "--quiet", "--force", t.Path, t.Branch}
	}
	if _, err := t.git(ctx, from, add...); err != nil {
		return fmt.Errorf("cannot make a worktree: %w", err)
	}
	t.Fresh = true
	t.checkouts = []checkout{{t.Path, from, base}}
	t.addSubmodules(ctx, t.Path, from)
	return nil
}

// reconnect mends a worktree's link to its repository, which breaks when the project is moved.
func (t *Tree) reconnect(ctx context.Context, from string) error {
	if _, err := t.git(ctx, t.Path, "rev-parse", "--git-dir"); err == nil {
		return nil
	}
	if _, err := t.git(ctx, from, "worktree", "repair", t.Path); err != nil {
		return fmt.Errorf("the worktree %s has lost its repository: %w", t.Path, err)
	}
	for path := range t.submodules(ctx, t.Path, from) {
		// If this fails, the submodule's files are still there.
		_, _ = t.git(ctx, filepath.Join(from, path), "worktree", "repair", filepath.Join(t.Path, path))
	}
	return nil
}

// submodules returns the commit of each submodule of dir that is checked out in from, by its path.
func (t *Tree) submodules(ctx context.Context, dir, from string) map[string]string {
	if _, err := os.Lstat(filepath.Join(dir, ".gitmodules")); err != nil {
		return nil
	}
	commits := map[string]string{}
	listing, _ := t.git(ctx, dir, "ls-tree", "-r", "-z", "HEAD") // it was checked out a moment ago
	for line := range strings.SplitSeq(listing, "\x00") {
		details, path, _ := strings.Cut(line, "\t")
		commit, isSubmodule := strings.CutPrefix(details, "160000 commit ")
		if !isSubmodule {
			continue
		}
		if _, err := os.Lstat(filepath.Join(from, path, ".git")); err == nil {
			commits[path] = commit
		}
	}
	return commits
}

// addSubmodules makes each submodule a worktree of the user's own clone of it, which needs no network.
func (t *Tree) addSubmodules(ctx context.Context, dir, from string) {
	for path, commit := range t.submodules(ctx, dir, from) {
		c := checkout{filepath.Join(dir, path), filepath.Join(from, path), commit}
		if _, err := t.git(ctx, c.from, "worktree", "add", "--quiet", "--force", "--detach", c.path, commit); err != nil {
			t.Missing = append(t.Missing, fmt.Sprintf("the worktree lacks the submodule %s: %v", path, err))
			continue
		}
		t.checkouts = append(t.checkouts, c)
		t.addSubmodules(ctx, c.path, c.from)
	}
}

// Release deletes the worktree and its branch if this process made them, nobody else uses them, and they hold
// nothing new: no commit, no change, not even an ignored file. If they hold work, it says where that is.
func (t *Tree) Release() (kept string) {
	defer t.use.Close()
	kept = fmt.Sprintf("The changes are in the worktree %s, on the branch %s.", t.Path, t.Branch)
	ctx := context.Background()
	if !t.Fresh || !t.isUnchanged(ctx) {
		return kept
	}
	_ = t.use.Unlock() // if it fails, so does the next lock
	if alone, _ := t.use.TryLock(); !alone {
		return ""
	}
	changing.Lock()
	defer changing.Unlock()
	for _, c := range slices.Backward(t.checkouts) {
		// Git removes a worktree that has submodules only by force.
		if _, err := t.git(ctx, c.from, "worktree", "remove", "--force", c.path); err != nil {
			return fmt.Sprintf("The worktree %s has no changes, but could not be removed: %v", t.Path, err)
		}
	}
	_, _ = t.git(ctx, t.checkouts[0].from, "branch", "-D", t.Branch) // at worst an empty branch is left
	os.Remove(t.use.Path())
	return ""
}

func (t *Tree) isUnchanged(ctx context.Context) bool {
	for _, c := range t.checkouts {
		status, err := t.git(ctx, c.path, "status", "--porcelain", "--ignored", "--untracked-files=normal", "--ignore-submodules=none")
		head, _ := t.git(ctx, c.path, "rev-parse", "HEAD")
		if err != nil || status != "" || head != c.base || t.hasFilesGitCannotSee(ctx, c.path) {
			return false
		}
	}
	branch, _ := t.git(ctx, t.Path, "rev-parse", t.Branch)
	return branch == t.checkouts[0].base
}

// hasFilesGitCannotSee reports whether something was put in the folder of a submodule that was not checked out.
func (t *Tree) hasFilesGitCannotSee(ctx context.Context, dir string) bool {
	listing, err := t.git(ctx, dir, "ls-tree", "-r", "-d", "-z", "HEAD")
	for line := range strings.SplitSeq(listing, "\x00") {
		details, path, _ := strings.Cut(line, "\t")
		path = filepath.Join(dir, path)
		if !strings.HasPrefix(details, "160000 ") || slices.ContainsFunc(t.checkouts, func(c checkout) bool { return c.path == path }) {
			continue
		}
		if entries, _ := os.ReadDir(path); len(entries) > 0 {
			return true
		}
	}
	return err != nil
}

func (t *Tree) git(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := git.Output(ctx, dir, t.environ, args...)
	return string(bytes.TrimSpace(out)), err
}
