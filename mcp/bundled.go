package mcp

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
)

// This file connects the servers that extensions bring, as those come and go.

// followMounts hears of the host's events. The host's next request waits for a server that has just come.
func (a *attachment) followMounts(e event.Event) {
	mounted, ok := e.Data.(event.MountedData)
	if !ok || strings.HasPrefix(mounted.Extension, "mcp:") {
		return
	}
	if bundled := bundledServers(a.host); len(bundled) > 0 || a.hasBundled.Load() {
		a.host.Start(func(ctx context.Context) error {
			a.configuring.Lock()
			if a.loaded && a.connectBundled() {
				defer a.warnIfSlow(ctx)()
			}
			a.configuring.Unlock()
			_ = a.pool.Wait(ctx) // No server's fault stops a session.
			return nil
		})
	}
}

func bundledServers(host *core.Host) map[string]*core.MCPServer {
	servers := map[string]*core.MCPServer{}
	for _, ext := range host.Extensions() {
		for _, s := range ext.MCPServers {
			servers[s.Name] = s
		}
	}
	return servers
}

// connectBundled brings the pool in line with the extensions, and reports whether that has started a server. One of
// the user's wins a clash of names. The caller holds configuring.
func (a *attachment) connectBundled() (started bool) {
	a.hasBundled.Store(true) // before the extensions are read, so that no unmounting is missed
	wanted, p := bundledServers(a.host), a.pool
	a.hasBundled.Store(len(wanted) > 0)
	p.change(func() {
		for name, c := range p.clients {
			if c.server.bundled != nil && wanted[name] == nil {
				c.stop(errors.New("its plugin has been unloaded"))
				delete(p.clients, name)
			}
		}
		for name, s := range wanted {
			if c := p.clients[name]; c == nil || c.server.bundled != nil && c.server.bundled != s {
				started = true
				p.start(serverOf(s))
			}
		}
	})
	return started
}

// WithBundled adds to servers those that the host's extensions bring, where their names are free. These can be
// used until the host closes. It is for kcode's own modules, and may change in any release.
func WithBundled(servers []Server, host *core.Host) []Server {
	bundled, taken := bundledServers(host), byName(servers)
	for _, name := range slices.Sorted(maps.Keys(bundled)) {
		if _, isTaken := taken[name]; !isTaken {
			servers = append(servers, serverOf(bundled[name]))
		}
	}
	return servers
}

func serverOf(s *core.MCPServer) Server {
	return Server{
		Name: s.Name, Type: s.Type, Command: s.Command, Args: s.Args, Dir: s.Dir, URL: s.URL, Headers: s.Headers,
		OAuth:   OAuth{ClientID: s.ClientID, ClientSecret: s.ClientSecret, CallbackPort: s.CallbackPort, Scopes: s.Scopes},
		written: s.Shown, bundled: s,
	}
}
