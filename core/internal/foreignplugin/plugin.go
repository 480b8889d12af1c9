// Package foreignplugin reads a plugin that was written for another agent. It turns its files into plain data, and runs nothing.
package foreignplugin

import (
	"encoding/json"
	"io/fs"
	"path/filepath"
	"strings"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/hookfile"
	"kcode.invalid/kcode.git/core/plugin/foreign"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// Plugin is what a plugin's files declare. Its text is untrusted, and no variable in it is replaced: see [Variables].
type Plugin struct {
	Format foreign.Format
	// Root is the plugin's folder, as an absolute path.
	Root string
	// Entries lists that folder.
	Entries []fs.DirEntry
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
	// Missed are those of Unsupported that are a fault in the plugin, or may be a guard on which its user relies.
	Missed []string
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
	Login       Login   `json:"-"`
}

// Login is what a plugin may say under "oauth", for a service at which clients cannot register themselves.
// Whether to trust one that bends the specification is for the user alone to say.
type Login struct {
	ClientID, ClientSecret string
	CallbackPort           int
	Scopes                 []string
}

// IsVersion reports whether text may be a plugin's version, which other agents do not require to have numbers.
func IsVersion(text string) bool {
	return len(text) <= 64 && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

// DataDir returns the folder in which a plugin keeps what outlives its updates. home is the user's kcode folder.
func DataDir(home, name string) string { return filepath.Join(home, "plugin-data", name) }

// Manifest describes the plugin as a plugin.toml would.
func (p *Plugin) Manifest() *manifest.Manifest {
	return &manifest.Manifest{
		Name: p.Name, Version: p.Version, Description: p.Description, Kind: string(p.Format), Settings: p.Settings, Grants: p.grants(),
	}
}
