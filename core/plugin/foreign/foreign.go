// Package foreign reads plugins that were written for other agents: Claude Code's, Codex's, Gemini CLI's,
// and those in the Agent Plugins format. It turns their files into plain data, and runs nothing.
//
// It is for kcode's own modules, and may change in any release.
package foreign

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/hookfile"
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

// Plugin is what a plugin's files declare. Its text is untrusted, and no variable in it is replaced: see [Variables].
type Plugin struct {
	Format Format
	// Root is the plugin's folder, as an absolute path.
	Root string
	// Name is valid as a kcode plugin's. Version may be empty, or any text.
	Name, Version, Description string
	// Commands, Skills, Agents and Styles are files and folders that exist, as slash paths from Root.
	Commands, Skills, Agents, Styles []string
	Hooks                            []Hooks
	// CommandHooks are those of Hooks that kcode runs.
	CommandHooks []hookfile.Hook
	// Servers are the MCP servers, by the plugin's own names for them.
	Servers         map[string]Server
	LanguageServers map[string]config.LanguageServer
	// Bin is the folder of programs for PATH, as an absolute path, or "".
	Bin string
	// Settings are those of userConfig. A sensitive one has the type [manifest.Secret].
	Settings map[string]manifest.Setting
	// Unsupported says what the plugin has and kcode does not honour, each as a sentence with no full stop.
	Unsupported []string
	// Files holds the JSON files that all this was read from, by slash path.
	Files map[string][]byte
}

// Hooks is one file of hooks, or those that stand in a manifest.
type Hooks struct {
	// File is where they stand, as a slash path from the plugin's root.
	File string
	// Events holds each event's list of matchers and handlers, by the event's name.
	Events map[string]json.RawMessage
}

// Server is an MCP server. It has either a Command or a URL.
type Server struct {
	// Type is "stdio", "http" or "sse".
	Type    string            `json:"type"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	// Dir is empty for the project's folder.
	Dir     string            `json:"cwd"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	// ToolTimeout is in seconds, and zero for the default.
	ToolTimeout float64 `json:"tool_timeout_sec"`
}

// manifestFile is where a format has its manifest.
type manifestFile struct {
	format Format
	path   string
}

// manifestFiles is in order of precedence, as one repository often serves several agents.
func manifestFiles() []manifestFile {
	return []manifestFile{
		{Claude, ".claude-plugin/plugin.json"}, {Codex, ".codex-plugin/plugin.json"},
		{AgentPlugins, "plugin.json"}, {Gemini, "gemini-extension.json"},
	}
}

// Is reports whether dir holds a plugin of another agent: one with a manifest, or else with any of the
// parts that such a plugin may have. A folder with a plugin.toml is kcode's own.
func Is(dir string) bool {
	has := func(name string) bool { return exists(dir, name) }
	return !has(manifest.File) && (HasManifest(has) || HasParts(has))
}

// HasManifest reports whether a folder has a manifest of another agent. has says whether it has a slash path.
func HasManifest(has func(name string) bool) bool {
	return slices.ContainsFunc(manifestFiles(), func(m manifestFile) bool { return has(m.path) })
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

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// Name returns a plugin's name as kcode spells it: in lower case, with hyphens for dots and spaces.
func Name(declared string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(strings.ToLower(declared)), "-"), ".", "-")
}

// IsVersion reports whether text may be a plugin's version, which other agents do not require to have numbers.
func IsVersion(text string) bool {
	return len(text) <= 64 && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

// IsPrivate reports whether a hidden file in a plugin's folder is its owner's alone, and no part of the plugin.
func IsPrivate(path string) bool {
	return strings.Contains(filepath.Base(path), ".local.") || secret.Is(path)
}

// DataDir returns the folder in which a plugin keeps what outlives its updates. home is the user's kcode folder.
func DataDir(home, name string) string { return filepath.Join(home, "plugin-data", name) }

// Manifest describes the plugin as a plugin.toml would.
func (p *Plugin) Manifest() *manifest.Manifest {
	return &manifest.Manifest{
		Name: p.Name, Version: p.Version, Description: p.Description, Kind: string(p.Format), Settings: p.Settings, Grants: p.grants(),
	}
}
