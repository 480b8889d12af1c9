package registry

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/lockfile"
)

// provenance is what tells two plugins of one name apart, whatever their versions. It is zero for one that was put in place by hand.
type provenance struct {
	Repository string `json:"repository,omitempty"`
	Path       string `json:"path,omitempty"`
}

func (o origin) provenance() provenance {
	return provenance{Repository: o.repository(), Path: o.source.Path}
}

// provenanceOf resolves a lock's entry, since one relative source means another folder in each project.
func (c *Client) provenanceOf(scope Scope, entry lockfile.Entry) provenance {
	o, err := c.pinned(scope, entry)
	if err != nil {
		return provenance{}
	}
	return o.provenance()
}

// setAsideStrangersData keeps what a removed plugin had stored from a newcomer that has nothing in common with it but the name.
func (c *Client) setAsideStrangersData(name string, newcomer provenance, history *history) error {
	owner, wasRemoved := history.Removed[name]
	if !wasRemoved || owner == newcomer || c.isInstalledAnywhere(name, history) {
		return nil
	}
	paths, err := plugin.StoredData(c.project, name)
	if err != nil || len(paths) == 0 {
		return err
	}
	kept := c.newKeptDir()
	for _, stored := range paths {
		inHome, err := filepath.Rel(c.project.Home, stored)
		if err == nil {
			err = disk.Move(stored, filepath.Join(kept, inHome))
		}
		if err == nil {
			err = os.RemoveAll(stored) // what was copied to another file system
		}
		if err != nil {
			return fmt.Errorf("the data of the last plugin of that name could not be moved to %s: %w", kept, err)
		}
	}
	c.warn(fmt.Sprintf("the last plugin %q came from %s, so what it had stored is kept from this one. If they are the same plugin, "+
		"copy what is in %s back into %s", name, cmp.Or(owner.Repository, "a folder of yours"), kept, c.project.Home))
	return nil
}

// isInstalledAnywhere reports whether a plugin of that name is still there to use the data.
func (c *Client) isInstalledAnywhere(name string, history *history) bool {
	for dir := range history.Folders {
		if filepath.Base(dir) == name && disk.Exists(dir) {
			return true
		}
	}
	places, _ := c.everyPlugin("") // a scope that cannot be read runs no plugin
	return slices.ContainsFunc(places, func(p place) bool { return p.name == name && disk.Exists(p.dir) })
}
