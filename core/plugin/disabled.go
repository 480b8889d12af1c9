package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kcode.invalid/kcode.git/core/plugin/policy"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/support/record"
	"kcode.invalid/kcode.git/core/support/suggest"
)

const switchesVersion = 1

// switches is the user's word on which plugins load: in every project, or in one.
type switches struct {
	Version int `json:"version"`
	// Enabled is by the plugin's name. One that it does not have is enabled.
	Enabled map[string]bool `json:"enabled"`
}

// switchFiles returns the file for every project, and then this project's, which wins. Both are in the
// user's folder, so no project can turn a plugin off.
func switchFiles(p *project.Project) [2]string {
	const name = "enabled-plugins.json"
	return [2]string{filepath.Join(p.Home, name), filepath.Join(p.StateDir(), name)}
}

func readSwitches(path string) (switches, error) {
	s := switches{Version: switchesVersion}
	err := record.Read(path, switchesVersion, &s)
	if s.Enabled == nil {
		s.Enabled = map[string]bool{}
	}
	if errors.Is(err, record.ErrDamaged) {
		err = fmt.Errorf("%w to enable every plugin", err)
	}
	return s, err
}

// disabledPlugins returns the names of those that the user has turned off here.
func disabledPlugins(p *project.Project) (map[string]bool, error) {
	disabled := map[string]bool{}
	for _, path := range switchFiles(p) {
		s, err := readSwitches(path)
		if err != nil {
			return nil, err
		}
		for name, enabled := range s.Enabled {
			disabled[name] = !enabled
		}
	}
	return disabled, nil
}

// SetEnabled turns an installed plugin on or off for the user: in this project only, or else in every one.
// Its files, lock entry and settings stay. It is for kcode's own modules, and may change in any release.
func SetEnabled(p *project.Project, name string, enabled, onlyHere bool) error {
	var names []string
	for _, e := range discover(p, func(error) {}) {
		names = append(names, e.Name)
	}
	if !slices.Contains(names, name) {
		return fmt.Errorf("no plugin %q is installed%s", name, cmp.Or(suggest.Hint(name, names), "; `kcode plugins list` shows those that are"))
	}
	if rules, err := policy.Load(p); err == nil && !enabled && rules.RequiresPlugin(name) {
		return fmt.Errorf("the plugin %q is required by the policy, and so cannot be disabled", name)
	}
	unlock, err := lockSwitches(p)
	if err != nil {
		return err
	}
	defer unlock()
	files := switchFiles(p)
	if onlyHere {
		return editSwitches(files[1], func(s switches) { s.Enabled[name] = enabled })
	}
	if err := editSwitches(files[1], func(s switches) { delete(s.Enabled, name) }); err != nil {
		return err
	}
	return editSwitches(files[0], func(s switches) {
		s.Enabled[name] = enabled
		if enabled {
			delete(s.Enabled, name)
		}
	})
}

// forgetDisabled undoes [SetEnabled] for a plugin that is removed, so that a later install of it loads.
func forgetDisabled(p *project.Project, name string) error {
	unlock, err := lockSwitches(p)
	if err != nil {
		return err
	}
	defer unlock()
	for _, path := range switchFiles(p) {
		err = errors.Join(err, editSwitches(path, func(s switches) { delete(s.Enabled, name) }))
	}
	return err
}

// lockSwitches takes the one lock under which any project's switches are edited.
func lockSwitches(p *project.Project) (unlock func(), err error) {
	return record.Lock(switchFiles(p)[0] + ".lock")
}

func editSwitches(path string, edit func(switches)) error {
	s, err := readSwitches(path)
	if err != nil {
		return err
	}
	edit(s)
	if len(s.Enabled) == 0 {
		return os.RemoveAll(path)
	}
	return record.Write(path, s)
}
