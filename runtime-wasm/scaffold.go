package wasm

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/abi"
)

// A starter's Go files end in .tmpl, so that they are no part of this module.
//
//go:embed starters
//go:embed guest/guest.go guest/call.go guest/abi_other.go guest/abi_wasip1.go guest/kcode/api.go guest/kcode/doc.go
//go:embed kits/rust/Cargo.toml kits/rust/src kits/assemblyscript/*.ts kits/assemblyscript/package.json
var sources embed.FS

// kitFolder is where a starter gets its own copy of the kit, so that it builds without a clone of kcode.
const kitFolder = "kcode"

// Scaffold implements [abi.Scaffolder]. The language is "go", "rust" or "assemblyscript". With none, the
// starter is commented text, which needs no toolchain. It is for kcode's own modules, and may change in any release.
func (Runtime) Scaffold(name, language string) (abi.Starter, error) {
	s := abi.Starter{Files: map[string][]byte{}}
	suffix := "_greet"
	switch language {
	case "", "wat":
		language, suffix = "wat", "_echo"
	case "go":
		s.Build = "GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o main.wasm"
		copyFolder(s.Files, "guest", kitFolder+"/guest", strings.NewReplacer())
		s.Files[kitFolder+"/go.mod"] = []byte("module kcode.invalid/kcode.git/runtime-wasm\n\ngo 1.24\n")
	case "rust":
		s.Build = "cargo build --release --target wasm32-unknown-unknown && cp target/wasm32-unknown-unknown/release/plugin.wasm main.wasm"
		copyFolder(s.Files, "kits/rust", kitFolder, strings.NewReplacer())
		s.Files[".gitignore"] = []byte("/target\n")
	case "assemblyscript":
		s.Build = "npm install && npm run build"
		copyFolder(s.Files, "kits/assemblyscript", kitFolder, strings.NewReplacer())
		s.Files[".gitignore"] = []byte("/node_modules\n")
	default:
		return s, fmt.Errorf("there is no starter in %q; the languages are go, rust, assemblyscript and wat", language)
	}
	const longestTool = 64
	tool := name[:min(len(name), longestTool-len(suffix))] + suffix
	skill := strings.ReplaceAll(name, "_", "-") // a skill's name has no underscores
	fill := strings.NewReplacer("PLUGIN", name, "SKILL_ID", skill, "TOOL_LENGTH", strconv.Itoa(len(tool)), "TOOL", tool, "BUILD", s.Build)
	if s.Build != "" {
		copyFolder(s.Files, "starters/common", "", fill)
	}
	copyFolder(s.Files, "starters/"+language, "", fill)
	return s, nil
}

// copyFolder adds an embedded folder to files, under another name, and fills in the names and contents.
func copyFolder(files map[string][]byte, from, to string, fill *strings.Replacer) {
	_ = fs.WalkDir(sources, from, func(name string, _ fs.DirEntry, _ error) error {
		if text, err := sources.ReadFile(name); err == nil { // only a folder fails
			name = strings.TrimSuffix(strings.TrimPrefix(name, from+"/"), ".tmpl")
			files[path.Join(to, fill.Replace(name))] = []byte(fill.Replace(string(text)))
		}
		return nil
	})
}
