package lua

import (
	"fmt"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/runtime-lua/internal/vm"
)

// lackedKage lists the functions that kage has and kcode does not.
const lackedKage = `session.fork session.switch session.list session.set_label http.post http.delete http.post_stream
	register_provider mcp.add_server mcp.list_servers mcp.restart acp.add_agent on_acp_permission
	theme.current theme.list theme.set sleep_ms api_version host_version requires
	store.get store.set store.delete store.keys env credential schedule defer timer
	rename_tool provider_error action keymap.set keymap.del ui.set_slot
	api.autocmd_create api.autocmd_del api.autocmd_exec api.augroup_create api.augroup_del api.option_get
	api.option_set api.hl_set api.hl_get api.slot_set api.redraw api.keymap_set api.keymap_del
	crypto.random_bytes crypto.sha256 crypto.sha512 crypto.hmac_sha256 crypto.hkdf_sha256 crypto.aes256gcm_decrypt
	crypto.ed25519_sign crypto.to_base64 crypto.from_base64 crypto.to_hex crypto.from_hex`

// explainDialect adds the way out to an error that comes of using the other dialect's global. That stays
// nil, so that a file can tell where it runs.
func explainDialect(err error, dialect abi.Dialect) error {
	other, advice := abi.Kage, "kage is for a single NAME.lua, and a plugin with a manifest uses kcode"
	if dialect == abi.Kage {
		other, advice = abi.Kcode, "a single NAME.lua has only kage; to use kcode, "+
			"make it the main.lua of a folder with a plugin.toml, as `kcode plugins scaffold NAME` does"
	}
	if dialect == abi.Test || !strings.Contains(err.Error(), "attempt to index '"+string(other)+"' (a nil value)") {
		return err
	}
	return fmt.Errorf("%w: %s", err, advice)
}

// explainAbsences puts a function that says what to do in the place of each that an author may look for.
func (p *program) explainAbsences(L *glua.LState) {
	refuse := func(prefix, names, reason string) {
		for name := range strings.FieldsSeq(names) {
			vm.Define(L, prefix+name, func(L *glua.LState) int {
				vm.Fail(L, "%s%s is not available %s", prefix, name, reason)
				return 0
			})
		}
	}
	files, programs, settings := "kcode.fs_read and kcode.fs_write", `kcode.run_tool("bash", ...)`, "kcode.settings.get"
	switch p.api.Dialect {
	case abi.Kage:
		files, programs, settings = "kage.fs.read and kage.fs.write", "kage.exec", "kage.plugin_config"
		refuse("kage.", lackedKage, "in kcode, which has only a part of kage's API; see docs/kage.md")
	case abi.Test:
		files, programs, settings = "t.read and t.write", "t.stub_tool", "t.settings"
	}
	refuse("", "io.open io.lines io.read io.input io.output io.close io.tmpfile os.remove os.rename os.tmpname", "to plugins; use "+files)
	refuse("", "os.execute io.popen", "to plugins; use "+programs)
	refuse("", "os.getenv", "to plugins; use "+settings)
	refuse("", "os.exit os.setlocale", "to plugins; return, or raise an error")
	refuse("", "dofile loadfile load loadstring module", "to plugins; require loads the plugin's own files")
}
