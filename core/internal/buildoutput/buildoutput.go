// Package buildoutput names the folders that builds write, and the files that only a compiler would.
package buildoutput

import (
	"path"
	"slices"
	"strings"
)

// The names, with white space between them.
const (
	// SharedFolders are written by builds where git ignores them, but people keep files of their own there too.
	// "out" is not one, as it more often holds results than build output.
	SharedFolders = `build dist target obj bin vendor deps coverage venv Pods test-results TestResults`
	// GeneratedFolders belong to builds alone, where git ignores them.
	GeneratedFolders = `_build .build dist-newstyle htmlcov .cache .gradle .next .nuxt .output .svelte-kit .astro .angular .turbo .vite
		.parcel-cache .docusaurus .dart_tool .stack-work .eggs zig-out zig-cache _site storybook-static playwright-report
		elm-stuff CMakeFiles`
	// ToolFolders have names that only a tool would choose, and are build output wherever git tracks nothing in them.
	ToolFolders = `node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .venv .nyc_output .zig-cache`

	packageFolders = `node_modules site-packages vendor deps Pods`
	intermediates  = `.o .lo .gch .pch .pcm .rlib .rmeta .class .pyc .beam .hi .gcno .gcda .tsbuildinfo`
)

// IsFolder reports whether an ignored folder of that name is build output.
func IsFolder(name string) bool { return has(SharedFolders, name) || IsGenerated(name) }

// IsGenerated reports whether an ignored folder of that name is one that only builds write.
func IsGenerated(name string) bool { return has(GeneratedFolders, name) || has(ToolFolders, name) }

// InPackages reports whether a path, with slashes, leads through a folder of other people's code. Builds read such files,
// and people patch them.
func InPackages(file string) bool {
	return slices.ContainsFunc(strings.Split(file, "/"), func(name string) bool { return has(packageFolders, name) })
}

// IsIntermediate reports whether a file is named as a compiler names the steps between source and program.
func IsIntermediate(file string) bool { return has(intermediates, path.Ext(file)) }

func has(list, name string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == name {
			return true
		}
	}
	return false
}
