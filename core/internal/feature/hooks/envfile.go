package hooks

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/confined"
	"kcode.invalid/kcode.git/core/internal/hookfile"
	"kcode.invalid/kcode.git/core/internal/shell"
	"kcode.invalid/kcode.git/core/support/environ"
	"kcode.invalid/kcode.git/core/support/textfile"
)

// maxExports bounds what a session's hooks may write to CLAUDE_ENV_FILE together, as every command carries it.
const maxExports = 64 << 10

// offerEnvFile gives a SessionStart hook a file of its own as CLAUDE_ENV_FILE. collect reads and removes it.
func (e *Engine) offerEnvFile(ctx context.Context, rights *confined.Rights) (collect func(), err error) {
	parent, err := e.folder("env")
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	// The file is read through this handle, so that the hook gains nothing by putting a link or a pipe in its place.
	file, err := os.OpenFile(filepath.Join(dir, "exports.sh"), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	rights.Write = append(slices.Clip(rights.Write), dir)
	rights.Env = append(rights.Env, "CLAUDE_ENV_FILE="+file.Name())
	return func() {
		data, _ := io.ReadAll(io.LimitReader(file, maxExports+1)) // what could be read is used
		_ = file.Close()
		_ = os.RemoveAll(dir) // otherwise it goes with the engine's folder
		e.addExports(ctx, strings.TrimSpace(textfile.Lossy(data)))
	}, nil
}

func (e *Engine) addExports(ctx context.Context, text string) {
	fits := true
	e.stateOf(core.SessionFrom(ctx)).change(func(st *state) {
		if text == "" || strings.Contains(st.exports, text+"\n") { // the hooks run again after each summary
			return
		}
		if fits = len(st.exports)+len(text) <= maxExports; fits {
			st.exports += text + "\n"
		}
	})
	if !fits {
		e.warn(ctx, "what its hook wrote to CLAUDE_ENV_FILE is not used, as it is past the limit of %d KB", maxExports>>10)
		return
	}
	if _, skipped := shell.Exports(text, func(string) string { return "" }); skipped > 0 {
		line := strings.Split(text, "\n")[skipped-1]
		e.warn(ctx, "kcode takes only lines such as `export NAME=value` from CLAUDE_ENV_FILE, and skips `%.100s`", line)
	}
}

// commandEnv works the exports out against a command's own environment.
func (e *Engine) commandEnv(ctx context.Context, env []string) []string {
	if !e.has(hookfile.SessionStart) {
		return nil
	}
	var exports string
	e.stateOf(core.SessionFrom(ctx).Top()).change(func(st *state) { exports = st.exports })
	variables, _ := shell.Exports(exports, func(name string) string { return environ.Get(env, name) })
	return slices.DeleteFunc(variables, func(variable string) bool { return strings.ContainsRune(variable, 0) })
}
