package logstore

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kcode.invalid/kcode.git/core/sessionlog"
)

// A store's folder is named after the project's path, so a project that is moved or renamed leaves its
// sessions behind. They are found by their ID, and move to the new folder when they are next opened.

// minForeignID is how much of an ID it takes to look in other projects: the time in a ULID.
const minForeignID = 10

// projectSetting names the project that a session has moved to.
const projectSetting = "project"

// others returns the stores of the user's other projects.
func (s Store) others() (stores []Store) {
	if s.root == "" {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Dir(s.dir)) // there may be none yet
	for _, entry := range entries {
		if dir := filepath.Join(filepath.Dir(s.dir), entry.Name()); entry.IsDir() && dir != s.dir {
			stores = append(stores, Store{medium: s.medium, dir: dir})
		}
	}
	return stores
}

// findElsewhere returns the IDs in other projects that start with prefix.
func (s Store) findElsewhere(prefix string) (ids []string) {
	if len(prefix) < minForeignID {
		return nil
	}
	for _, other := range s.others() {
		entries, _ := os.ReadDir(other.dir) // one that cannot be read has nothing to open
		for _, entry := range entries {
			if id, isLog := strings.CutSuffix(entry.Name(), logExt); isLog && strings.HasPrefix(id, prefix) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// holder returns the store that has the session with a whole ID. If none has, that is s.
func (s Store) holder(id string) Store {
	has := func(store Store) bool {
		_, err := os.Stat(store.path(id))
		return err == nil
	}
	if has(s) {
		return s
	}
	for _, other := range s.others() {
		if has(other) {
			return other
		}
	}
	return s
}

// LeftBehind returns the sessions of the projects that are no longer where they were.
func (s Store) LeftBehind() []sessionlog.Info {
	infos := []sessionlog.Info{}
	for _, other := range s.others() {
		found, _ := other.files() // as in findElsewhere
		if len(found) == 0 || s.checkLeftBehind(other, found[0].ID) != nil {
			continue
		}
		for _, info := range found {
			s.describe(&info)
			infos = append(infos, info)
		}
	}
	return infos
}

// checkLeftBehind refuses a session whose project is still where it was.
func (s Store) checkLeftBehind(from Store, id string) error {
	l := from.log(id)
	if err := l.read(); err != nil {
		return err
	}
	header, _ := l.Header()
	moved, _ := l.Setting(projectSetting)
	root := cmp.Or(moved, header.Source, header.Text)
	resolved, err := filepath.EvalSymlinks(root)
	if err != nil || resolved == s.root || s.isWorktree(root) {
		return nil
	}
	return fmt.Errorf("session %s belongs to the project in %s; run kcode there, or go on from a copy here with --fork", id, root)
}

// isWorktree recognises one by its path, which is all that the header of an earlier release has.
func (s Store) isWorktree(folder string) bool {
	return folder != s.root && strings.HasPrefix(folder, filepath.Join(filepath.Dir(filepath.Dir(s.dir)), "worktrees"))
}

// adopt moves a session that was left behind into the store. The log goes last, so that the next attempt
// finishes a move that was cut off.
func (s Store) adopt(from Store, id string) error {
	if err := s.checkLeftBehind(from, id); err != nil {
		return err
	}
	old := from.log(id)
	if err := old.lock(); err != nil {
		return err
	}
	defer old.writer.Close()
	for _, move := range [][2]string{
		{from.Children(id).dir, s.Children(id).dir},
		{from.UndoDir(id), s.UndoDir(id)},
		{from.path(id), s.path(id)},
	} {
		if _, err := os.Lstat(move[0]); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(move[1]), 0o700); err != nil {
			return err
		}
		if err := os.Rename(move[0], move[1]); err != nil {
			return err
		}
	}
	return nil
}
