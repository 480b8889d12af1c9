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

	"kcode.invalid/kcode.git/registry/internal/archive"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/lockfile"
)

// change puts a bundle in a place, or with none empties the place.
type change struct {
	place
	bundle *bundle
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
		return cmp.Or(context.Cause(ctx), err)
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
	lock, err := lockfile.Read(c.lockPath(ch.scope))
	if err = cmp.Or(c.checkLinks(ch.scope), err); err != nil {
		return err
	}
	step := step{Version: stepVersion, Home: c.home(ch.scope), Name: ch.name, Dir: ch.dir, Old: lock[ch.name]}
	if ch.bundle != nil {
		step.New = c.entryFor(ch.scope, ch.bundle)
		// A lock that already pins the bundle stays as it is, however it spells the source.
		if pinned, _ := c.pinned(ch.scope, step.Old); pinned.Repository() == ch.bundle.ref.Repository() && pinned.Digest == ch.bundle.ref.Digest {
			step.New.Source = step.Old.Source
		}
		if err := c.keep(ch.bundle); err != nil {
			return err
		}
	}
	if !step.Old.Equal(ch.entry) && !step.Old.Equal(step.New) {
		return fmt.Errorf("plugin %q was changed by another command meanwhile; run this one again", ch.name)
	}
	installed, hidden, _ := archive.Scan(ch.dir)
	existed, before := disk.Exists(ch.dir), history.Folders[ch.dir].Current
	inPlace := ch.bundle != nil && maps.Equal(installed, ch.bundle.files)
	if existed && !inPlace && (hidden || installed == nil || !maps.Equal(installed, c.filesOf(step.Old)) && !maps.Equal(installed, c.filesOf(before))) {
		step.Keep = filepath.Join(c.project.Home, "installs", "kept", time.Now().Format("2006-01-02T150405.000000"), filepath.Base(ch.dir))
	}
	if !inPlace && ch.bundle != nil && ch.bundle.dir == ch.dir {
		return fmt.Errorf("the files of plugin %q changed meanwhile; run this command again", ch.name)
	}
	if err := c.perform(step, ch.bundle, inPlace, history); err != nil {
		return fmt.Errorf("plugin %q: %w", ch.name, err)
	}
	result.State, result.Kept = Removed, step.Keep
	if ch.bundle == nil {
		return nil
	}
	*result = place{ch.name, ch.scope, ch.dir, step.New}.result(Installed)
	result.Changes, result.Kept = changesOf(installed, ch.bundle.files), step.Keep
	if inPlace && step.Old.Equal(step.New) {
		result.State = Unchanged
	} else if existed && step.Old.Digest != "" {
		result.State, result.Previous = Replaced, history.Folders[ch.dir].Previous.Version
		if before.Digest == step.New.Digest {
			result.Previous = step.New.Version
		}
	}
	return nil
}

// perform changes the folder, unless its files are in place, and then the lock.
func (c *Client) perform(s step, b *bundle, inPlace bool, history *history) error {
	err := os.RemoveAll(s.staging())
	if err == nil && b != nil && !inPlace {
		err = cmp.Or(disk.Move(b.dir, s.fresh()), os.MkdirAll(filepath.Dir(s.Dir), 0o755))
	}
	if err = cmp.Or(err, disk.WriteJSON(c.stepPath(), s)); err == nil && !inPlace {
		err = s.swap()
	}
	if err == nil {
		if err = s.writeLock(); err != nil && !inPlace {
			if undoErr := s.undo(); undoErr != nil {
				return errors.Join(err, undoErr) // the next command settles it
			}
		}
	}
	if err != nil {
		_ = c.clear(s) // the next command tries again
		return err
	}
	return c.finish(s, history)
}
