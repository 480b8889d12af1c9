package registry

import (
	"context"
	"fmt"
	"slices"

	"kcode.invalid/kcode.git/core/plugin/foreign"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/registry/internal/lockfile"
)

// Grant gives another agent's plugin more than its files ask for, and records that in the lock, if the
// policy allows it. [manifest.Givable] makes such a grant. It lasts through updates.
func (c *Client) Grant(ctx context.Context, name string, scope Scope, grant manifest.Grant) error {
	rules, err := c.recoverAndLoadPolicy(ctx)
	if err != nil {
		return err
	}
	return c.editGiven(ctx, name, scope, func(p place) ([]string, error) {
		if err := rules.AllowContent(p.name, manifest.Grants{grant}); err != nil {
			return nil, err
		}
		if !foreign.Is(p.dir) {
			return nil, fmt.Errorf("plugin %q was not written for another agent, and has only the grants that its own files ask for", name)
		}
		return lockfile.Spell(p.entry.GivenGrants().With(grant)), nil
	})
}

// Revoke takes back what [Client.Grant] gave.
func (c *Client) Revoke(ctx context.Context, name string, scope Scope, grant manifest.Grant) error {
	return c.editGiven(ctx, name, scope, func(p place) ([]string, error) {
		revoked := lockfile.Spell(manifest.Grants{grant})
		left := slices.DeleteFunc(slices.Clone(p.entry.Given), func(given string) bool { return slices.Contains(revoked, given) })
		if len(left) == len(p.entry.Given) {
			return nil, fmt.Errorf("you have not given plugin %q the grant %s, only: %s. "+
				"What its own files ask for goes when you disable or remove it",
				name, grant, p.entry.GivenGrants())
		}
		return left, nil
	})
}

func (c *Client) editGiven(ctx context.Context, name string, scope Scope, edit func(place) ([]string, error)) error {
	return c.exclusively(ctx, func() error {
		p, err := c.lockedPlace(name, scope)
		if err != nil {
			return err
		}
		if err := c.checkLinks(p.scope); err != nil {
			return err
		}
		change := journal{Home: c.home(p.scope), Name: p.name, Old: p.entry, New: p.entry}
		if change.New.Given, err = edit(p); err != nil {
			return err
		}
		if p.scope == Project {
			return c.project.Edit(change.writeLock)
		}
		return change.writeLock()
	})
}
