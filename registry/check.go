package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/foreign"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/plugin/policy"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/oci"
)

// Check holds the user's and the project's plugins against the locks and the policy, whether or not the
// project is trusted, and changes no plugin. It fails on a plugin that is refused, a required one that
// is missing or does not validate, files that differ from the lock, a failed required check, and a
// version that was published again with other bytes.
func (c *Client) Check(ctx context.Context) ([]Result, error) {
	rules, err := c.recoverAndLoadPolicy(ctx)
	if err != nil {
		return nil, err
	}
	places, err := c.everyPlugin("")
	if err != nil {
		return nil, err
	}
	results := inParallel(places, func(_ int, p place) Result {
		if p.locked() {
			return p.result(Passed).failedIf(c.checkLocked(ctx, rules, p))
		}
		return p.result(Passed).failedIf(c.checkLoose(ctx, rules, p))
	})
	var absent []string
	missing := rules.Missing(func(name string) error {
		// The project's comes last, and wins.
		for i, p := range slices.Backward(places) {
			if strings.EqualFold(p.name, name) {
				results[i] = results[i].failedIf(c.checkLoads(ctx, rules, p, results[i]))
				return nil
			}
		}
		absent = append(absent, name)
		return errors.New("it is not installed")
	})
	for _, name := range absent {
		results = append(results, Result{Name: name}.failedIf(missing))
	}
	sortResults(results)
	return results, failures(results)
}

func sortResults(results []Result) {
	slices.SortStableFunc(results, func(a, b Result) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(b.Scope, a.Scope)) })
}

// everyPlugin returns the locked plugins and the others that a session would find, the user's first.
func (c *Client) everyPlugin(only Scope) (places []place, err error) {
	for _, scope := range c.scopes() {
		if only != "" && scope != only {
			continue
		}
		locked, err := c.lockedPlaces(scope)
		if err != nil {
			return nil, err
		}
		folder := filepath.Join(c.home(scope), "plugins")
		entries, err := os.ReadDir(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		places = append(places, locked...)
		for _, entry := range entries {
			p := place{name: entry.Name(), scope: scope, dir: filepath.Join(folder, entry.Name())}
			if p.isSingleFile() {
				p.name = strings.TrimSuffix(p.name, filepath.Ext(p.name))
			}
			if !p.isSingleFile() && foreign.Is(p.dir) {
				p.name = foreign.Name(p.name)
			}
			isPlugin := p.isSingleFile() && !strings.HasSuffix(p.name, "_test") || !p.isSingleFile() && !entry.Type().IsRegular()
			if isPlugin && entry.Name()[0] != '.' && !slices.ContainsFunc(locked, func(l place) bool { return l.dir == p.dir }) {
				places = append(places, p)
			}
		}
	}
	return places, c.checkScope(only)
}

func (p place) isSingleFile() bool { return strings.EqualFold(filepath.Ext(p.dir), ".lua") }

func (c *Client) checkLocked(ctx context.Context, rules *policy.Policy, p place) error {
	if !disk.Exists(p.dir) {
		return fmt.Errorf("plugin %q is in %s, but is not installed; run `kcode plugins sync`", p.name, c.lockPath(p.scope))
	}
	b, differs, err := c.fetchLocked(ctx, p, rules.AllowRepository)
	if err != nil {
		return err
	}
	defer b.close()
	if differs != nil {
		return fmt.Errorf("plugin %q differs from %s: %w; run `kcode plugins sync`", p.name, c.lockPath(p.scope), differs)
	}
	if _, err := c.enforcePolicy(ctx, rules, b); err != nil {
		return err
	}
	if err := c.addToCache(b); err != nil {
		return err
	}
	if !b.source.IsZero() {
		return nil
	}
	return c.checkNotRepublished(ctx, p, b.ref)
}

// askTimeout bounds the one question that a check puts to a registry even when the cache has the bundle.
const askTimeout = 10 * time.Second

// checkNotRepublished only warns of a repository that cannot be asked, so that a check works offline.
func (c *Client) checkNotRepublished(ctx context.Context, p place, ref oci.Ref) error {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	store := oci.Open(ref, c.warn)
	tags, err := store.Tags(ctx)
	if err == nil {
		err = checkVersionTags(ctx, store, tags, p.entry)
	}
	if errors.Is(err, errRepublished) {
		return fmt.Errorf("plugin %q: %w", p.name, err)
	}
	if err != nil && !errors.Is(err, oci.ErrNotFound) {
		c.warn(fmt.Sprintf("plugin %q matches its lock, but its tag could not be compared with it: %v", p.name, err))
	}
	return nil
}

// checkLoose checks a plugin that has no lock entry.
func (c *Client) checkLoose(ctx context.Context, rules *policy.Policy, p place) error {
	grants, err := c.looseGrants(p)
	if err != nil {
		return fmt.Errorf("plugin %q: %w", p.name, err)
	}
	unlocked := func() (*policy.Origin, error) { return nil, nil }
	if err := rules.Allow(policy.Plugin{Name: p.name, Grants: grants, Dev: c.project.Dev(p.name), Origin: unlocked}); err != nil {
		return err
	}
	_, err = c.runChecks(ctx, rules, p.name, p.dir)
	return err
}

func (c *Client) looseGrants(p place) (manifest.Grants, error) {
	if p.isSingleFile() {
		return plugin.SingleFileGrants(c.config(), p.name)
	}
	m, err := plugin.ReadManifest(p.dir)
	if err != nil {
		return nil, err
	}
	if m.Name != p.name {
		return nil, fmt.Errorf("%s holds the plugin %q; give the folder that name", p.dir, m.Name)
	}
	return m.Grants, nil
}

// checkLoads validates a required plugin, unless that is done or of no use, since no session starts without it.
func (c *Client) checkLoads(ctx context.Context, rules *policy.Policy, p place, sofar Result) error {
	if _, done := rules.Requires("validate"); done || sofar.State == Failed || c.opts.Validate == nil {
		return nil
	}
	if err := c.run(ctx, c.opts.Validate, p.dir); err != nil {
		return fmt.Errorf("plugin %q is required by the policy, but is not valid: %w", p.name, err)
	}
	return nil
}

func readManifest(dir string) (*manifest.Manifest, error) {
	path := filepath.Join(dir, manifest.File)
	text, err := disk.Read(path, 1<<20)
	if err != nil {
		return nil, err
	}
	return manifest.Parse(path, text)
}
