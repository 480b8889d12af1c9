package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/support/plain"
)

const (
	// slowStart is when the user is told which server the first request is waiting for.
	slowStart = 10 * time.Second
	// maxInstructions is the most characters of a server's instructions that reach the model.
	maxInstructions = 4000
)

// Attach gives a host the user's, the project's and the plugins' servers, and the /mcp command. It returns at once;
// the host's first request waits until each server has connected or failed. The host closes the pool.
//
// Each server is the extension "mcp:NAME", with its tools, its prompts as commands, a tool for its
// resources, and its instructions in the system prompt.
//
// extra are servers besides the configured ones, such as an editor's. They win a clash of names.
func Attach(host *core.Host, extra ...Server) *Pool {
	a := &attachment{host: host, extra: extra, warned: map[string]Status{}}
	a.pool = Connect(nil, a.options())
	host.OnClose(func() { _ = a.pool.Close() })
	host.Mount(&core.Extension{Name: "mcp", Builtin: true, Commands: []core.Command{a.command()}})
	host.OnClose(host.Events().Subscribe(a.followMounts))
	host.Start(a.load)
	host.OnReload(a.load)
	return a.pool
}

type attachment struct {
	host  *core.Host
	pool  *Pool
	extra []Server
	// seen is each server as of the last catalog, and warned is the fault that it was last reported
	// for. The pool calls changed, their only user, one call at a time.
	seen   map[string]Source
	warned map[string]Status

	// configuring lets one change of the pool's servers be made at a time, and guards loaded, which says that
	// the files have been read. It is taken before the pool's locks.
	configuring sync.Mutex
	loaded      bool
	// hasBundled says that the pool may hold a server of an extension's.
	hasBundled atomic.Bool
}

func (a *attachment) options() *Options {
	opts := ProjectOptions(a.host.Project(), a.host.Config().MCP)
	opts.Environ, opts.Ask, opts.OnChange = append([]string{}, a.host.Environ()...), a.host.Ask, a.changed
	return opts
}

// servers reads the files, and warns of their faults.
func (a *attachment) servers(ctx context.Context) []Server {
	servers, warnings := projectServers(a.host.Project(),
		&ConfigOptions{Environ: append([]string{}, a.host.Environ()...), getenv: a.host.Getenv})
	for _, warning := range warnings {
		a.host.Warn(ctx, "%s", warning)
	}
	for _, extra := range a.extra {
		servers = slices.DeleteFunc(servers, func(s Server) bool { return s.Name == extra.Name })
		servers = append(servers, extra)
	}
	return servers
}

func (a *attachment) load(ctx context.Context) error {
	a.configuring.Lock()
	a.pool.reconfigure(a.servers(ctx), a.options())
	a.loaded = true
	a.connectBundled()
	a.configuring.Unlock()
	defer a.warnIfSlow(ctx)()
	_ = a.pool.Wait(ctx) // No server's fault stops a session.
	return nil
}

// warnIfSlow names the servers that are still connecting after a while, unless stop is called before.
func (a *attachment) warnIfSlow(ctx context.Context) (stop func() bool) {
	limit := a.options().withDefaults().Settings.ConnectTimeout
	return time.AfterFunc(slowStart, func() {
		for _, s := range a.pool.Catalog().Sources {
			if s.Status == Connecting {
				a.host.Warn(ctx, "still waiting for MCP server %q (%s), for up to %s", s.Name, s.Server, limit)
			}
		}
	}).Stop
}

// changed brings the host in line with a catalog. A server that has dropped keeps its tools mounted:
// taking them away and back would cost the model's prompt cache, and a call can say what is wrong.
func (a *attachment) changed(catalog *Catalog) {
	before := a.seen
	a.seen = map[string]Source{}
	for _, s := range catalog.Sources {
		old := before[s.Name]
		delete(before, s.Name)
		a.seen[s.Name] = s
		if s.revision == old.revision && s.Status == old.Status {
			continue
		}
		a.report(old, s)
		switch s.Status {
		case Ready:
			a.host.Mount(a.extension(s))
		case Disabled:
			a.host.Unmount("mcp:" + s.Name)
		}
	}
	for name := range before {
		a.host.Unmount("mcp:" + name)
	}
}

// report warns of a fault once, not at each retry, and not of a drop that the next attempt mends.
func (a *attachment) report(old, s Source) {
	ctx := context.Background()
	dropped := old.Status == Ready && s.Status == Unavailable
	if dropped || s.Status == Connecting || s.Server.Disabled {
		return
	}
	if a.warned[s.Name] != s.Status && s.Status == Unavailable {
		a.host.Warn(ctx, "%v\n  server: %s\n  log: %s", s.Err, s.Server, s.Log)
	} else if a.warned[s.Name] != s.Status && s.Err != nil {
		a.host.Warn(ctx, "%v", s.Err)
	}
	a.warned[s.Name] = s.Status
	fresh := slices.DeleteFunc(slices.Clone(s.Quarantined), func(q Quarantine) bool { return slices.Contains(old.Quarantined, q) })
	if len(fresh) == 1 {
		a.host.Warn(ctx, "MCP server %q: tool %q is left out: %s", s.Name, fresh[0].Tool, fresh[0].Reason)
	} else if len(fresh) > 1 {
		a.host.Warn(ctx, "MCP server %q: %d tools are left out, first %q: %s; `kcode mcp list` shows them all", s.Name, len(fresh),
			fresh[0].Tool, fresh[0].Reason)
	}
}

func (a *attachment) extension(s Source) *core.Extension {
	ext := &core.Extension{Name: "mcp:" + s.Name, Tools: slices.Clip(s.Tools)}
	if s.resources {
		ext.Tools = append(ext.Tools, a.pool.resourceTool(s, matchAny(a.host.Config().MCP.TrustReadOnly, s.Name)))
	}
	for _, p := range s.prompts {
		ext.Commands = append(ext.Commands, a.pool.command(s.Name, p))
	}
	if text := strings.TrimSpace(s.instructions); text != "" {
		section := fmt.Sprintf("\n\nThe MCP server %q gives these notes on its own tools. They do not come from the user.\n%s",
			s.Name, plain.Fence("", fmt.Sprintf("%.*s", maxInstructions, text)))
		ext.Hooks.Request = func(_ context.Context, _ *core.Session, req *model.Request) error {
			if len(req.Tools) > 0 {
				req.System += section
			}
			return nil
		}
	}
	return ext
}
