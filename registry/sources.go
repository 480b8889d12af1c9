package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/foreign"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/registry/internal/lockfile"
	"kcode.invalid/kcode.git/registry/internal/marketplace"
	"kcode.invalid/kcode.git/registry/internal/oci"
	"kcode.invalid/kcode.git/registry/internal/upstream"
)

// origin is where a bundle comes from: an OCI repository, or else files that are packed on this machine.
type origin struct {
	// ref has only a digest, or nothing, where source is set.
	ref    oci.Ref
	source upstream.Source
	// definition is the text of the [foreign.EntryFile] that is added to the source's files. It is empty for none.
	definition string
	// listing is NAME@MARKETPLACE, if it was found there.
	listing string
}

// repository names it with no tag, digest or commit.
func (o origin) repository() string {
	if o.source.IsZero() {
		return o.ref.Repository()
	}
	return o.source.Repository()
}

// served is what the cache records as having given the bundle.
func (o origin) served() string {
	if o.source.URL != "" {
		return o.source.String()
	}
	return o.repository()
}

func (o origin) String() string {
	if o.source.IsZero() {
		return o.ref.String()
	}
	return cmp.Or(o.listing, o.source.String())
}

// portable returns a repository as a team names it, with a folder in the project relative to its root.
func (c *Client) portable(o origin) string {
	for _, dir := range []*string{&o.ref.Dir, &o.source.Dir} {
		inside, err := filepath.Rel(c.project.Root, *dir)
		if *dir != "" && err == nil && filepath.IsLocal(inside) && !c.project.AtHome() {
			*dir = inside
		}
	}
	return o.repository()
}

// absolute returns the path that a user means by dir. No shell expands a ~ behind a colon, or in a session.
func (c *Client) absolute(dir, base string) string {
	switch rest, atHome := strings.CutPrefix(dir, "~/"); {
	case atHome:
		return filepath.Join(c.project.UserHome, rest)
	case filepath.IsAbs(dir):
		return filepath.Clean(dir)
	}
	return filepath.Join(base, dir)
}

// parse reads a reference, and makes a layout's folder absolute, from base if need be.
func (c *Client) parse(text, base string) (oci.Ref, error) {
	ref, err := oci.ParseRef(text)
	if ref.Dir != "" {
		ref.Dir = c.absolute(ref.Dir, base)
	}
	return ref, err
}

// parseSource reads a reference, a git URL, a path or OWNER/REPO, and contacts nothing.
func (c *Client) parseSource(text string) (o origin, err error) {
	text = strings.TrimSpace(text)
	if upstream.IsURL(text) && !strings.Contains(text, "@sha256:") && !strings.HasPrefix(text, oci.LayoutPrefix) {
		o.source, err = upstream.ParseGit(text)
		return o, err
	}
	o.ref, err = c.parse(text, c.project.Dir)
	if err == nil || text == "" || strings.HasPrefix(text, oci.LayoutPrefix) {
		return o, err
	}
	path := c.absolute(strings.TrimPrefix(text, upstream.FolderPrefix), c.project.Dir)
	info, statErr := os.Stat(path)
	switch {
	case statErr == nil && info.IsDir():
		return origin{source: upstream.Source{Dir: path}}, nil
	case statErr == nil:
		return origin{source: upstream.Source{Dir: filepath.Dir(path), Path: filepath.Base(path)}}, nil
	case upstream.IsGitHub(text):
		o.source, err = upstream.ParseGit(text)
		return o, err
	case strings.ContainsAny(text[:1], "./~") || filepath.IsAbs(text):
		return o, fmt.Errorf("%s is %w, and there is no such folder", text, ErrReference)
	}
	return o, err
}

// locate is [Client.parseSource], and also takes NAME@MARKETPLACE, and a NAME that one marketplace has.
func (c *Client) locate(ctx context.Context, text string) (origin, error) {
	text = strings.TrimSpace(text)
	name, marketName, isListing := strings.Cut(text, "@")
	if strings.ContainsAny(text, `/\:`) || strings.HasPrefix(text, ".") || manifest.CheckName(foreign.Name(name)) != nil {
		return c.parseSource(text)
	}
	if isListing {
		m, err := c.marketplaces().Load(ctx, marketName)
		if err != nil {
			return origin{}, err
		}
		return listed(m, name)
	}
	// A folder that merely has the name does not hide the marketplace's plugin.
	path := c.absolute(text, c.project.Dir)
	if info, err := os.Stat(path); err == nil && (isPlugin(path) || !info.IsDir()) {
		return c.parseSource(text)
	}
	var found []string
	for _, m := range c.marketplaces().LoadAll(ctx) {
		if _, err := m.Catalog.Find(name); err == nil {
			found = append(found, name+"@"+m.Name)
		}
	}
	if len(found) > 1 {
		return origin{}, fmt.Errorf("several marketplaces have a plugin %q; name one of %s", name, strings.Join(found, ", "))
	}
	if len(found) == 1 {
		return c.locate(ctx, found[0])
	}
	return origin{}, fmt.Errorf("%q is %w: write HOST/REPO[:TAG], NAME@MARKETPLACE, OWNER/REPO, a git URL or a plugin's folder; "+
		"`kcode plugins search` finds plugins", text, ErrReference)
}

// listed returns where a marketplace's plugin is.
func listed(m *marketplace.Marketplace, name string) (origin, error) {
	entry, err := m.Catalog.Find(name)
	if err != nil {
		return origin{}, err
	}
	at, err := m.Locate(entry)
	if err != nil {
		return origin{}, err
	}
	o := origin{ref: at.Bundle, source: at.Files, listing: entry.Name + "@" + m.Name}
	if !o.source.IsZero() {
		o.definition = string(oci.Encode(at.Definition))
	}
	return o, nil
}

// pinned returns the origin of a lock's entry.
func (c *Client) pinned(scope Scope, entry lockfile.Entry) (o origin, err error) {
	base := filepath.Dir(c.home(scope))
	o = origin{source: entry.Upstream(), definition: entry.Definition, listing: entry.Marketplace}
	if o.source.IsZero() {
		o.ref, err = c.parse(entry.Source+"@"+entry.Digest, base)
		return o, err
	}
	if o.source.Dir != "" {
		o.source.Dir = c.absolute(o.source.Dir, base)
	}
	o.ref.Digest, err = oci.ParseDigest(entry.Digest)
	return o, err
}

// store returns nil for an origin that is no OCI repository.
func (c *Client) store(o origin) oci.Store {
	if !o.source.IsZero() {
		return nil
	}
	return oci.Open(o.ref, c.warn)
}

// fetchFrom is [Client.fetch] for any origin.
func (c *Client) fetchFrom(ctx context.Context, o origin) (b *unpacked, err error) {
	if o.source.IsZero() {
		if b, err = c.fetch(ctx, c.store(o), o.ref); err == nil {
			b.listing = o.listing
		}
		return b, err
	}
	if b, err = c.newUnpacked(o); err != nil {
		return nil, err
	}
	if c.loadRecord(b, nil) && c.fromCache(ctx, b) == nil {
		return b, nil
	}
	err = c.pack(ctx, b, packing{})
	if err == nil && o.ref.Pinned() && b.ref.Digest != o.ref.Digest {
		err = errors.New("its files are no longer those that the lock pins; `kcode plugins update` takes them as they are now")
	}
	if err != nil {
		b.close()
		return nil, fmt.Errorf("%s: %w", o, causeOf(ctx, err))
	}
	return b, nil
}
