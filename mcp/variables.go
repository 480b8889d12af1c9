package mcp

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/support/environ"
)

// variables expands ${…} in one entry.
type variables struct {
	ConfigOptions
	folder string
	unset  []string
}

func newVariables(path string, opts *ConfigOptions) variables {
	var v variables
	if opts != nil {
		v.ConfigOptions = *opts
	}
	v.folder, _ = filepath.Abs(filepath.Dir(path))
	v.Root = cmp.Or(v.Root, v.folder)
	if v.Environ == nil {
		v.Environ = os.Environ()
	}
	if v.UserHome == "" {
		v.UserHome, _ = os.UserHomeDir()
	}
	return v
}

// expand notes the first few variables that are not set.
func (v *variables) expand(text string) string {
	expanded, unset := environ.Expand(text, v.lookup)
	for _, written := range unset {
		if !slices.Contains(v.unset, written) && len(v.unset) < 10 {
			v.unset = append(v.unset, written)
		}
	}
	return expanded
}

func (v *variables) lookup(name string) (string, bool) {
	switch name {
	case "workspaceFolder", "CLAUDE_PROJECT_DIR":
		return v.Root, true
	case "workspaceFolderBasename":
		return filepath.Base(v.Root), true
	case "userHome":
		return v.UserHome, true
	case "pathSeparator", "/":
		return string(filepath.Separator), true
	case "CLAUDE_PLUGIN_ROOT":
		return v.folder, true
	}
	name = strings.TrimPrefix(name, "env:")
	if v.getenv != nil && v.getenv(name) != "" {
		return v.getenv(name), true
	}
	return environ.Lookup(v.Environ, name)
}

func (v *variables) path(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(v.UserHome, rest)
	}
	if !filepath.IsAbs(path) {
		return filepath.Join(v.Root, path)
	}
	return path
}
