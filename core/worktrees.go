package core

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/worktree"
)

// NewWorktree checks out the last commit of the work tree at from, and raises [event.WorktreeCreated].
// release deletes the worktree if nothing in it has changed, and otherwise returns a sentence that says where it is.
//
// It is for kcode's own modules, and may change in any release.
func (h *Host) NewWorktree(ctx context.Context, from string) (path string, release func() (kept string), _ error) {
	tree, err := worktree.Create(ctx, h.Project().WorktreeDir(), from, h.Environ())
	if err != nil {
		return "", nil, err
	}
	h.announceWorktree(ctx, tree)
	return tree.Path, tree.Release, nil
}

func (h *Host) announceWorktree(ctx context.Context, tree *worktree.Tree) {
	for _, problem := range tree.Missing {
		h.Warn(ctx, "%s", problem)
	}
	h.Emit(ctx, event.WorktreeCreatedData{Path: tree.Path, Branch: tree.Branch})
}

// returnToFolder puts a session that was read back in the folder that it began in, if that was not the
// project's own. It fails rather than let such a session loose on the user's checkout.
func (s *Session) returnToFolder() error {
	h := s.host
	header, _ := s.log.Header()
	folder := header.Text
	worktrees, _ := paths.Resolve("", "", filepath.Dir(h.Project().WorktreeDir())) // an error leaves it empty
	_, isWorktree := paths.Inside(worktrees, folder)
	switch {
	case folder == s.root || !isWorktree && header.Source == "":
		return nil
	case isWorktree:
		if err := h.reopenWorktree(folder); err != nil {
			return fmt.Errorf("session %s works in a worktree, and cannot go on without it: %w", s.id, err)
		}
	default:
		if _, err := os.Stat(folder); err != nil {
			return fmt.Errorf("session %s works in a folder of its own, and cannot go on without it: %w", s.id, err)
		}
	}
	s.root, s.dir = folder, folder
	return nil
}

// reopenWorktree makes a worktree again if it is gone, and keeps others from deleting it until the host closes.
func (h *Host) reopenWorktree(path string) error {
	tree, err := worktree.Open(h.life, path, h.Project().Root, h.Environ())
	if err != nil {
		return err
	}
	// A daemon opens one session again and again.
	if _, held := h.worktrees.LoadOrStore(path, true); held && !tree.Fresh {
		tree.Release()
		return nil
	}
	h.OnClose(func() {
		if kept := tree.Release(); kept != "" && tree.Fresh {
			h.Warn(context.Background(), "%s", kept)
		}
	})
	if tree.Fresh {
		h.announceWorktree(context.Background(), tree)
	}
	return nil
}
