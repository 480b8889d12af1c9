// Package programs runs what another agent's plugin brings to run: its hooks, the shell in its commands and
// skills, and its MCP servers. All of it is confined, in every mode, to what the plugin has been granted.
//
// rights.go says what a grant means in the sandbox, and grants.go how the user comes to give one.
package programs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/confined"
	"kcode.invalid/kcode.git/core/internal/feature/hooks"
	"kcode.invalid/kcode.git/core/internal/sandbox"
	"kcode.invalid/kcode.git/core/internal/spill"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/support/environ"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
)

// shellTime bounds a shell command in a plugin's text.
const shellTime = 2 * time.Minute

// Programs are those of one instance of a plugin. They share a sandbox with each other, and with no other plugin's.
// It is an [instance.Programs], and the [hooks.Owner] of its hooks.
type Programs struct {
	in     *instance.Instance
	runner confined.Runner
	// engine is nil for a plugin with no hooks.
	engine *hooks.Engine
	// asking is held while the user is asked for a grant, so that those which wait behind it can use the answer.
	asking chan struct{}

	mu sync.Mutex
	// grants are the instance's, with those given since. refused holds why others were not given, by their text.
	grants  manifest.Grants
	refused map[string]error
}

// Start adds the hooks, the servers and the folder of programs to what an instance mounts. It starts no process.
func (p *Programs) Start(ctx context.Context, in *instance.Instance, ext *core.Extension) {
	p.in, p.grants, p.refused, p.asking = in, in.Grants, map[string]error{}, make(chan struct{}, 1)
	if len(in.Foreign.CommandHooks) > 0 {
		p.engine = hooks.New(in.Host, p, &p.runner, in.Foreign.CommandHooks)
		if old := in.Plugin.Current(); old != nil {
			if before, ok := old.Programs.(*Programs); ok && before.engine != nil {
				p.engine.Succeed(before.engine)
			}
		}
		ext.Hooks = p.engine.Hooks()
	}
	if bin, exported := in.Foreign.Bin, ext.Hooks.CommandEnv; bin != "" {
		ext.Hooks.CommandEnv = func(ctx context.Context, env []string) []string {
			added := []string{withBin(env, bin)}
			if exported != nil {
				added = append(added, exported(ctx, append(env, added...))...)
			}
			return added
		}
	}
	ext.MCPServers = p.servers(ctx)
}

// withBin returns PATH with a folder at its end, where that can replace no program.
func withBin(env []string, bin string) string {
	path := environ.Get(env, "PATH")
	if bin == "" || path == "" || strings.ContainsRune(bin, filepath.ListSeparator) {
		return "PATH=" + path
	}
	return "PATH=" + path + string(filepath.ListSeparator) + bin
}

// Close ends the hooks and shell commands. The servers are ended by whoever connected to them.
func (p *Programs) Close() {
	if p.engine != nil {
		p.engine.Close()
	}
	p.runner.Close()
}

// Shell runs a command that stands in one of the plugin's texts, and returns its output. In a test, and where there is
// no sandbox and the plugin may not do without, it fails with [errors.ErrUnsupported], so that the caller uses the bash tool instead.
func (p *Programs) Shell(ctx context.Context, s *core.Session, command string) (string, error) {
	if !p.in.Plugin.Group.RunsPrograms || !sandbox.Probe().Available && !p.held().Has(manifest.Unconfined) {
		return "", errors.ErrUnsupported
	}
	if s != nil {
		ctx = s.Context(ctx)
	}
	rights, err := p.rights(ctx, nil)
	if err != nil {
		return "", err
	}
	_, dir := hooks.Folders(ctx, p.in.Host)
	outcome, err := p.runner.Run(ctx, rights, confined.Job{Command: command, Dir: dir, Timeout: shellTime})
	lines := []string{outcome.Stdout, outcome.Stderr}
	for _, refusal := range outcome.Refusals {
		p.in.Warn(ctx, "its command `%s`: %s", plain.Clip(command, 100), p.Explain(refusal))
		lines = append(lines, "[the sandbox refused to "+refusal.Deed+"]")
	}
	if outcome.ExitCode != 0 {
		lines = append(lines, fmt.Sprintf("[exit code %d]", outcome.ExitCode))
	}
	var output string
	for _, line := range lines {
		if line != "" {
			output += line + "\n"
		}
	}
	return spill.BoundTo(spill.Dir(p.in.Host.Project()), cmp.Or(strings.TrimSpace(output), "(no output)"), tool.MaxText), err
}

// Name is the plugin's.
func (p *Programs) Name() string { return p.in.Plugin.Name }

// Label names the plugin in a sentence.
func (p *Programs) Label() string { return fmt.Sprintf("plugin %q", p.Name()) }
