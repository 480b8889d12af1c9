package lua

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed template
var template embed.FS

// Scaffold returns a starter plugin with a tool, a hook, storage, a setting, two commands, a skill,
// tests and editor stubs. It implements [plugin.Scaffolder].
func (r Runtime) Scaffold(name string) map[string][]byte {
	files := r.Stubs()
	fill := strings.NewReplacer("NAME", name, "TOOL", strings.ReplaceAll(name, "-", "_"))
	_ = fs.WalkDir(template, "template", func(path string, _ fs.DirEntry, _ error) error {
		if content, err := template.ReadFile(path); err == nil { // only a folder fails
			files[fill.Replace(strings.TrimPrefix(path, "template/"))] = []byte(fill.Replace(string(content)))
		}
		return nil
	})
	return files
}
