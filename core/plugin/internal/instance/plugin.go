package instance

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin/internal/process"
	"kcode.invalid/kcode.git/core/plugin/internal/store"
)

// Plugin is one plugin's name in a host, with all that outlives its instances.
type Plugin struct {
	Group *Group
	// Source is "plugin:NAME": the name of its extension, and the source of its events and calls.
	Name, Source string
	Store        store.Store

	current atomic.Pointer[Instance]
	// mounting orders the changes of current and of what is mounted in the host.
	mounting sync.Mutex
	// restarting lets one of the callers that find the process dead start another.
	restarting sync.Mutex

	queue queue
	// hostCalls counts the running host calls, by the length of the chain of events that led to each.
	hostCalls [maxChain + 1]atomic.Int32

	ratesMu sync.Mutex
	// restored holds, for each rate, the time at which all that was taken will have been given back.
	restored map[Rate]time.Time
}

// Current returns the installed instance, or nil.
func (p *Plugin) Current() *Instance { return p.current.Load() }

// Context returns a context for work of the plugin's that belongs to no one call. It ends with the group.
func (p *Plugin) Context() context.Context { return core.WithOrigin(p.Group.life, p.Source, "") }

// Start loads a new instance, which has no effect on the host until it is installed. It ends with the
// group, unless it is closed or replaced sooner.
func (p *Plugin) Start(ctx context.Context, cfg *Config) (*Instance, error) {
	ctx = core.WithOrigin(ctx, p.Source, "")
	// Only a host's first load is replayed: after a reload or a failure, the user is waiting to see the code run.
	in, err := load(ctx, p, cfg, p.Current() == nil)
	if errors.Is(err, process.ErrStale) {
		in, err = load(ctx, p, cfg, false)
	}
	if err != nil {
		return nil, err
	}
	if err := p.Group.track(in); err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

// Install mounts an instance in the host in place of the last one, or with nil unmounts the plugin.
func (p *Plugin) Install(in *Instance) {
	p.mounting.Lock()
	defer p.mounting.Unlock()
	p.installLocked(in)
}

func (p *Plugin) installLocked(in *Instance) {
	old := p.swap(in)
	if in != nil {
		p.Group.Host.Mount(in.Extension())
		in.startTimers()
	} else if old != nil {
		p.Group.Host.Unmount(p.Source)
	}
	if old != nil {
		old.retire()
	}
}

// Install is [Plugin.Install] for several plugins, by name. The host settles their names once for all.
func (g *Group) Install(changes map[string]*Instance) {
	var mounted []*core.Extension
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		p, in := g.Plugin(name), changes[name]
		if in == nil {
			p.Install(nil)
			continue
		}
		p.mounting.Lock()
		defer p.mounting.Unlock()
		if old := p.swap(in); old != nil {
			defer old.retire()
		}
		defer in.startTimers()
		mounted = append(mounted, in.Extension())
	}
	if len(mounted) > 0 {
		g.Host.Mount(mounted...)
	}
}

// remount mounts the instance's registrations anew, if it is the installed one.
func (p *Plugin) remount(in *Instance) {
	p.mounting.Lock()
	defer p.mounting.Unlock()
	if p.Current() == in {
		p.Group.Host.Mount(in.Extension())
	}
}

// live returns the installed instance, and first restarts it if its process has ended.
func (p *Plugin) live() (*Instance, error) {
	if in := p.Current(); in != nil && in.process != nil && in.process.Err() == nil {
		return in, nil
	}
	p.restarting.Lock()
	defer p.restarting.Unlock()
	old := p.Current()
	if old == nil || old.process == nil || p.Group.life.Err() != nil {
		return nil, errors.New("it has been unloaded")
	}
	cause := old.process.Err()
	if cause == nil {
		return old, nil
	}
	// The restart belongs to no one call: it must not end with it, or act with its rights.
	ctx := p.Context()
	in, err := p.Start(ctx, old.Config)
	if err != nil {
		return nil, fmt.Errorf("it could not be restarted: %w", err)
	}
	p.mounting.Lock()
	defer p.mounting.Unlock()
	if p.Current() != old {
		in.Close() // a reload came first; the caller finds that out and tries again
		return old, nil
	}
	p.Group.Host.Warn(context.WithoutCancel(ctx), "plugin %q was restarted, and keeps only what it had stored: %v", p.Name, cause)
	p.installLocked(in)
	return in, nil
}

// Rate limits something that a plugin does to Burst at once, and then one in each Period.
type Rate struct {
	// Name tells apart rates that have the same numbers.
	Name   string
	Burst  int
	Period time.Duration
}

// Has reports whether the rate leaves room for one more.
func (p *Plugin) Has(r Rate) bool { return p.reserve(r, false) }

// Take is Has, and uses the room up.
func (p *Plugin) Take(r Rate) bool { return p.reserve(r, true) }

func (p *Plugin) reserve(r Rate, take bool) bool {
	p.ratesMu.Lock()
	defer p.ratesMu.Unlock()
	owed := max(time.Until(p.restored[r]), 0) + r.Period
	if owed > time.Duration(r.Burst)*r.Period {
		return false
	}
	if take {
		if p.restored == nil {
			p.restored = map[Rate]time.Time{}
		}
		p.restored[r] = time.Now().Add(owed)
	}
	return true
}
