package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/ignore"
	"kcode.invalid/kcode.git/core/plain"
)

// reversal is the changes that take files back to an earlier state.
type reversal struct {
	*tracker
	steps []change
	// kept are the files that the user wants left alone.
	kept []string
}

// apply does what it can, and returns what it did and a report for the user, in which a space follows each sentence.
func (r *reversal) apply(ctx context.Context) (done []change, report string) {
	root, err := os.OpenRoot(r.root)
	if err != nil {
		return nil, fmt.Sprintf("No file was restored: %v. ", err)
	}
	defer root.Close()
	// Ignore files come first, as they tell what a turn made from what it merely stopped ignoring.
	// Deletions come before other writes, so that a file can take the place of a folder.
	order := func(c change) int {
		if path.Base(c.Path) == ".gitignore" && c.After.Content != "" {
			return 0
		}
		if c.After.Content == "" {
			return 1
		}
		return 2
	}
	slices.SortStableFunc(r.steps, func(a, b change) int { return cmp.Compare(order(a), order(b)) })
	uncovered := len(r.steps) > 0 && order(r.steps[0]) == 0
	var restored, removed, failed []string
	for _, c := range r.steps {
		if uncovered && c.After.Content == "" && ignore.Ignored(r.root, filepath.Join(r.root, c.Path), false) {
			continue
		}
		if err := r.step(ctx, root, c); err != nil {
			failed = append(failed, fmt.Sprintf("%s (%v)", plain.Code(c.Path), err))
		} else if done = append(done, c); c.After.Content == "" {
			removed = append(removed, c.Path)
		} else {
			restored = append(restored, c.Path)
		}
	}
	report = sentence("Restored", restored, plain.Code) + sentence("Removed", removed, plain.Code) +
		sentence("Left your changes in", r.kept, plain.Code) + sentence("Could not restore", failed, plain.Line)
	return done, report
}

func sentence(verb string, items []string, show func(string) string) string {
	if len(items) == 0 {
		return ""
	}
	return verb + " " + shortList(items, show) + ". "
}

func (r *reversal) step(ctx context.Context, root *os.Root, c change) error {
	if strings.HasPrefix(c.Before.Content, tooLarge) || strings.HasPrefix(c.After.Content, tooLarge) {
		return errors.New("no copy is kept of a file over 32 MiB, or one that cannot be read")
	}
	r.touch(c.Before.Content)
	if c.After.Content == "" {
		err := root.Remove(c.Path)
		for dir := path.Dir(c.Path); err == nil && dir != "." && isRealDir(root, dir) && root.Remove(dir) == nil; {
			dir = path.Dir(dir)
		}
		return err
	}
	content, err := r.get(ctx, c.After.Content)
	if err == nil {
		err = root.MkdirAll(path.Dir(c.Path), 0o777)
	}
	if err != nil {
		return err
	}
	temporary := path.Join(path.Dir(c.Path), ".kcode-"+c.After.Content)
	defer func() { _ = root.Remove(temporary) }() // it is gone unless a step failed
	if c.After.Mode&fs.ModeSymlink != 0 {
		err = root.Symlink(string(content), temporary)
	} else if err = root.WriteFile(temporary, content, 0o600); err == nil {
		err = root.Chmod(temporary, c.After.Mode)
	}
	if err != nil {
		return err
	}
	return root.Rename(temporary, c.Path)
}

func isRealDir(root *os.Root, name string) bool {
	info, err := root.Lstat(name)
	return err == nil && info.IsDir()
}
