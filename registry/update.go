package registry

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/semver"

	"kcode.invalid/kcode.git/core/plugin/policy"
	"kcode.invalid/kcode.git/registry/internal/archive"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/marketplace"
	"kcode.invalid/kcode.git/registry/internal/oci"
)

// Update moves the named plugin, or with no name each locked one, to what its source now has: the newest
// version on the channel, the commit of its branch, or its marketplace's entry. It never moves to an older
// version. One plugin's failure does not stop the others: the error joins them all.
func (c *Client) Update(ctx context.Context, name string, scope Scope) ([]Result, error) {
	rules, err := c.recoverAndLoadPolicy(ctx)
	if err != nil {
		return nil, err
	}
	places, err := c.lockedPlaces(scope)
	if err == nil && name != "" {
		places, err = named(places, name)
	}
	if err != nil {
		return nil, err
	}
	u := updater{c, rules, map[string]func() (*marketplace.Marketplace, error){}}
	for _, p := range places {
		_, name, _ := strings.Cut(p.entry.Marketplace, "@")
		u.refreshed[name] = sync.OnceValues(func() (*marketplace.Marketplace, error) { return c.refresh(ctx, name) })
	}
	newer := make([]*unpacked, len(places))
	results := inParallel(places, func(i int, p place) (_ Result) {
		var err error
		if newer[i], err = u.fetchNewer(ctx, p); err != nil {
			err = fmt.Errorf("plugin %q: %w", p.name, err)
		}
		return p.result(Unchanged).failedIf(err)
	})
	for i, b := range newer {
		if b != nil {
			results[i] = c.propose(ctx, rules, places[i], b, true)
			b.close()
		}
	}
	return results, failures(results)
}

// updater is one run of [Client.Update].
type updater struct {
	*Client
	rules *policy.Policy
	// refreshed fetches each marketplace once, by its name.
	refreshed map[string]func() (*marketplace.Marketplace, error)
}

// fetchNewer returns nil if the plugin is up to date.
func (u updater) fetchNewer(ctx context.Context, p place) (*unpacked, error) {
	pinned, err := u.pinned(p.scope, p.entry)
	if err != nil {
		return nil, err
	}
	next, err := u.follow(pinned)
	if err != nil {
		return nil, err
	}
	if err := u.rules.AllowRepository(u.portable(next)); err != nil {
		return nil, err
	}
	if next.source.IsZero() && next.ref.Version() == "" {
		if next.ref.Tag, err = u.newerTag(ctx, p, next.ref); err != nil || next.ref.Tag == "" {
			return nil, err
		}
	}
	b, err := u.fetchFrom(ctx, next)
	if err != nil {
		return nil, err
	}
	isOlder := versionOf(b.plugin.Version) != "" && semver.Compare(versionOf(b.plugin.Version), versionOf(p.entry.Version)) < 0
	switch ref := b.source.Ref; {
	case b.plugin.Name != p.name:
		err = fmt.Errorf("%s holds another plugin, %q; install that by its reference if you want it", next, b.plugin.Name)
	case b.ref.Digest == pinned.ref.Digest:
	case b.fromTag && ref == pinned.source.Ref && strings.ContainsAny(ref, "0123456789") && strings.Contains(ref, "."):
		err = fmt.Errorf("the tag %s has moved from the commit %s to %s. Your copy is unchanged. "+
			"Ask its author why, and see the difference with `kcode plugins install %s --diff`", ref, p.entry.Commit, b.source.Commit, next)
	case isOlder:
		u.warn(fmt.Sprintf("plugin %q stays at %s, as %s now has the older %s", p.name, p.entry.Version, next, b.plugin.Version))
	default:
		return b, nil
	}
	b.close()
	return nil, err
}

// follow returns where to look for what succeeds a pinned bundle.
func (u updater) follow(pinned origin) (origin, error) {
	if name, marketName, isListed := strings.Cut(pinned.listing, "@"); isListed {
		m, err := u.refreshed[marketName]()
		if err != nil {
			return origin{}, err
		}
		return listed(m, name)
	}
	next := pinned
	next.ref = oci.Ref{Host: pinned.ref.Host, Repo: pinned.ref.Repo, Dir: pinned.ref.Dir}
	if next.source.Ref != next.source.Commit { // the lock has a commit as the ref if the user asked for it
		next.source.Commit = ""
	}
	return next, nil
}

// newerTag returns "" if the repository has none, and fails if the plugin's version was published again.
func (u updater) newerTag(ctx context.Context, p place, ref oci.Ref) (string, error) {
	store := oci.Open(ref, u.warn)
	tags, err := listTags(ctx, store, ref)
	if err != nil {
		return "", err
	}
	// A plugin with no plugin.toml need have no version.
	if len(versionTags(tags)) == 0 && slices.Contains(tags, latest) && disk.Exists(filepath.Join(p.dir, archive.MarkerDir)) {
		return latest, nil
	}
	tag, err := newest(tags, u.config().Updater.DefaultChannel)
	if err != nil {
		return "", err
	}
	err = checkVersionTags(ctx, store, tags, p.entry)
	if semver.Compare(versionOf(tag), "v"+p.entry.Version) <= 0 {
		return "", err
	}
	if err != nil { // the update leaves that version behind
		u.warn(fmt.Sprintf("plugin %q: %v", p.name, err))
	}
	return tag, nil
}
