// Package buildoutput names the folders that builds own, whose loss costs only the time to make them again.
package buildoutput

import "strings"

// The names, with white space between them.
const (
	// Folders are build output where git ignores them. "out" is not one, as people keep their results there too.
	Folders = `build _build .build dist dist-newstyle target obj bin vendor deps coverage htmlcov venv .cache .gradle .next
		.nuxt .output .svelte-kit .astro .angular .turbo .vite .parcel-cache .docusaurus .dart_tool .stack-work .eggs
		zig-out zig-cache _site storybook-static test-results playwright-report TestResults elm-stuff Pods CMakeFiles`
	// ToolFolders have names that only a tool would choose, and are build output wherever git tracks nothing in them.
	ToolFolders = `node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .venv .nyc_output .zig-cache`
)

// IsFolder reports whether an ignored folder of that name is build output.
func IsFolder(name string) bool {
	for folder := range strings.FieldsSeq(Folders + " " + ToolFolders) {
		if folder == name {
			return true
		}
	}
	return false
}
