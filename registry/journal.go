package registry

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"kcode.invalid/kcode.git/core/support/record"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/lockfile"
)

const journalVersion = 1

// journal is the record of a change that is under way. A folder and a lock cannot change in one move, so it is written
// down first, and whoever finds it after a kill brings the lock in line with the folder. It is kept in
// the user's folder, where no project can plant one.
type journal struct {
	Version int `json:"version"`
	// Home holds the lock, and Dir is the plugin's folder.
	Home string `json:"home"`
	Name string `json:"name"`
	Dir  string `json:"dir"`
	// Old is zero for a first install, and New for a removal.
	Old lockfile.Entry `json:"old,omitzero"`
	New lockfile.Entry `json:"new,omitzero"`
	// Keep is where the old files go, if they are to be kept.
	Keep string `json:"keep,omitempty"`
	// Removed is where the plugin came from, if the change removes it.
	Removed provenance `json:"removed,omitzero"`
}

func (c *Client) journalPath() string {
	return filepath.Join(c.project.Home, "installs", "pending.json")
}

// staging is on the plugin's file system, but outside the folder that trust is pinned to.
func (s journal) staging() string {
	if folder, err := filepath.EvalSymlinks(filepath.Dir(s.Dir)); err == nil {
		return filepath.Join(filepath.Dir(folder), ".plugins-staging")
	}
	return filepath.Join(s.Home, ".plugins-staging")
}

func (s journal) fresh() string { return filepath.Join(s.staging(), "new") }
func (s journal) old() string   { return filepath.Join(s.staging(), "old") }

// stage empties the staging folder, and moves a bundle's files there if they are not in place already.
func (s journal) stage(b *unpacked, inPlace bool) error {
	if err := os.RemoveAll(s.staging()); err != nil {
		return err
	}
	if b == nil || inPlace {
		return nil
	}
	if err := disk.Move(b.dir, s.fresh()); err != nil {
		return err
	}
	return os.MkdirAll(filepath.Dir(s.Dir), 0o755)
}

func (s journal) swap() error {
	if s.New.Digest != "" {
		return disk.Replace(s.Dir, s.fresh(), s.old())
	}
	if !disk.Exists(s.Dir) {
		return nil
	}
	if err := os.MkdirAll(s.staging(), 0o755); err != nil {
		return err
	}
	return os.Rename(s.Dir, s.old())
}

func (s journal) undo() error {
	switch {
	case disk.Exists(s.old()):
		return disk.Replace(s.Dir, s.old(), s.fresh())
	case s.New.Digest != "":
		return os.Rename(s.Dir, s.fresh())
	}
	return nil
}

func (s journal) writeLock() error {
	path := filepath.Join(s.Home, lockfile.Name)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // a user's lock may be among their dotfiles
	}
	lock, err := lockfile.Read(path)
	if err != nil || lock[s.Name].Equal(s.New) || !lock[s.Name].Equal(s.Old) {
		return err
	}
	lock[s.Name] = s.New
	if s.New.Digest == "" {
		delete(lock, s.Name)
	}
	return lock.Write(path)
}

// finish does what is left once the folder and the lock have changed.
func (c *Client) finish(s journal, history *history) error {
	// After an exchange, the old files are under the new one's name for a moment.
	for _, old := range []string{s.old(), s.fresh()} {
		if s.Keep != "" && disk.Exists(old) && !disk.Exists(s.Keep) {
			if err := disk.Move(old, s.Keep); err != nil {
				return fmt.Errorf("the old files are still in %s: %w", old, err)
			}
		}
	}
	history.note(s)
	if err := record.Write(c.historyPath(), history); err != nil {
		return err
	}
	return c.clear(s)
}

func (c *Client) clear(s journal) error {
	return errors.Join(os.RemoveAll(s.staging()), os.RemoveAll(c.journalPath()))
}

// recoverJournal ends a change that a killed process left, if there is one.
func (c *Client) recoverJournal(ctx context.Context) error {
	if !disk.Exists(c.journalPath()) {
		return nil
	}
	defer c.project.Recheck()
	return c.exclusively(ctx, func() error { return nil })
}

// resume finishes a change that had changed its folder, and takes back any other.
func (c *Client) resume() error {
	var s journal
	if err := record.Read(c.journalPath(), journalVersion, &s); err != nil || s.Dir == "" {
		return err
	}
	history, err := c.readHistory()
	switch gone := !disk.Exists(s.Dir); {
	case err != nil:
	case s.New.Digest == "" && gone || c.holds(s.Dir, s.New):
		if err = s.writeLock(); err == nil {
			err = c.finish(s, history)
		}
	case gone && disk.Exists(s.old()):
		if err = os.Rename(s.old(), s.Dir); err == nil {
			err = c.clear(s)
		}
	default:
		err = c.clear(s)
	}
	if err != nil {
		return fmt.Errorf("a change to %s was cut short, and cannot be settled: %w; mend that, or delete %s", s.Dir, err, c.journalPath())
	}
	return nil
}
