//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"os/exec"
	"sync"

	"kcode.invalid/kcode.git/core/internal/landlock"
	"kcode.invalid/kcode.git/core/internal/proc"
	"kcode.invalid/kcode.git/core/internal/sandbox/internal/gate"
	"kcode.invalid/kcode.git/core/internal/sandbox/internal/proxy"
)

// Main lets copies of this program hold confined programs together. Call it once, at the top of main or
// TestMain. In such a copy it never returns; otherwise it returns at once.
func Main() { proc.Main(succeed) }

// enforcer is Linux's part of a [Sandbox].
type enforcer struct {
	shared gate.Shared
	// version, if set, is an older Landlock to make do with. Tests set it.
	version int
}

func (e *enforcer) idle() (since int, idle bool) { return e.shared.Idle() }

func (e *enforcer) made(path string) bool { return e.shared.Made(path) }

func (e *enforcer) adopt(path string) { e.shared.Adopt(path) }

func (e *enforcer) start(r *Run, cmd *exec.Cmd) (*proc.Group, error) {
	names, err := proxy.Listen(0)
	if err != nil {
		return nil, fmt.Errorf("starting the sandbox's proxy: %w", err)
	}
	cmd.Env = append(cmd.Env, names.Variables()...)
	version := landlock.Version()
	if e.version != 0 {
		version = min(version, e.version)
	}
	config := gate.Config{Policy: r.policy, Judge: enforced{r.judge}, Shared: &e.shared, Proxy: names.Address()}
	if r.search != nil {
		config.Search = &gate.Search{Since: r.search.since, Found: r.search.found, Hidden: r.search.hidden}
	}
	group, g, err := gate.Start(cmd, version, config)
	if err != nil {
		names.Close()
		return nil, err
	}
	names.Serve(proxy.Options{Permit: r.permitHost, Admit: g.TakeProxyClient, Environ: r.environ})
	// handOver keeps the listener open while it is being passed on.
	var handOver sync.Mutex
	group.OnRelease(func(release func(*proc.Legacy) error) error {
		handOver.Lock()
		defer handOver.Unlock()
		names.Close()
		return release(bequeath(r, g))
	})
	go func() {
		<-group.Done()
		handOver.Lock()
		defer handOver.Unlock()
		g.Close()
		names.Close()
	}()
	return group, nil
}
