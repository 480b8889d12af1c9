package plugin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/content"
	"kcode.invalid/kcode.git/core/plugin/policy"
	"kcode.invalid/kcode.git/core/project"
)

// extent says how much a pass over the plugin folders loads.
type extent int

const (
	first      extent = iota // all, as the host starts
	changed                  // what differs from what runs
	everything               // all afresh
)

// candidate is one plugin on its way through a pass.
type candidate struct {
	Info
	bundle *Bundle
	// guest is what should be installed afterwards, which may be the one that is.
	guest *guest
	err   error
}

type pluginFolder struct{ path, scope string }

// pluginFolders returns the user's plugin folder and then the project's.
func pluginFolders(p *project.Project) []pluginFolder {
	folders := []pluginFolder{{filepath.Join(p.Home, "plugins"), "user"}}
	if !p.AtHome() {
		folders = append(folders, pluginFolder{filepath.Join(p.Root, ".kcode", "plugins"), "project"})
	}
	return folders
}

// discover lists what is in the plugin folders, the user's first.
func discover(p *project.Project, unreadable func(error)) (found []*candidate) {
	for _, folder := range pluginFolders(p) {
		entries, err := os.ReadDir(folder.path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			unreadable(err)
		}
		for _, entry := range entries {
			name, single := singleFileName(entry.Name())
			if !single {
				name = entry.Name()
			}
			isPlugin := single && !strings.HasSuffix(name, "_test") || !single && !entry.Type().IsRegular()
			if isPlugin && !strings.HasPrefix(name, ".") {
				found = append(found, &candidate{Info: Info{Name: name, Scope: folder.scope, Path: filepath.Join(folder.path, entry.Name())}})
			}
		}
	}
	return found
}

// pass is the one path by which plugins reach a host. Its error is the policy's. l.syncing is held.
func (l *Loader) pass(ctx context.Context, scope extent) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()
	if l.opts.Watch && l.life.Err() == nil {
		l.watch(ctx)
	}
	rules, broken := policy.Load(l.host.Project())
	if broken == nil {
		l.rules.Store(rules)
	}
	found := discover(l.host.Project(), func(err error) { l.host.Warn(ctx, "no plugins were loaded from there: %v", err) })
	var work sync.WaitGroup
	for _, c := range found {
		work.Go(func() { c.read(scope != first || c.Scope == "user" || l.host.Project().Trusted()) })
	}
	work.Wait()
	if scope != first {
		l.host.Project().Recheck() // after the reading, so that it covers what was read
	}
	winners := l.settle(found, scope)
	for _, c := range winners {
		if broken != nil {
			c.State, c.err = Blocked, errors.New("the policy cannot be read")
		} else {
			work.Go(func() { l.prepare(ctx, c, scope) })
		}
	}
	work.Wait()
	if err := l.commit(ctx, winners, scope); err != nil {
		return err
	}
	l.report(ctx, found, broken != nil, scope)
	if broken != nil {
		return broken
	}
	return rules.Missing(func(name string) error { return whyAbsent(found, name) })
}

// read reads the whole plugin, or only enough of it to list it.
func (c *candidate) read(whole bool) {
	if info, err := os.Stat(c.Path); !whole && err == nil && info.IsDir() {
		c.bundle, c.err = readManifest(c.Path)
	} else {
		c.bundle, c.err = readBundle(c.Path)
	}
	if c.bundle == nil {
		return
	}
	m := c.bundle.Manifest
	c.bundle.Scope = c.Scope
	if c.err == nil && m.Name != c.Name {
		c.err = fmt.Errorf("%s holds the plugin %q; give the folder that name", c.Path, m.Name)
	}
	c.describe(m)
}

// settle returns the candidate that has each name. The project's wins, if the project is trusted.
func (l *Loader) settle(found []*candidate, scope extent) map[string]*candidate {
	winners := map[string]*candidate{}
	for _, c := range found {
		if c.Scope == "project" && !l.host.Project().Trusted() {
			c.State, c.err = Untrusted, errors.New("the project is not trusted; run: kcode trust")
			// An edit makes trust lapse, but what is running is what was trusted.
			old := l.running(c.Name)
			if scope != changed || old == nil || old.Scope != "project" {
				continue
			}
			c.err = nil
			if c.bundle == nil || !old.Bundle.same(c.bundle) {
				c.err = fmt.Errorf("the project has changed since it was trusted; run `kcode trust`, or `kcode trust --dev %s` while you work on it", c.Name)
			}
		}
		if loser := winners[c.Name]; loser != nil {
			loser.State, loser.err = Overridden, fmt.Errorf("%s has the same name", c.Path)
		}
		winners[c.Name] = c
	}
	return winners
}

func (l *Loader) running(name string) *guest {
	if s := (*l.slots.Load())[name]; s != nil {
		return s.current.Load()
	}
	return nil
}

// prepare decides on a candidate's guest. A broken edit keeps the old one, as far as the policy allows,
// unless it takes a grant away: that is often just what breaks it.
func (l *Loader) prepare(ctx context.Context, c *candidate, scope extent) {
	old := l.running(c.Name)
	var version *spec
	if refusal := l.rules.Load().AllowContent(c.Name, nil); refusal != nil {
		c.err = refusal
	} else if c.err == nil {
		if version, c.err = l.specify(ctx, c.bundle, old == nil || scope == everything); c.err == nil {
			c.Grants = version.grants
			c.err = l.allow(ctx, version)
		}
	}
	switch _, refused := errors.AsType[*policy.Refusal](c.err); {
	case refused:
		c.State = Blocked
		return
	case c.err == nil && scope == changed && old != nil && old.same(version):
		c.guest = old
	case c.err == nil:
		c.guest, c.err = l.start(core.WithOrigin(ctx, sourcePrefix+c.Name, ""), l.slot(c.Name), version)
	}
	revoked := old != nil && version != nil && len(old.grants.Beyond(version.grants)) > 0
	if c.err != nil && old != nil && !revoked && old.Scope == c.Scope && l.allow(ctx, old.spec) == nil {
		c.guest, c.Grants = old, old.grants
	}
	c.State = Failed
	if c.guest != nil {
		c.State = Loaded
	}
}

// specify applies the user's settings to a bundle.
func (l *Loader) specify(ctx context.Context, b *Bundle, warn bool) (*spec, error) {
	cfg, name := l.host.Config(), b.Manifest.Name
	version := &spec{Bundle: b, grants: b.Manifest.Grants, settings: cfg.Plugins[name], limits: cfg.PluginLimits}
	if b.stamp != "" {
		version.content = sync.OnceValues(func() (*core.Extension, []error) { return content.Load(b.Path) })
	}
	var warnings []string
	var err error
	if b.dialect == Kage {
		version.grants, err = SingleFileGrants(cfg, name)
	} else {
		version.settings, warnings, err = b.Manifest.Resolve(cfg.Plugins[name])
	}
	version.trusted = (b.dialect == Kage || len(b.Manifest.Shadows) > 0) && l.host.Project().Trusted()
	for _, warning := range slices.Concat(b.Manifest.Warnings, warnings) {
		if warn {
			l.host.Warn(ctx, "plugin %q: %s", name, warning)
		}
	}
	return version, err
}

func (s *spec) same(other *spec) bool {
	// A lapse of trust waits for /reload, so that an edit elsewhere does not take a guard away.
	return s.Bundle.same(other.Bundle) && s.limits == other.limits && (s.trusted || !other.trusted) &&
		reflect.DeepEqual(s.grants, other.grants) && reflect.DeepEqual(s.settings, other.settings)
}

func (l *Loader) allow(ctx context.Context, version *spec) error {
	name := version.Manifest.Name
	subject := policy.Plugin{Name: name, Grants: version.grants, Dev: l.host.Project().Dev(name)}
	if l.opts.Origin != nil {
		subject.Origin = sync.OnceValues(func() (*policy.Origin, error) { return l.opts.Origin(ctx, version.Bundle) })
	}
	return l.rules.Load().Allow(subject)
}

// commit installs the winners' guests together, and empties the other slots.
func (l *Loader) commit(ctx context.Context, winners map[string]*candidate, scope extent) error {
	var changes []func()
	var fresh []*guest
	slots := *l.slots.Load()
	for _, name := range slices.Sorted(maps.Keys(slots)) {
		var g *guest
		if c := winners[name]; c != nil {
			g = c.guest
		}
		// A kept guest may have been restarted meanwhile, so it is versions that are compared.
		if now := slots[name].current.Load(); g == nil && now == nil || g != nil && now != nil && g.spec == now.spec {
			continue
		}
		changes = append(changes, func() { slots[name].install(g) })
		if g != nil {
			fresh = append(fresh, g)
		}
	}
	apply := func() {
		for _, change := range changes {
			change()
		}
	}
	err := context.Cause(ctx)
	if err == nil && (scope == first || len(changes) == 0) {
		apply()
	} else if err == nil {
		err = l.host.BetweenTurns(ctx, apply)
	}
	for _, g := range fresh {
		if err != nil {
			g.close()
		} else if scope == changed {
			l.announce(ctx, g)
		}
	}
	return err
}

func whyAbsent(found []*candidate, name string) error {
	why := errors.New("it is not installed")
	for _, c := range found {
		if strings.EqualFold(c.Name, name) && c.guest != nil {
			return nil
		}
		if strings.EqualFold(c.Name, name) && c.State != Overridden {
			why = fmt.Errorf("it is not loaded (%w)", c.err)
		}
	}
	return why
}
