package mcp_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/mcp"
)

const (
	pluginSchema  = `"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"`
	serversSchema = `"$schema": "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json"`
)

// pack writes a package, with a program, a folder and a link that leads out of it.
func pack(t testing.TB, manifest, servers string) (root, data string) {
	base, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	root = filepath.Join(base, "${PLUGIN_DATA}")
	write(t, filepath.Join(root, "plugin.json"), "{"+pluginSchema+", "+manifest+"}")
	write(t, filepath.Join(root, "bin", "run"), "")
	write(t, filepath.Join(base, "other", "run"), "")
	if os.Symlink(filepath.Join(base, "other"), filepath.Join(root, "out")) != nil {
		t.Skip("no symbolic links")
	}
	if servers != "" {
		write(t, filepath.Join(root, "mcp.json"), "{"+serversSchema+", "+servers+"}")
	}
	return root, filepath.Join(base, "data")
}

func TestAgentPluginServers(t *testing.T) {
	t.Parallel()
	root, data := pack(t, `"name": "a.b-1", "author": {"name": "Team"}, "keywords": ["k"], "extensions": {"x": {}}`, `"mcpServers": {
		"local": {"type": "stdio", "command": "./bin/run", "args": ["${PLUGIN_ROOT}/x", "${HOME}"], "env": {"D": "${PLUGIN_DATA}"}, "cwd": "${PLUGIN_DATA}"},
		"plain": {"type": "stdio", "command": "node"},
		"web": {"type": "streamable-http", "url": "http://[::1]:80/mcp", "headers": {"K": "${PLUGIN_ROOT}"}}}`)
	plugin, err := mcp.LoadAgentPlugin(root, data)
	check(t, err)
	equal(t, fmt.Sprint(plugin.Name, plugin.Findings), "a.b-1[]")
	local, plain, web := plugin.Servers[0], plugin.Servers[1], plugin.Servers[2]
	equal(t, local.Command, filepath.Join(root, "bin", "run"))
	equal(t, fmt.Sprint(local.Args), fmt.Sprint([]string{root + "/x", "${HOME}"}))
	equal(t, fmt.Sprint(local.Env), fmt.Sprint(map[string]string{"D": data, "PLUGIN_DATA": data, "PLUGIN_ROOT": root}))
	equal(t, local.Dir, data)
	equal(t, plain.Dir, root)
	equal(t, web.Type+" "+web.Headers["K"], "http ${PLUGIN_ROOT}")
}

func TestAgentPluginSkipsABadServer(t *testing.T) {
	t.Parallel()
	const stdio, web = `"type": "stdio", "command": `, `"type": "sse", "url": `
	for entry, want := range map[string]string{
		`"command": "x"`: `"type"`, `"type": "http", "url": "https://h"`: `"type"`, `"type": "stdio"`: "bare name",
		stdio + `"x", "Args": []`: "unknown key", stdio + `"x", "url": "https://h"`: "unknown key", stdio + `"x", "args": [null]`: "null", stdio + `"x", "args": [1]`: "a string",
		stdio + `"/bin/sh"`: "bare name", stdio + `"bin/run"`: "bare name", stdio + `"x -y"`: "bare name", stdio + `"./bin"`: "folder",
		stdio + `"./out/run"`: "outside", stdio + `"./../other/run"`: "outside", stdio + `"./none"`: `"command"`,
		stdio + `"x", "env": {"PLUGIN_ROOT": "/"}`: "may not set", stdio + `"x", "cwd": "bin"`: "must start", stdio + `"x", "cwd": "./out"`: "outside",
		stdio + `"x", "cwd": "${PLUGIN_DATA}/.."`: "outside", stdio + `"x", "cwd": "${PLUGIN_ROOT}x"`: "must start", stdio + `"x", "cwd": "./bin/run"`: "not a folder",
		web + `"http://example.com"`: "HTTPS", web + `"https://u@h"`: "user information", web + `"https://h/#"`: "fragment",
		web + `"https://h", "headers": {"a": "1", "A": "2"}`: "twice", web + `"https://h", "headers": {"a": "\n"}`: "line break",
	} {
		plugin, err := mcp.LoadAgentPlugin(pack(t, `"name": "p"`, `"mcpServers": {"bad": {`+entry+`}, "good": {`+stdio+`"x"}}`))
		check(t, err)
		if len(plugin.Servers) != 1 {
			t.Errorf("%s was accepted", entry)
		}
		contains(t, plugin.Findings, `PLUGIN_MCP_SERVER_INVALID: server "bad"`, want)
	}
}

func TestAgentPluginFiles(t *testing.T) {
	t.Parallel()
	for _, manifest := range []string{
		`"name": "Big"`, `"name": "a--b"`, `"name": "a."`, `"name": "` + strings.Repeat("a", 65) + `"`, `"Name": "p"`, `"name": "p", "version": 1`, `"name": "p", "license": null`,
		`"name": "p", "keywords": "k"`, `"name": "p", "author": "me"`, `"name": "p", "author": {"age": "1"}`, `"name": "p", "extensions": {"x": 1}`, `"name": "p", "$schema": "old"`,
	} {
		_, err := mcp.LoadAgentPlugin(pack(t, manifest, ""))
		if finding, _ := errors.AsType[mcp.Finding](err); finding.Code != "PLUGIN_MANIFEST_INVALID" {
			t.Errorf("%s: %v", manifest, err)
		}
	}
	for servers, findings := range map[string]int{"": 2, `"mcpServers": []`: 3, `"mcpServers": {}, "more": 1`: 3, `"mcpServers": {}` + strings.Repeat(" ", 1<<20): 3} {
		plugin, err := mcp.LoadAgentPlugin(pack(t, `"name": "p", "skills": 1, "extensions": []`, servers))
		check(t, err)
		equal(t, len(plugin.Findings), findings)
		equal(t, strings.Count(fmt.Sprint(plugin.Findings), "PLUGIN_MCP_CONFIG_INVALID"), findings-2)
	}
	root, data := pack(t, `"name": "p"`, "")
	check(t, os.Symlink(write(t, filepath.Join(data, "mcp.json"), "{"+serversSchema+`, "mcpServers": {}}`), filepath.Join(root, "mcp.json")))
	plugin, err := mcp.LoadAgentPlugin(root, data)
	check(t, err)
	contains(t, plugin.Findings, "PLUGIN_MCP_CONFIG_INVALID", "outside")
}
