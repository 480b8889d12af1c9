package layout

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"kcode.invalid/kcode.git/core/internal/foreignplugin"
	"kcode.invalid/kcode.git/core/plugin/foreign"
	"kcode.invalid/kcode.git/core/plugin/internal/kage"
	"kcode.invalid/kcode.git/core/plugin/internal/source"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// bundledFile is the folder that a single-file plugin is installed as: that file, its tests, and a
// [manifest.SingleFileMarker] that names it.
type bundledFile struct{ kage.Layout }

func (bundledFile) Claims(dir string, kind fs.FileMode) (name string, ok bool) {
	_, err := os.Lstat(filepath.Join(dir, manifest.SingleFileMarker))
	return filepath.Base(dir), !kind.IsRegular() && err == nil
}

func (l bundledFile) Describe(dir string) (*source.Tree, error) { return l.Read(dir) }

func (l bundledFile) Read(dir string) (*source.Tree, error) {
	path := filepath.Join(dir, manifest.SingleFileMarker)
	text, err := source.ReadFile(path, maxManifest)
	if err != nil {
		return nil, err
	}
	var marker manifest.SingleFile
	if err := foreign.Decode(path, text, &marker); err != nil {
		return nil, err
	}
	if filepath.Base(marker.File) != marker.File || filepath.Ext(marker.File) != ".lua" || !foreignplugin.IsVersion(marker.Version) {
		return nil, fmt.Errorf("%s must name a NAME.lua in the plugin's folder, and may give a plain version", path)
	}
	tree, err := l.Layout.Read(filepath.Join(dir, marker.File))
	if err != nil {
		return nil, err
	}
	tree.Path, tree.Manifest.Version = dir, marker.Version
	return tree, nil
}

func (l bundledFile) Tests(tree *source.Tree) (dir string, names []string, example string, err error) {
	return l.Layout.Tests(&source.Tree{Path: filepath.Join(tree.Path, tree.Entry), Manifest: tree.Manifest})
}
