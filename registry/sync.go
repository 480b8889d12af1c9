package registry

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"kcode.invalid/kcode.git/core/plugin/policy"
	"kcode.invalid/kcode.git/registry/internal/disk"
)

// parallelism is how many plugins are fetched at once.
const parallelism = 8

func inParallel(places []place, work func(int, place) Result) []Result {
	results := make([]Result, len(places))
	var group errgroup.Group
	group.SetLimit(parallelism)
	for i, p := range places {
		group.Go(func() error {
			results[i] = work(i, p)
			return nil
		})
	}
	_ = group.Wait() // the failures are in the results
	return results
}

// Sync makes the user's and the project's plugins match their locks, whether or not the project is
// trusted, and asks nothing. It removes what it installed for an entry that is gone. It makes no
// request for a bundle that the cache has. One plugin's failure does not stop the others.
func (c *Client) Sync(ctx context.Context) ([]Result, error) {
	rules, err := c.recoverAndLoadPolicy(ctx)
	if err != nil {
		return nil, err
	}
	places, err := c.lockedPlaces("")
	if err != nil {
		return nil, err
	}
	history, err := c.readHistory()
	if err != nil {
		return nil, err
	}
	bundles := make([]*unpacked, len(places))
	results := inParallel(places, func(i int, p place) Result {
		var err error
		bundles[i], err = c.prepare(ctx, rules, p)
		return p.result(Unchanged).failedIf(err)
	})
	var changes []change
	var done []Result
	for i, p := range places {
		defer bundles[i].close()
		switch b := bundles[i]; {
		case b == nil:
			done = append(done, results[i])
		case b.dir == p.dir && history.Folders[p.dir].Current.Equal(p.entry):
			done = append(done, results[i].failedIf(c.addToCache(b)))
		default:
			changes = append(changes, change{p, b})
		}
	}
	done = append(done, c.commit(ctx, append(changes, c.dropped(history, places)...)...)...)
	sortResults(done)
	return done, failures(done)
}

// prepare returns the bundle of a lock's entry, if the policy allows it.
func (c *Client) prepare(ctx context.Context, rules *policy.Policy, p place) (*unpacked, error) {
	b, differs, err := c.fetchLocked(ctx, p, rules.AllowRepository)
	if err != nil {
		return nil, err
	}
	if differs == nil {
		err = c.allow(ctx, rules, b)
	} else {
		_, err = c.enforcePolicy(ctx, rules, b)
	}
	if err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

// dropped returns the removal of each folder that still holds what an entry, now gone, put there.
func (c *Client) dropped(history *history, locked []place) (removals []change) {
	for _, scope := range c.scopes() {
		for _, dir := range slices.Sorted(maps.Keys(history.Folders)) {
			p := c.place(scope, filepath.Base(dir), nil)
			if p.dir == dir && disk.Exists(dir) && !slices.ContainsFunc(locked, func(l place) bool { return l.dir == dir }) &&
				c.holds(dir, history.Folders[dir].Current) {
				removals = append(removals, change{p, nil})
			}
		}
	}
	return removals
}
