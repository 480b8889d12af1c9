package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"kcode.invalid/kcode.git/core/support/record"
	"kcode.invalid/kcode.git/registry/internal/archive"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/lockfile"
)

// change puts a bundle in a place, or with none empties the place.
type change struct {
	place
	unpacked *unpacked
}

// exclusively runs work while no other process of this user changes any plugin.
func (c *Client) exclusively(ctx context.Context, work func() error) error {
	path := filepath.Join(c.project.Home, "installs", "mutex")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	mutex := flock.New(path)
	defer mutex.Close()
	if _, err := mutex.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return causeOf(ctx, err)
	}
	if err := c.resume(); err != nil {
		return err
	}
	return work()
}

// commit makes each change whole or not at all. Only this part of a command excludes other processes,
// so none waits for a download or a person.
func (c *Client) commit(ctx context.Context, changes ...change) []Result {
	if len(changes) == 0 {
		return nil
	}
	results := make([]Result, len(changes))
	err := c.exclusively(ctx, func() error {
		history, err := c.readHistory()
		if err != nil {
			return err
		}
		applyAll := func() error {
			for i, ch := range changes {
				results[i] = ch.result(Failed)
				results[i] = results[i].failedIf(c.apply(ch, history, &results[i]))
			}
			return nil
		}
		if slices.ContainsFunc(changes, func(ch change) bool { return ch.scope == Project }) {
			err = c.project.Edit(applyAll)
		} else {
			err = applyAll()
		}
		c.cache.Prune(history.used())
		return err
	})
	for i, ch := range changes {
		if results[i].State == "" {
			results[i] = ch.result(Failed).failedIf(err)
		} else if i == 0 && err != nil {
			c.warn("the project's trust was not renewed: " + err.Error())
		}
	}
	return results
}

// apply makes one change, and describes it in result.
func (c *Client) apply(ch change, history *history, result *Result) error {
	if err := c.checkLinks(ch.scope); err != nil {
		return err
	}
	lock, err := lockfile.Read(c.lockPath(ch.scope))
	if err != nil {
		return err
	}
	journal := journal{Version: journalVersion, Home: c.home(ch.scope), Name: ch.name, Dir: ch.dir, Old: lock[ch.name]}
	if ch.unpacked != nil {
		journal.New = c.entryFor(ch.scope, ch.unpacked)
		// A lock that already pins the bundle stays as it is, however it spells the source.
		if pinned, _ := c.pinned(ch.scope, journal.Old); pinned.repository() == ch.unpacked.repository() &&
			pinned.ref.Digest == ch.unpacked.ref.Digest {
			journal.New.Source = journal.Old.Source
		}
		if err := c.addToCache(ch.unpacked); err != nil {
			return err
		}
	}
	if !journal.Old.Equal(ch.entry) && !journal.Old.Equal(journal.New) {
		return fmt.Errorf("plugin %q was changed by another command meanwhile; run this one again", ch.name)
	}
	installed, hidden, _ := archive.Scan(ch.dir)
	existed, before := disk.Exists(ch.dir), history.Folders[ch.dir].Current
	// Two bundles with the same content can differ in which of their files may be run.
	sameBundle := journal.Old.Digest == "" || journal.Old.Digest == journal.New.Digest
	inPlace := ch.unpacked != nil && maps.Equal(installed, ch.unpacked.files) && (sameBundle || ch.unpacked.dir == ch.dir)
	if existed && !inPlace && (hidden || installed == nil || !maps.Equal(installed, c.filesOf(journal.Old)) &&
		!maps.Equal(installed, c.filesOf(before))) {
		journal.Keep = filepath.Join(c.newKeptDir(), filepath.Base(ch.dir))
	}
	if !inPlace && ch.unpacked != nil && ch.unpacked.dir == ch.dir {
		return fmt.Errorf("the files of plugin %q changed meanwhile; run this command again", ch.name)
	}
	if ch.unpacked != nil {
		if err := c.keepFromNewcomer(ch.place, ch.unpacked.provenance(), history); err != nil {
			return fmt.Errorf("plugin %q: %w", ch.name, err)
		}
	} else {
		journal.Removed = cmp.Or(c.provenanceOf(ch.scope, journal.Old), c.provenanceOf(ch.scope, before))
	}
	if err := c.perform(journal, ch.unpacked, inPlace, history); err != nil {
		return fmt.Errorf("plugin %q: %w", ch.name, err)
	}
	result.State, result.Kept = Removed, journal.Keep
	if ch.unpacked == nil {
		return nil
	}
	*result = place{ch.name, ch.scope, ch.dir, journal.New}.result(Installed)
	result.Changes, result.Kept = changesOf(installed, ch.unpacked.files), journal.Keep
	if inPlace && journal.Old.Equal(journal.New) {
		result.State = Unchanged
	} else if existed && journal.Old.Digest != "" {
		result.State, result.Previous = Replaced, history.Folders[ch.dir].Previous.Version
		if before.Digest == journal.New.Digest {
			result.Previous = journal.New.Version
		}
	}
	return nil
}

// newKeptDir names a folder for what a change moves out of the way.
func (c *Client) newKeptDir() string {
	return filepath.Join(c.project.Home, "installs", "kept", time.Now().Format("2006-01-02T150405.000000"))
}

// perform changes the folder, unless its files are in place, and then the lock.
func (c *Client) perform(s journal, b *unpacked, inPlace bool, history *history) error {
	err := s.stage(b, inPlace)
	if err == nil {
		err = record.Write(c.journalPath(), s)
	}
	if err == nil && !inPlace {
		err = s.swap()
	}
	if err == nil {
		if err = s.writeLock(); err != nil && !inPlace {
			if undoErr := s.undo(); undoErr != nil {
				return errors.Join(err, undoErr) // the next command recovers
			}
		}
	}
	if err != nil {
		_ = c.clear(s) // the next command tries again
		return err
	}
	return c.finish(s, history)
}
