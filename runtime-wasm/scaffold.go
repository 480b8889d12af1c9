package wasm

import (
	"embed"
	"io/fs"
	"strconv"
	"strings"
)

//go:embed starter
var starter embed.FS

// Scaffold implements [plugin.Scaffolder]. The starter is commented text, which needs no toolchain.
// Its tool, NAME_echo, returns its arguments.
func (Runtime) Scaffold(name string) map[string][]byte {
	tool := name + "_echo"
	fill := strings.NewReplacer("PLUGIN", name, "TOOL_LENGTH", strconv.Itoa(len(tool)), "TOOL", tool)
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
