package mcp

import (
	"context"
	"errors"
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
	if bundled := a.bundledServers(); len(bundled) > 0 || a.hasBundled.Load() {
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

func (a *attachment) bundledServers() map[string]*core.MCPServer {
	servers := map[string]*core.MCPServer{}
	for _, ext := range a.host.Extensions() {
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
	wanted, p := a.bundledServers(), a.pool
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
				p.start(Server{
					Name: name, Type: s.Type, Command: s.Command, Args: s.Args, Dir: s.Dir, URL: s.URL, Headers: s.Headers,
					written: s.Shown, bundled: s,
				})
			}
		}
	})
	return started
}
