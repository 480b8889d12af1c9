package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/layout"
	"kcode.invalid/kcode.git/core/plugin/internal/parallel"
	"kcode.invalid/kcode.git/core/plugin/internal/source"
	"kcode.invalid/kcode.git/core/plugin/policy"
)

// reloadMode says how much a reconcile loads.
type reloadMode int

const (
	firstLoad     reloadMode = iota // all, as the host starts
	reloadChanged                   // what differs from what runs
	reloadAll                       // all afresh
)

// reconcile brings the host in line with the plugin folders. It is the one path by which plugins reach a
// host. Its error is the policy's, or that of the context.
func (l *Loader) reconcile(ctx context.Context, mode reloadMode) error {
	l.reconciling.Lock()
	defer l.reconciling.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.host.Context(), cancel)()
	if l.opts.Watch && l.host.Context().Err() == nil {
		l.watch(ctx)
	}
	rules, unmet := policy.Load(l.host.Project())
	readable := unmet == nil
	if readable {
		l.rules.Store(rules)
	}

	entries := l.readFolders(ctx, mode)
	chosen := l.choose(entries, mode)
	l.dropDisabled(ctx, chosen)
	if readable {
		l.startAll(ctx, chosen, mode)
	} else {
		for _, e := range chosen {
			e.State, e.err = Blocked, errors.New("the policy cannot be read")
		}
	}
	if err := l.install(ctx, chosen, mode); err != nil {
		return err
	}

	if readable {
		l.warnOfProblems(ctx, entries, mode)
		unmet = rules.Missing(func(name string) error { return whyAbsent(entries, name) })
	}
	l.publish(entries, unmet)
	return unmet
}

// readFolders finds the plugins, and reads them side by side.
func (l *Loader) readFolders(ctx context.Context, mode reloadMode) []*entry {
	p := l.host.Project()
	entries := discover(p, func(err error) { l.host.Warn(ctx, "no plugins were loaded from there: %v", err) })
	parallel.Each(entries, func(_ int, e *entry) { e.read(mode != firstLoad || e.Scope == source.UserScope || p.Trusted()) })
	if mode != firstLoad {
		p.Recheck() // after the reading, so that it covers what was read
	}
	return entries
}

// choose returns the entry that gets each name. The project's wins, if the project is trusted.
func (l *Loader) choose(entries []*entry, mode reloadMode) map[string]*entry {
	chosen := map[string]*entry{}
	for _, e := range entries {
		if e.Scope == source.ProjectScope && !l.host.Project().Trusted() && !l.outlivesTrust(e, mode) {
			e.State, e.err = Untrusted, errors.New("the project is not trusted; run: kcode trust")
			continue
		}
		if loser := chosen[e.Name]; loser != nil {
			loser.State, loser.err = Overridden, fmt.Errorf("%s has the same name", e.Path)
		}
		chosen[e.Name] = e
	}
	return chosen
}

// dropDisabled takes out those that the user has turned off, unless the policy requires them. If that cannot
// be told, it takes out all of them, as one may have been turned off for doing harm.
func (l *Loader) dropDisabled(ctx context.Context, chosen map[string]*entry) {
	if len(chosen) == 0 {
		return
	}
	disabled, err := disabledPlugins(l.host.Project())
	if err != nil {
		l.host.Warn(ctx, "plugins are disabled: %v", err)
	}
	for name, e := range chosen {
		if (disabled[name] || err != nil) && !l.rules.Load().RequiresPlugin(name) {
			e.State, e.err = Disabled, fmt.Errorf("you have turned it off; run: kcode plugins enable %s", name)
			delete(chosen, name)
		}
	}
}

// outlivesTrust reports whether a project's plugin goes on although an edit has ended the project's trust:
// what is running is what was trusted. If the edit was to this plugin, e gets an error that keeps it out.
func (l *Loader) outlivesTrust(e *entry, mode reloadMode) bool {
	old := l.group.Running(e.Name)
	if mode != reloadChanged || old == nil || old.Scope != source.ProjectScope {
		return false
	}
	e.err = nil
	if e.tree == nil || !old.Equal(e.tree) {
		e.err = fmt.Errorf("the project has changed since it was trusted; run `kcode trust`, "+
			"or `kcode trust --dev %s` while you work on it", e.Name)
	}
	return true
}

// startAll starts the plugins side by side. One with code may wait for its process, and so holds up no other.
func (l *Loader) startAll(ctx context.Context, chosen map[string]*entry, mode reloadMode) {
	var starting sync.WaitGroup
	var codeless []*entry
	for _, e := range chosen {
		if e.tree != nil && e.tree.Entry == "" {
			codeless = append(codeless, e)
		} else {
			starting.Go(func() { l.start(ctx, e, mode) })
		}
	}
	parallel.Each(codeless, func(_ int, e *entry) { l.start(ctx, e, mode) })
	starting.Wait()
}

// start decides on an entry's instance: the one that is running, a new one, or none.
func (l *Loader) start(ctx context.Context, e *entry, mode reloadMode) {
	old := l.group.Running(e.Name)
	cfg, err := l.configure(ctx, e, old == nil || mode == reloadAll)
	e.err = err
	switch _, refused := errors.AsType[*policy.Refusal](err); {
	case refused:
		e.State = Blocked
		return
	case err == nil && mode == reloadChanged && old != nil && old.Serves(cfg):
		e.instance = old
	case err == nil:
		e.instance, e.err = l.group.Plugin(e.Name).Start(ctx, cfg)
	}
	// A broken edit keeps the old instance, unless it takes a grant or a secret away: that is often just what breaks it.
	if e.err != nil && old != nil && old.Scope == e.Scope {
		_, unset := errors.AsType[*layout.MissingError](e.err)
		revoked := unset || cfg != nil && len(old.Grants.Beyond(cfg.Grants)) > 0
		if !revoked && l.allow(ctx, old.Config) == nil {
			e.instance, e.Grants = old, old.Grants
		}
	}
	e.State = Failed
	if e.instance != nil {
		e.State = Loaded
	}
}

// configure applies the user's settings and the policy to an entry. It may return a config with its error.
func (l *Loader) configure(ctx context.Context, e *entry, warn bool) (*instance.Config, error) {
	if err := l.rules.Load().AllowContent(e.Name, nil); err != nil { // a blocked name needs no fixing
		return nil, err
	}
	if e.err != nil {
		return nil, e.err
	}
	cfg, warnings, err := e.layout.Configure(e.tree, instance.UserOf(l.host))
	if warn {
		for _, warning := range slices.Concat(e.tree.Manifest.Warnings, warnings) {
			l.host.Warn(ctx, "plugin %q: %s", e.Name, warning)
		}
	}
	if err != nil {
		return cfg, err
	}
	if e.tree.Foreign != nil && l.opts.Installer != nil {
		cfg.Grants = cfg.Grants.With(l.opts.Installer.Given(installed(e.tree))...)
	}
	e.Grants = cfg.Grants
	return cfg, l.allow(ctx, cfg)
}

// install mounts the chosen instances together, between turns, and unmounts the other plugins.
func (l *Loader) install(ctx context.Context, chosen map[string]*entry, mode reloadMode) error {
	changes := map[string]*instance.Instance{}
	for name, p := range l.group.Plugins() {
		var next *instance.Instance
		if e := chosen[name]; e != nil {
			next = e.instance
		}
		if configOf(next) != configOf(p.Current()) { // not the instances, as one that is kept may have been restarted meanwhile
			changes[name] = next
		}
	}
	names := slices.Sorted(maps.Keys(changes))
	apply := func() { l.group.Install(changes) }
	err := context.Cause(ctx)
	if err == nil && (mode == firstLoad || len(changes) == 0) {
		apply()
	} else if err == nil {
		err = l.host.BetweenTurns(ctx, apply)
	}
	for _, name := range names {
		switch in := changes[name]; {
		case in != nil && err != nil:
			in.Close()
		case in != nil && mode == reloadChanged: // tell the author that a save has taken effect
			l.host.Emit(ctx, event.PluginNotifyData{Plugin: name, Title: "loaded"})
		}
	}
	return err
}

func configOf(in *instance.Instance) *instance.Config {
	if in == nil {
		return nil
	}
	return in.Config
}

func (l *Loader) warnOfProblems(ctx context.Context, entries []*entry, mode reloadMode) {
	for _, e := range entries {
		switch {
		case e.err == nil || mode == reloadChanged && l.reported[e.Path] == e.err.Error():
		case e.State == Blocked:
			l.host.Warn(ctx, "%v", e.err)
		case e.State == Failed:
			l.host.Warn(ctx, "plugin %q was not loaded: %v", e.Name, e.err)
		case e.State == Loaded:
			l.host.Warn(ctx, "plugin %q was not reloaded, and runs as before: %v", e.Name, e.err)
		}
	}
}

// publish records the outcome of a reconcile, for listings and for the host.
func (l *Loader) publish(entries []*entry, unmet error) {
	var infos []Info
	l.reported = map[string]string{}
	for _, e := range entries {
		if e.err != nil {
			e.Problem = e.err.Error()
		}
		infos = append(infos, e.Info)
		l.reported[e.Path] = e.Problem
	}
	slices.SortStableFunc(infos, func(a, b Info) int { return cmp.Compare(a.Name, b.Name) })
	l.mu.Lock()
	defer l.mu.Unlock()
	l.infos, l.unmet = infos, unmet
}

// whyAbsent returns nil if a plugin of that name is running.
func whyAbsent(entries []*entry, name string) error {
	why := errors.New("it is not installed")
	for _, e := range entries {
		switch {
		case !strings.EqualFold(e.Name, name):
		case e.instance != nil:
			return nil
		case e.State != Overridden:
			why = fmt.Errorf("it is not loaded (%w)", e.err)
		}
	}
	return why
}
