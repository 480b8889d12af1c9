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

// keepFromNewcomer takes what a removed plugin had stored out of the reach of one that has nothing in common with it but
// the name. Settings and a data folder go with the plugin's own folder, and stores go by the name alone.
func (c *Client) keepFromNewcomer(p place, newcomer provenance, history *history) (err error) {
	var paths []string
	owner, wasRemoved := history.Removed[p.name]
	if wasRemoved && owner != newcomer && !c.isInstalledAnywhere(p.name, history) {
		if paths, err = plugin.Stores(c.project, p.name); err != nil {
			return err
		}
	}
	last, wasVacated := history.Vacated[p.dir]
	if !wasVacated || last == newcomer {
		return c.setAside(p.name, owner, paths)
	}
	// A sync removes a plugin but not its settings, which the next branch may need again. They must not lie with the kept files.
	if !disk.Exists(p.dir) {
		if err := plugin.Forget(c.project, string(p.scope), p.name); err != nil {
			return fmt.Errorf("the settings of the last plugin of that name could not be removed: %w", err)
		}
	}
	return c.setAside(p.name, last, append(paths, plugin.DataDir(c.project, string(p.scope), p.name)))
}

// setAside moves those of a removed plugin's paths that exist to the kept files.
func (c *Client) setAside(name string, owner provenance, paths []string) error {
	paths = slices.DeleteFunc(paths, func(path string) bool { return !disk.Exists(path) })
	if len(paths) == 0 {
		return nil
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
