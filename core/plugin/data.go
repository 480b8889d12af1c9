package plugin

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"kcode.invalid/kcode.git/core/internal/foreignplugin"
	"kcode.invalid/kcode.git/core/plugin/internal/source"
	"kcode.invalid/kcode.git/core/plugin/internal/store"
	"kcode.invalid/kcode.git/core/project"
)

// DataDir returns the folder in which the programs of a scope's plugin keep things. It need not exist.
// It is for kcode's own modules, and may change in any release.
func DataDir(p *project.Project, scope, name string) string {
	return foreignplugin.DataDir(p.Home, source.DataName(p, scope, name))
}

// Stores returns the file that a plugin of that name has as its store in each project. They need not exist.
// It is for kcode's own modules, and may change in any release.
func Stores(p *project.Project, name string) (paths []string, err error) {
	states := filepath.Dir(p.StateDir())
	projects, err := os.ReadDir(states)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, state := range projects {
		paths = append(paths, string(store.Of(filepath.Join(states, state.Name()), name)))
	}
	return paths, nil
}
