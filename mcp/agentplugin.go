package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/mcp/internal/jsonfile"
)

const agentPluginSchemas = "https://agent-plugins.org/schemas/1.0.0/"

// AgentPlugin is a package in the Agent Plugins 1.0 format.
type AgentPlugin struct {
	Name string
	// Servers are those of its servers that follow the format's rules, sorted by name.
	Servers []Server
	// Findings are the faults that did not stop it from loading.
	Findings []Finding
}

// Finding is a fault in an [AgentPlugin].
type Finding struct {
	// Code is PLUGIN_MANIFEST_INVALID, PLUGIN_MANIFEST_FIELD_IGNORED, PLUGIN_MCP_CONFIG_INVALID or
	// PLUGIN_MCP_SERVER_INVALID.
	Code string
	// Server is the entry that was skipped, if one was.
	Server  string
	Message string
}

func (f Finding) Error() string {
	if f.Server != "" {
		return fmt.Sprintf("%s: server %q is skipped: %s", f.Code, f.Server, f.Message)
	}
	return f.Code + ": " + f.Message
}

// LoadAgentPlugin reads plugin.json and mcp.json in root. dataDir is the package's lasting, writable
// folder, which is made if it has a local server. For a bad manifest the error is a [Finding].
//
// A package's local servers run with the user's rights, so load only one that is trusted.
func LoadAgentPlugin(root, dataDir string) (*AgentPlugin, error) {
	if dataDir == "" {
		return nil, errors.New("an Agent Plugin needs a folder for its data")
	}
	l := &pluginLoader{dataDir: dataDir}
	var err error
	if l.root, err = resolve(root); err == nil {
		err = l.readManifest()
	}
	if err != nil {
		return nil, Finding{Code: "PLUGIN_MANIFEST_INVALID", Message: err.Error()}
	}
	entries, err := l.readEntries()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.Findings = append(l.Findings, Finding{Code: "PLUGIN_MCP_CONFIG_INVALID", Message: err.Error()})
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if server, err := l.server(name, entries[name]); err != nil {
			l.Findings = append(l.Findings, Finding{"PLUGIN_MCP_SERVER_INVALID", name, err.Error()})
		} else {
			l.Servers = append(l.Servers, server)
		}
	}
	return &l.AgentPlugin, nil
}

type pluginLoader struct {
	AgentPlugin
	root, dataDir string
}

// members is a JSON object. Unlike a struct it matches keys exactly, as the format requires.
type members map[string]json.RawMessage

// take decodes the members named in targets, and returns the other keys.
func (m members) take(targets map[string]any) (unknown []string, err error) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		target, known := targets[key]
		if !known {
			unknown = append(unknown, key)
			continue
		}
		var shape any
		_ = json.Unmarshal(m[key], &shape)
		if holdsNull(shape) {
			return nil, fmt.Errorf("%q may not hold null", key)
		}
		if err := jsonfile.Decode(m[key], target); err != nil {
			return nil, fmt.Errorf("%q: %w", key, err)
		}
	}
	return unknown, nil
}

// takeAll is take for an object that may have no other members.
func (m members) takeAll(targets map[string]any) error {
	unknown, err := m.take(targets)
	if len(unknown) > 0 {
		return fmt.Errorf("unknown key %q", unknown[0])
	}
	return err
}

// holdsNull looks one level down, where Go would decode a null as an empty string.
func holdsNull(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.Contains(value, nil)
	case map[string]any:
		return slices.Contains(slices.Collect(maps.Values(value)), nil)
	}
	return value == nil
}

// read returns the members of NAME.json, less its "$schema".
func (l *pluginLoader) read(name string) (m members, err error) {
	path, err := inside(l.root, filepath.Join(l.root, name+".json"))
	if err != nil {
		return nil, err
	}
	data, err := jsonfile.ReadText(path)
	if err != nil {
		return nil, err
	}
	if err := jsonfile.Decode(data, &m); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var schema string
	if want := agentPluginSchemas + name + ".schema.json"; json.Unmarshal(m["$schema"], &schema) != nil || schema != want {
		return nil, fmt.Errorf(`%s: "$schema" must be %q`, path, want)
	}
	delete(m, "$schema")
	return m, nil
}

func (l *pluginLoader) readManifest() error {
	manifest, err := l.read("plugin")
	if err != nil {
		return err
	}
	ignore := func(format, key string) {
		l.Findings = append(l.Findings, Finding{Code: "PLUGIN_MANIFEST_FIELD_IGNORED", Message: fmt.Sprintf(format, key)})
	}
	if raw, ok := manifest["extensions"]; ok && raw[0] != '{' {
		ignore("plugin.json: %q is not an object", "extensions")
		delete(manifest, "extensions")
	}
	var text string
	var author members
	unknown, err := manifest.take(map[string]any{
		"name": &l.Name, "version": &text, "description": &text, "homepage": &text, "repository": &text, "license": &text,
		"keywords": new([]string), "author": &author, "extensions": new(map[string]members),
	})
	if err != nil {
		return fmt.Errorf("plugin.json: %w", err)
	}
	if err := author.takeAll(map[string]any{"name": &text, "email": &text, "url": &text}); err != nil {
		return fmt.Errorf(`plugin.json: "author": %w`, err)
	}
	for _, key := range unknown {
		ignore("plugin.json: unknown key %q", key)
	}
	if !validPluginName(l.Name) {
		return fmt.Errorf(`plugin.json: "name" is %q; `+
			`it must be up to 64 of a-z, 0-9, "." and "-", with a letter or digit at both ends and no "--" or ".."`, l.Name)
	}
	return nil
}

func validPluginName(name string) bool {
	return name != "" && len(name) <= 64 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-") == "" &&
		strings.Trim(name, ".-") == name && !strings.Contains(name, "--") && !strings.Contains(name, "..")
}

func (l *pluginLoader) readEntries() (entries members, err error) {
	file, err := l.read("mcp")
	if err != nil {
		return nil, err
	}
	if len(file) != 1 || json.Unmarshal(file["mcpServers"], &entries) != nil || entries == nil {
		return nil, errors.New(`mcp.json must hold "$schema" and an object "mcpServers", and nothing else`)
	}
	return entries, nil
}

func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// inside resolves a path that must exist, and must stay within base.
func inside(base, path string) (string, error) {
	real, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	if rel, err := filepath.Rel(base, real); err != nil || !filepath.IsLocal(rel) {
		return "", fmt.Errorf("%s leads outside %s", path, base)
	}
	return real, nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
