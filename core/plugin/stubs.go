package plugin

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/testhost"
)

// Stubs returns the description of the host API for the Lua language server, as one file.
// It is for kcode's own modules, and may change in any release.
func Stubs(runtimes ...Runtime) (text []byte) {
	files := stubs(runtimes)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(name, ".lua") {
			text = append(append(text, files[name]...), '\n')
		}
	}
	return text
}

// WriteStubs describes the host API to editors, in a plugin's folder or beside its single file, and
// returns the paths that it wrote. It replaces the descriptions, and leaves an editor's settings alone.
// It is for kcode's own modules, and may change in any release.
func WriteStubs(dir string, runtimes ...Runtime) ([]string, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	files := stubs(runtimes)
	maps.DeleteFunc(files, func(name string, _ []byte) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil && !strings.Contains(name, "/")
	})
	names, err := writeAll(dir, files)
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names, err
}

func stubs(runtimes []Runtime) map[string][]byte {
	files := map[string][]byte{}
	for _, runtime := range runtimes {
		if stubber, ok := runtime.(abi.Stubber); ok {
			maps.Copy(files, stubber.Stubs(testhost.APIs()))
		}
	}
	return files
}
