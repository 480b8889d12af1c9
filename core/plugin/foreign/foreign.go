// Package foreign recognises plugins that were written for other agents: Claude Code's, Codex's, Gemini CLI's,
// and those in the Agent Plugins format.
//
// It is for kcode's own modules, and may change in any release.
package foreign

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/claudesettings"
	"kcode.invalid/kcode.git/core/internal/secret"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// Format is the agent, or the standard, that a plugin was written for.
type Format string

// The formats.
const (
	Claude       Format = "Claude Code"
	Codex        Format = "Codex"
	AgentPlugins Format = "Agent Plugins"
	Gemini       Format = "Gemini CLI"
)

// EntryFile holds what a marketplace's entry adds to a plugin, or the name of one that has no manifest.
// An install writes it, so that a bundle is whole without its marketplace.
const EntryFile = ".kcode-plugin/entry.json"

// ManifestFile is where a format has its manifest.
type ManifestFile struct {
	Format Format
	Path   string
}

// ManifestFiles is in order of precedence, as one repository often serves several agents.
func ManifestFiles() []ManifestFile {
	return []ManifestFile{
		{Claude, ".claude-plugin/plugin.json"}, {Codex, ".codex-plugin/plugin.json"},
		{AgentPlugins, "plugin.json"}, {Gemini, "gemini-extension.json"},
	}
}

// Is reports whether dir holds a plugin of another agent: one with a manifest, or else with any of the
// parts that such a plugin may have. A folder with a plugin.toml is kcode's own.
func Is(dir string) bool {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	return !has(manifest.File) && (HasManifest(has) || HasParts(has))
}

// HasManifest reports whether a folder has a manifest of another agent. has says whether it has a slash path.
func HasManifest(has func(name string) bool) bool {
	return slices.ContainsFunc(ManifestFiles(), func(m ManifestFile) bool { return has(m.Path) })
}

// HasParts is [HasManifest] for a plugin that has none. A folder with code is kcode's, and lacks its plugin.toml.
func HasParts(has func(name string) bool) bool {
	if has("main.lua") || has("main.wasm") {
		return false
	}
	for part := range strings.FieldsSeq(EntryFile + " skills commands agents SKILL.md hooks/hooks.json .mcp.json .lsp.json output-styles") {
		if has(part) {
			return true
		}
	}
	return false
}

// Name returns a plugin's name as kcode spells it: in lower case, with hyphens for dots and spaces.
func Name(declared string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(strings.ToLower(declared)), "-"), ".", "-")
}

// IsPrivate reports whether a hidden file in a plugin's folder is its owner's alone, and no part of the plugin.
func IsPrivate(path string) bool {
	return strings.Contains(filepath.Base(path), ".local.") || secret.Is(path)
}

// Decode reads JSON text. Its error starts with name, and gives the line or the key at fault.
func Decode(name string, text []byte, into any) error {
	err := json.Unmarshal(text, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		standard, stillWrong := claudesettings.Standardize(text) // comments and trailing commas pass, as in Claude Code's settings
		if stillWrong != nil {
			return fmt.Errorf("%s:%d: it is not JSON: %w", name, 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
		}
		err = json.Unmarshal(standard, into)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		wanted := map[string]string{"string": "text in quotes", "bool": "true or false", "slice": "a list", "float64": "a number"}
		return fmt.Errorf("%s: %s must be %s, not this %s", name, cmp.Or(wrong.Field, "it"),
			cmp.Or(wanted[wrong.Type.Kind().String()], "an object"), wrong.Value)
	}
	return err
}
