package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/plugin/policy"
	"kcode.invalid/kcode.git/core/sandbox"
	"kcode.invalid/kcode.git/registry/internal/archive"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/lockfile"
)

// recoverAndLoadPolicy ends a change that was cut short, and reads the policy.
func (c *Client) recoverAndLoadPolicy(ctx context.Context) (*policy.Policy, error) {
	if err := c.recoverJournal(ctx); err != nil {
		return nil, err
	}
	return policy.Load(c.project)
}

// Install installs a plugin, or replaces the one of that name from the same source, and pins its digest in the
// scope's lock. source is a bundle's reference, a folder, a NAME.lua, a git URL, OWNER/REPO or NAME@MARKETPLACE.
// The default scope is [User], and the default tag the newest version on the channel. A refusal by the policy
// is a [*policy.Refusal].
func (c *Client) Install(ctx context.Context, source string, scope Scope) (Result, error) {
	from, err := c.locate(ctx, source)
	if err != nil {
		return Result{}, err
	}
	return c.install(ctx, from, cmp.Or(scope, User))
}

func (c *Client) install(ctx context.Context, from origin, scope Scope) (Result, error) {
	if from.listing == "" && from.source.Commit != "" {
		from.source.Ref = from.source.Commit // so that an update leaves it there
	}
	if err := c.checkScope(scope); err != nil {
		return Result{}, err
	}
	if err := c.checkLinks(scope); err != nil {
		return Result{}, err
	}
	rules, err := c.recoverAndLoadPolicy(ctx)
	if err != nil {
		return Result{}, err
	}
	if err := rules.AllowRepository(c.portable(from)); err != nil {
		return Result{}, err
	}
	b, err := c.fetchFrom(ctx, from)
	if err != nil {
		return Result{}, err
	}
	defer b.close()
	lock, err := lockfile.Read(c.lockPath(scope))
	if err != nil {
		return Result{}, err
	}
	p := c.place(scope, b.plugin.Name, lock)
	if err := c.checkVacant(p, b); err != nil {
		return Result{}, err
	}
	result := c.propose(ctx, rules, p, b, false)
	if result.State == Installed && scope == Project && !c.project.Recheck() {
		c.warn("this project is not trusted, so its plugins do not load; review it, then run `kcode trust`")
	}
	return result, result.Err
}

// checkVacant says what other plugin has the name. A folder that holds just the bundle's files, as
// its author's does, is no other plugin.
func (c *Client) checkVacant(p place, b *unpacked) error {
	remove := fmt.Sprintf("run `kcode plugins remove %s --scope %s` first", p.name, p.scope)
	if disk.Exists(p.dir + ".lua") {
		return fmt.Errorf("the plugin %q is already there as %s.lua; %s, which keeps a copy", p.name, p.dir, remove)
	}
	if p.locked() {
		old, err := c.pinned(p.scope, p.entry)
		same := old.listing != "" && old.listing == b.listing || old.provenance() == b.provenance()
		if err != nil || !same {
			return fmt.Errorf("the plugin %q is already installed from %s; to take it from %s, %s",
				p.name, cmp.Or(old.listing, p.entry.Source), cmp.Or(b.listing, b.repository()), remove)
		}
	} else if files, _, _ := archive.Scan(p.dir); disk.Exists(p.dir) && !maps.Equal(files, b.files) {
		return fmt.Errorf("the plugin %q is already in %s, and did not come from a bundle; %s, which keeps a copy", p.name, p.dir, remove)
	}
	return nil
}

// propose takes a bundle through the policy and the review to its place.
func (c *Client) propose(ctx context.Context, rules *policy.Policy, p place, b *unpacked, update bool) Result {
	b.given = p.entry.GivenGrants()
	if plugin.Examine(b.dir).RunsPrograms && !sandbox.Probe().Available {
		b.given = b.given.With(manifest.Grant{Capability: manifest.Unconfined})
	}
	checks, err := c.enforcePolicy(ctx, rules, b)
	if err != nil {
		return p.result(Failed).failedIf(err)
	}
	installed, _, _ := archive.Scan(p.dir) // nil if there is none
	entry := c.entryFor(p.scope, b)
	if entry.Equal(p.entry) && maps.Equal(installed, b.files) {
		return c.commit(ctx, change{p, b})[0]
	}
	proposal := &Proposal{
		Bundle: b.describe(), Scope: p.scope, Previous: titled("", p.entry.Version, p.entry.Commit),
		NewGrants: b.grants().Beyond(p.entry.Granted().With(p.entry.GivenGrants()...)),
		Changes:   changesOf(installed, b.files), Checks: checks, update: update, oldDir: p.dir, newDir: b.dir,
	}
	if update { // the install named those that were there then
		named := plugin.Examine(p.dir).Unsupported
		proposal.Unsupported = slices.DeleteFunc(proposal.Unsupported, func(note string) bool { return slices.Contains(named, note) })
	}
	if old, err := c.pinned(p.scope, p.entry); update && err == nil && old.repository() != b.repository() {
		proposal.movedFrom = old.repository()
	}
	proposal.NeedsConsent = !update || len(proposal.NewGrants) > 0 || proposal.movedFrom != ""
	agreed := !proposal.NeedsConsent
	if c.opts.Review != nil {
		agreed, err = c.opts.Review(ctx, proposal)
	}
	if err != nil || !agreed {
		proposed := place{p.name, p.scope, p.dir, entry}.result(Declined)
		proposed.Previous, proposed.Changes = proposal.Previous, proposal.Changes
		return proposed.failedIf(err)
	}
	return c.commit(ctx, change{p, b})[0]
}

// changesOf lists none where nothing was installed.
func changesOf(installed, files archive.Files) (changes []Change) {
	if installed != nil {
		for _, c := range files.Changes(installed) {
			changes = append(changes, Change(c))
		}
	}
	return changes
}

// Rollback returns a plugin to the bundle that its folder held before, from the cache. It asks
// nothing, but the policy applies. A second rollback undoes the first.
func (c *Client) Rollback(ctx context.Context, name string, scope Scope) (Result, error) {
	rules, err := c.recoverAndLoadPolicy(ctx)
	if err != nil {
		return Result{}, err
	}
	p, err := c.lockedPlace(name, scope)
	if err != nil {
		return Result{}, err
	}
	history, err := c.readHistory()
	if err != nil {
		return Result{}, err
	}
	earlier := p
	// The lock may have moved on since the folder was last filled.
	if earlier.entry = history.Folders[p.dir].Current; earlier.entry.Digest == p.entry.Digest {
		earlier.entry = history.Folders[p.dir].Previous
	}
	earlier.entry.Given = p.entry.Given // what the user has revoked since stays so
	if !earlier.locked() && !p.entry.Upstream().IsZero() {
		return Result{}, fmt.Errorf("no other version of %q has been installed here", name)
	}
	if !earlier.locked() {
		return Result{}, fmt.Errorf("no other version of %q has been installed here; choose one with `kcode plugins install %s:VERSION`", name,
			p.entry.Source)
	}
	b, _, err := c.fetchLocked(ctx, earlier, rules.AllowRepository)
	if err != nil {
		return Result{}, err
	}
	defer b.close()
	if _, err := c.enforcePolicy(ctx, rules, b); err != nil {
		return Result{}, err
	}
	result := c.commit(ctx, change{p, b})[0]
	return result, result.Err
}

// Remove takes a plugin out of its folder and its lock. Files that no bundle has are kept: see [Result.Kept].
func (c *Client) Remove(ctx context.Context, name string, scope Scope) (Result, error) {
	if p, err := c.lockedPlace(name, scope); err == nil {
		name = p.name // it may have been NAME@MARKETPLACE
	}
	if err := manifest.CheckName(name); err != nil {
		return Result{}, err
	}
	if err := c.recoverJournal(ctx); err != nil {
		return Result{}, err
	}
	places, err := c.everyPlugin(scope)
	places = slices.DeleteFunc(places, func(p place) bool { return p.name != name })
	if err == nil && len(places) == 0 {
		err = fmt.Errorf("no plugin %q is installed; `kcode plugins list` shows those that are", name)
	}
	p, err := onlyPlace(slices.CompactFunc(places, func(a, b place) bool { return a.scope == b.scope }), err)
	if err != nil {
		return Result{}, err
	}
	result := c.commit(ctx, change{p, nil})[0]
	if result.Err == nil {
		if err := plugin.Forget(c.project, string(p.scope), name); err != nil {
			c.warn("its stored settings were not removed: " + err.Error())
		}
	}
	if rules, err := policy.Load(c.project); err == nil && result.Err == nil {
		if err := rules.Missing(func(required string) error { return c.absence(required, name) }); err != nil {
			c.warn("no session will start here: " + err.Error())
		}
	}
	return result, result.Err
}

// absence is an error if the required plugin is the removed one, and no other scope has it.
func (c *Client) absence(required, removed string) error {
	if required != removed || slices.ContainsFunc(c.scopes(), func(scope Scope) bool {
		_, err := os.Stat(c.place(scope, removed, nil).dir)
		return err == nil
	}) {
		return nil
	}
	return errors.New("it is no longer installed")
}
