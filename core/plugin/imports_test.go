package plugin_test

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "kcode.invalid/kcode.git/core/"

// onlyFrom lists, for each package that has a wall round it, the folders whose code may import it.
var onlyFrom = map[string][]string{
	"plugin/internal/kage":           {"internal/layout"},
	"plugin/internal/kage/translate": {"internal/kage"},
	"plugin/internal/testhost":       {".", "plugintest"},
	"plugin/internal/fake":           nil,
	"model/scripted":                 {"internal/testhost", "internal/fake"},
	"stock":                          {"internal/testhost"},
}

// The manual shows Validate and RunTests in this package, so it imports the fake host. Loading a plugin must not reach
// that, or the linker could not leave it out of a program that only loads plugins.
func TestOnlyTheToolsForAuthorsUseTheFakeHost(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, at := range pkg.ImportPos[module+"plugin/internal/testhost"] {
		if !slices.Contains([]string{"validate.go", "stubs.go"}, filepath.Base(at.Filename)) {
			t.Errorf("%s imports the fake host", at.Filename)
		}
	}
}

func TestTheWallsInsideHold(t *testing.T) {
	err := filepath.WalkDir(".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		pkg, _ := build.ImportDir(dir, 0) // a folder with no Go in it imports nothing
		dir = filepath.ToSlash(dir)
		for _, path := range pkg.Imports {
			importers, walled := onlyFrom[strings.TrimPrefix(path, module)]
			if walled && !slices.Contains(importers, dir) {
				t.Errorf("%s imports %s, which only %q may", dir, path, importers)
			}
			if dir == "abi" && strings.Contains(path, ".") {
				t.Errorf("abi imports %s, which every runtime would then be built with", path)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
