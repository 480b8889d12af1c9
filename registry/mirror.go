package registry

import (
	"context"
	"errors"
	"fmt"

	"kcode.invalid/kcode.git/core/plugin/foreign"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/registry/internal/archive"
	"kcode.invalid/kcode.git/registry/internal/marketplace"
	"kcode.invalid/kcode.git/registry/internal/oci"
)

// Mirror describes a marketplace that was published with its plugins.
type Mirror struct {
	Name string `json:"name"`
	// Source is the repository of the catalog. Each plugin has one below it.
	Source  string   `json:"source"`
	Digest  string   `json:"digest"`
	Plugins []Bundle `json:"plugins"`
}

// IsMarketplace reports whether a folder holds a marketplace, and is no plugin with a manifest itself.
// It is for kcode's own modules, and may change in any release.
func IsMarketplace(dir string) bool {
	has := func(name string) bool { return archive.Has(archive.Folder(dir), name) }
	return marketplace.File(archive.Folder(dir), ".") != "" && !has(manifest.File) && !foreign.HasManifest(has)
}

// PublishMarketplace publishes each plugin of a marketplace as REF/NAME, signed with key unless that is nil, and
// then at ref a catalog that pins their digests. If any plugin fails, the catalog there stays as it was.
func (c *Client) PublishMarketplace(ctx context.Context, source, ref string, key []byte) (*Mirror, error) {
	if ref == "" {
		return nil, fmt.Errorf("nothing is %w to publish a marketplace to; name one, as in registry.example.com/team/plugins", ErrReference)
	}
	to, signer, err := c.destination(ref, key)
	if err != nil {
		return nil, err
	}
	m, err := c.fetchMarketplace(ctx, source)
	if err != nil {
		return nil, err
	}
	store := oci.OpenToPush(to, c.warn)
	if err := marketplace.Prepare(ctx, store); err != nil {
		return nil, fmt.Errorf("publishing %s: %w", to, err)
	}
	mirror := &Mirror{Name: m.Name, Source: to.Repository(), Plugins: []Bundle{}}
	catalog := marketplace.Catalog{Name: m.Name, Description: m.Catalog.Description, Renames: m.Catalog.Renames}
	catalog.Plugins = []marketplace.Entry{}
	var failed error
	for _, entry := range m.Catalog.Plugins {
		name := foreign.Name(entry.Name)
		from, err := listed(m, entry.Name)
		if err == nil {
			err = manifest.CheckName(name)
		}
		var published *Bundle
		if err == nil {
			published, err = c.publish(ctx, from, to.Below(name), signer, true)
		}
		if err != nil {
			failed = errors.Join(failed, err)
			continue
		}
		entry.Definition = marketplace.Definition{Name: entry.Name, Version: published.Version, Description: entry.Description}
		entry.Source = marketplace.BundleSource("./" + name + "@" + published.Digest)
		catalog.Plugins, mirror.Plugins = append(catalog.Plugins, entry), append(mirror.Plugins, *published)
	}
	if failed != nil {
		return nil, causeOf(ctx, failed)
	}
	digest, err := marketplace.Push(ctx, store, to.Tag, &catalog)
	if err != nil {
		return nil, fmt.Errorf("publishing %s: %w", to, err)
	}
	mirror.Digest = digest.String()
	return mirror, nil
}
