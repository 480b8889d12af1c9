package plugin

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"kcode.invalid/kcode.git/core/internal/foreignplugin"
	"kcode.invalid/kcode.git/core/plugin/internal/store"
	"kcode.invalid/kcode.git/core/project"
)

// StoredData returns the files and folders, under the user's kcode folder, in which plugins of that name have stored
// something, in any project. It is for kcode's own modules, and may change in any release.
func StoredData(p *project.Project, name string) ([]string, error) {
	states := filepath.Dir(p.StateDir())
	projects, err := os.ReadDir(states)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	paths := []string{foreignplugin.DataDir(p.Home, name)}
	for _, state := range projects {
		paths = append(paths, string(store.Of(filepath.Join(states, state.Name()), name)))
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil
	}), nil
}
