package wasm

import (
	"embed"
	"io/fs"
	"strconv"
	"strings"
)

//go:embed starter
var starter embed.FS

// Scaffold implements [abi.Scaffolder]. The starter is commented text, which needs no toolchain.
// Its tool, NAME_echo, returns its arguments.
func (Runtime) Scaffold(name string) map[string][]byte {
	const suffix, longestTool = "_echo", 64
	tool := name[:min(len(name), longestTool-len(suffix))] + suffix
	skill := strings.ReplaceAll(name, "_", "-") // a skill's name has no underscores
	fill := strings.NewReplacer("PLUGIN", name, "SKILL_ID", skill, "TOOL_LENGTH", strconv.Itoa(len(tool)), "TOOL", tool)
	files := map[string][]byte{}
	// Reading embedded files cannot fail.
	_ = fs.WalkDir(starter, "starter", func(path string, d fs.DirEntry, _ error) error {
		if !d.IsDir() {
			text, _ := starter.ReadFile(path)
			files[fill.Replace(strings.TrimPrefix(path, "starter/"))] = []byte(fill.Replace(string(text)))
		}
		return nil
	})
	return files
}
