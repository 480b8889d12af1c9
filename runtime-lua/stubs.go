package lua

import (
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/abi"
)

// editorSettings point the Lua language server at the stubs. It is told 5.4, since its 5.1 would
// flag goto and utf8.
const editorSettings = `{
  "runtime.version": "Lua 5.4",
  "workspace.library": [".types"],
  "workspace.checkThirdParty": false
}
`

// Stubs returns the settings and definitions that give an editor completion and type checks through
// the Lua language server. They are dot-files, which a published bundle leaves out. It implements
// [abi.Stubber]. It is for kcode's own modules, and may change in any release.
func (Runtime) Stubs(apis []abi.API) map[string][]byte {
	files := map[string][]byte{".luarc.json": []byte(editorSettings)}
	for _, api := range apis {
		files[".types/"+string(api.Dialect)+".lua"] = stub(api)
	}
	return files
}

func stub(api abi.API) []byte {
	out := []byte("---@meta\n-- Written by `kcode plugins types`, which overwrites this file.\n")
	declared := map[string]bool{}
	for _, f := range api.Functions {
		name := string(api.Dialect) + "." + f.Name
		for i, c := range name {
			if c == '.' && !declared[name[:i]] {
				declared[name[:i]] = true
				out = fmt.Appendf(out, "\n%s = {}\n", name[:i])
			}
		}
		out = fmt.Appendf(out, "\n---%s\n", f.Doc)
		if f.Capability != "" {
			out = fmt.Appendf(out, "---\n---Needs the capability `%s`.\n", f.Capability)
		}
		var params []string
		for _, p := range f.Params {
			params = append(params, p.Name)
			if p.Optional {
				p.Name += "?"
			}
			out = fmt.Appendf(out, "---@param %s %s\n", p.Name, p.Type)
		}
		if f.Result != "" {
			out = fmt.Appendf(out, "---@return %s\n", f.Result)
		}
		out = fmt.Appendf(out, "function %s(%s) end\n", name, strings.Join(params, ", "))
	}
	if api.Dialect == abi.Kcode {
		out = append(out, "\n---A string that need not be text.\n---@alias bytes string\n"...)
	}
	return out
}
