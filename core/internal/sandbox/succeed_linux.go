//go:build amd64 || arm64

package sandbox

import (
	"encoding/json"
	"net/netip"
	"os"
	"time"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/proc"
	"kcode.invalid/kcode.git/core/internal/sandbox/internal/gate"
	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
	"kcode.invalid/kcode.git/core/internal/sandbox/internal/proxy"
	"kcode.invalid/kcode.git/core/permission"
)

// This file lets a confined program outlive kcode. Its keeper takes the gate over, with the rules and the
// mode as they were, and with nobody to ask.

// legacy passes between two processes of one build, so it needs no version.
type legacy struct {
	Layout  policy.Layout
	Engine  access.Engine
	Mode    permission.Mode
	Granted []string
	Memory  gate.Memory
	Proxy   netip.AddrPort
	Environ []string
}

func bequeath(r *Run, g *gate.Gate) *proc.Legacy {
	listener, granted := g.Detach()
	state := legacy{Layout: r.policy.Layout, Granted: granted, Memory: g.Shared.Memory(), Proxy: g.Proxy, Environ: r.environ}
	state.Engine, state.Mode = r.profile.Permissions()
	data, _ := json.Marshal(state) // without it, the successor answers no call
	r.sandbox.leaveTempDir()
	return &proc.Legacy{File: listener, Data: data}
}

func succeed(from proc.Legacy) {
	defer from.File.Close()
	var state legacy
	if json.Unmarshal(from.Data, &state) != nil {
		return
	}
	defer useTempDir(state.Layout.Write[0]).remove()
	permissions := func() (access.Engine, permission.Mode) { return state.Engine, state.Mode }
	j := newJudge(Profile{Root: state.Layout.Root, Permissions: permissions}, policy.NewAreas(state.Layout))
	config := gate.Config{Policy: j.policy, Judge: enforced{j}, Shared: state.Memory.Restore()}
	names, err := proxy.Listen(state.Proxy.Port())
	if err == nil {
		defer names.Close()
		config.Proxy = state.Proxy
	}
	g, err := gate.Serve(from.File, os.Getpid, state.Granted, config)
	if err != nil {
		return
	}
	if names != nil {
		names.Serve(proxy.Options{Permit: j.permitHost, Admit: g.TakeProxyClient, Environ: state.Environ})
	}
	<-g.Stopped()
}

// leaveTempDir leaves it to the successors to remove the temporary folder.
func (s *Sandbox) leaveTempDir() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.temp != nil {
		s.temp.left = true
		_ = os.Chtimes(s.temp.path, time.Time{}, time.Now()) // see removeAbandoned
	}
}
