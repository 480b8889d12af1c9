package lua

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/abi"
)

//go:embed template
var template embed.FS

// Scaffold returns a starter plugin with a tool, a hook, storage, a setting, two commands, a skill
// and tests. It implements [abi.Scaffolder]. It is for kcode's own modules, and may change in any release.
func (Runtime) Scaffold(name, language string) (abi.Starter, error) {
	if language != "" && language != "lua" {
		return abi.Starter{}, fmt.Errorf("a plugin in %s is of the kind Wasm, and not Lua", language)
	}
	files := map[string][]byte{}
	// A tool's or a command's name has 64 characters at most, and a skill's no underscores.
	short := name[:min(len(name), 64-len("-collect"))]
	fill := strings.NewReplacer(
		"NAME", name, "COMMAND", short, "TOOL", strings.ReplaceAll(short, "-", "_"), "SKILL_ID", strings.ReplaceAll(name, "_", "-"),
	)
	_ = fs.WalkDir(template, "template", func(path string, _ fs.DirEntry, _ error) error {
		if content, err := template.ReadFile(path); err == nil { // only a folder fails
			files[fill.Replace(strings.TrimPrefix(path, "template/"))] = []byte(fill.Replace(string(content)))
		}
		return nil
	})
	return abi.Starter{Files: files}, nil
}
