package registry

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"kcode.invalid/kcode.git/registry/internal/lockfile"
)

// Scope says whose plugins are meant.
type Scope string

// The scopes. Where a method takes an empty one, it means whichever has the plugin.
const (
	User    Scope = "user"
	Project Scope = "project"
)

func (c *Client) scopes() []Scope {
	if c.project.AtHome() {
		return []Scope{User}
	}
	return []Scope{User, Project}
}

func (c *Client) checkScope(scope Scope) error {
	switch {
	case scope == "" || slices.Contains(c.scopes(), scope):
		return nil
	case scope == Project:
		return fmt.Errorf("%s is your home folder, not a project; change to the project's folder", c.project.Root)
	}
	return fmt.Errorf("the scope must be user or project, not %q", scope)
}

// home returns the folder that holds a scope's lock and its plugins folder.
func (c *Client) home(scope Scope) string {
	if scope == Project {
		return filepath.Join(c.project.Root, ".kcode")
	}
	return c.project.Home
}

func (c *Client) lockPath(scope Scope) string { return filepath.Join(c.home(scope), lockfile.Name) }

// checkLinks keeps a project, which need not be trusted, from steering an install to another place.
func (c *Client) checkLinks(scope Scope) error {
	for _, path := range []string{c.home(scope), filepath.Join(c.home(scope), "plugins"), c.lockPath(scope)} {
		if info, err := os.Lstat(path); scope == Project && err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			return fmt.Errorf("%s is a link, and kcode changes a project's plugins only inside the project; replace it with what it points to", path)
		}
	}
	return nil
}

// place is where one plugin is, or would be, installed.
type place struct {
	name  string
	scope Scope
	dir   string
	// entry is what the lock had when it was read. It is zero if it had nothing.
	entry lockfile.Entry
}

func (c *Client) place(scope Scope, name string, lock lockfile.Lock) place {
	return place{name, scope, filepath.Join(c.home(scope), "plugins", name), lock[name]}
}

func (p place) locked() bool { return p.entry.Digest != "" }

func (p place) result(state State) Result {
	e := p.entry
	return Result{Name: p.name, Scope: p.scope, State: state, Version: e.Version, Source: e.Source, Digest: e.Digest, Commit: e.Commit}
}

// lockedPlaces returns the places that a scope's lock lists, or with no scope those of both.
func (c *Client) lockedPlaces(only Scope) (places []place, err error) {
	for _, scope := range c.scopes() {
		if only != "" && scope != only {
			continue
		}
		lock, err := lockfile.Read(c.lockPath(scope))
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(lock)) {
			places = append(places, c.place(scope, name, lock))
		}
	}
	return places, c.checkScope(only)
}

// named returns those of places that have the name, and fails if none has.
func named(places []place, name string) ([]place, error) {
	var names []string
	for _, p := range places {
		names = append(names, p.name)
	}
	if i := slices.IndexFunc(places, func(p place) bool { return p.entry.Marketplace == name }); i >= 0 && name != "" {
		name = names[i]
	}
	if !slices.Contains(names, name) {
		return nil, fmt.Errorf("no plugin %q was installed from a bundle; those that were: %q", name, names)
	}
	return slices.DeleteFunc(places, func(p place) bool { return p.name != name }), nil
}

// onlyPlace returns the only place of a plugin.
func onlyPlace(places []place, err error) (place, error) {
	if err != nil {
		return place{}, err
	}
	if len(places) > 1 {
		return place{}, fmt.Errorf("both you and the project have the plugin %q; say which with --scope user or --scope project", places[0].name)
	}
	return places[0], nil
}

// lockedPlace returns the only place of a locked plugin.
func (c *Client) lockedPlace(name string, scope Scope) (place, error) {
	places, err := c.lockedPlaces(scope)
	if err == nil {
		places, err = named(places, name)
	}
	return onlyPlace(places, err)
}

// entryFor returns what a scope's lock says of a bundle.
func (c *Client) entryFor(scope Scope, b *unpacked) lockfile.Entry {
	entry := lockfile.Entry{
		Version: b.plugin.Version, Marketplace: b.listing, Source: b.repository(),
		Path: b.source.Path, Ref: b.source.Ref, Commit: b.source.Commit, Definition: b.definition,
		Digest: b.ref.Digest.String(), Grants: lockfile.Spell(b.plugin.Grants), Given: lockfile.Spell(b.given),
	}
	if scope == Project {
		entry.Source = c.portable(b.origin)
	}
	return entry
}

// checkEntry says how a lock's entry misstates the bundle that it pins.
func (c *Client) checkEntry(p place, b *unpacked) error {
	actual := c.entryFor(p.scope, b)
	if b.plugin.Name == p.name && actual.Version == p.entry.Version && slices.Equal(actual.Grants, p.entry.Grants) {
		return nil
	}
	return fmt.Errorf("%s lists %s %s with the grants %q, but its digest is that of %s %s with %q; set the entry with `kcode plugins install`",
		c.lockPath(p.scope), p.name, p.entry.Version, p.entry.Grants, b.plugin.Name, actual.Version, actual.Grants)
}
