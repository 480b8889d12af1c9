package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/registry/internal/archive"
	"kcode.invalid/kcode.git/registry/internal/artifact"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/oci"
	"kcode.invalid/kcode.git/registry/internal/sign"
)

// unpacked is a bundle whose files are on disk, and were found to be those of its digest.
type unpacked struct {
	origin
	// fromTag says that the source's ref is a git tag.
	fromTag bool
	// submodules are those that were left out, if the bundle has just been packed from git.
	submodules []string
	// given are the grants that the user has added to the plugin's own.
	given  manifest.Grants
	plugin *manifest.Manifest
	files  archive.Files
	dir    string
	// store is set while the signatures may be out of date, as they come from the cache.
	store      oci.Store
	signatures []sign.Signature
	// unread says why there may be more signatures.
	unread error
	// signers holds the trusted keys that were found to have signed it.
	signers []Signer

	// scratch holds dir and a downloaded layer. It is empty when dir is the installed folder.
	scratch string
	// These wait for [Client.addToCache].
	document, config []byte
	layer            v1.Descriptor
}

// close does nothing for nil.
func (b *unpacked) close() {
	if b != nil && b.scratch != "" {
		_ = os.RemoveAll(b.scratch) // the cache prunes what is left
	}
}

func (b *unpacked) grants() manifest.Grants { return b.plugin.Grants.With(b.given...) }

func (b *unpacked) layerFile() string { return filepath.Join(b.scratch, "layer") }

// newUnpacked makes the scratch folder of a bundle that is still to be filled.
func (c *Client) newUnpacked(o origin) (*unpacked, error) {
	scratch, err := c.cache.Scratch()
	return &unpacked{origin: o, scratch: scratch, dir: filepath.Join(scratch, "files")}, err
}

// fetch unpacks a bundle in a scratch folder. A pinned one comes from the cache with no request, if
// that repository has served it before. The caller closes the bundle.
func (c *Client) fetch(ctx context.Context, store oci.Store, ref oci.Ref) (_ *unpacked, err error) {
	if ref.Version() == "" {
		if ref.Tag, err = c.defaultTag(ctx, store, ref); err != nil {
			return nil, err
		}
	}
	b, err := c.newUnpacked(origin{ref: ref})
	if err != nil {
		return nil, err
	}
	if c.loadRecord(b, store) && c.fromCache(ctx, b) == nil {
		return b, nil
	}
	if err := c.fromStore(ctx, b, store); err != nil {
		b.close()
		return nil, fmt.Errorf("%s: %w", ref, causeOf(ctx, err))
	}
	return b, nil
}

// loadRecord reports whether the cache knows the bundle from its repository, and takes its signatures.
func (c *Client) loadRecord(b *unpacked, store oci.Store) bool {
	record, err := c.cache.Record(b.ref.Digest)
	b.signatures, b.store = record.Signatures, store
	return b.ref.Pinned() && err == nil && slices.Contains(record.Sources, b.served())
}

func (c *Client) fromCache(ctx context.Context, b *unpacked) (err error) {
	if b.document, err = c.cache.Document(b.ref.Digest); err != nil {
		return err
	}
	return c.unpack(ctx, b, c.cache)
}

func (c *Client) fromStore(ctx context.Context, b *unpacked, store oci.Store) (err error) {
	if b.document, err = store.Manifest(ctx, b.ref.Version()); errors.Is(err, oci.ErrNotFound) {
		tags, _ := store.Tags(ctx) // they are only a hint
		return fmt.Errorf("%w%s", err, suggestTags(tags))
	}
	if err != nil {
		return err
	}
	b.ref.Digest, b.store = oci.Digest(b.document), nil
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// They are fetched whatever the policy, so that a later one can be met offline.
	var signing sync.WaitGroup
	signing.Go(func() { b.signatures, b.unread = sign.Pull(ctx, store, b.ref.Digest) })
	if err = c.unpack(ctx, b, c.cache); err != nil {
		err = c.unpack(ctx, b, download{store, b, c})
	}
	if err != nil {
		cancel()
	}
	signing.Wait()
	return err
}

func (c *Client) unpack(ctx context.Context, b *unpacked, from oci.Reader) error {
	m, err := artifact.Parse(b.document)
	if err != nil {
		return err
	}
	b.layer = m.Layers[0]
	var reading sync.WaitGroup
	var configErr error
	reading.Go(func() { b.config, configErr = oci.ReadAll(ctx, from, m.Config) })
	err = from.Read(ctx, b.layer, func(r io.Reader) (err error) {
		if err = os.RemoveAll(b.dir); err == nil { // of an earlier attempt
			b.files, err = archive.Unpack(r, b.dir)
		}
		return err
	})
	reading.Wait()
	if err == nil {
		err = configErr
	}
	if errors.Is(err, oci.ErrNotFound) {
		return fmt.Errorf("its layer or its config was %w", err)
	}
	if err != nil {
		return err
	}
	config, err := artifact.ParseConfig(b.config)
	if err != nil {
		return err
	}
	if b.plugin, err = artifact.ReadPlugin(b.dir, b.files); err != nil {
		return err
	}
	if err := artifact.Agree(m, config, b.plugin, b.files); err != nil {
		return err
	}
	return checkTag(b.ref.Tag, b.plugin.Version)
}

// addToCache puts a bundle in the cache.
func (c *Client) addToCache(b *unpacked) error {
	if b.scratch == "" && (b.store != nil || !b.source.IsZero()) {
		return nil // all of it came from there
	}
	if b.scratch != "" {
		if err := c.cacheBlobs(b); err != nil {
			return err
		}
	}
	return c.cache.Note(b.ref.Digest, b.served(), b.signatures)
}

func (c *Client) cacheBlobs(b *unpacked) error {
	if err := c.cache.Put(b.config); err != nil {
		return err
	}
	if err := c.cache.Put(b.document); err != nil {
		return err
	}
	if !disk.Exists(b.layerFile()) { // it was not downloaded
		return nil
	}
	return disk.Move(b.layerFile(), c.cache.Path(b.layer.Digest))
}

// fetchLocked returns the bundle of a lock's entry, and says how the installed files differ from it.
// Where they do not, and the cache knows it, nothing is unpacked.
func (c *Client) fetchLocked(ctx context.Context, p place, allow func(repository string) error) (b *unpacked, differs, err error) {
	from, err := c.pinned(p.scope, p.entry)
	if err != nil {
		return nil, nil, err
	}
	if err := allow(c.portable(from)); err != nil {
		return nil, nil, fmt.Errorf("plugin %q: %w", p.name, err)
	}
	installed, _, differs := archive.Scan(p.dir)
	b = &unpacked{origin: from, dir: p.dir}
	if b.files, err = c.cache.Files(ctx, from.ref.Digest); err == nil && differs == nil && maps.Equal(installed, b.files) &&
		c.loadRecord(b, c.store(from)) {
		b.plugin, err = artifact.ReadPlugin(b.dir, b.files)
	} else {
		b, err = c.fetchFrom(ctx, from)
	}
	if err == nil {
		err = c.checkEntry(p, b)
	}
	if err != nil {
		b.close()
		return nil, nil, fmt.Errorf("plugin %q: %w", p.name, err)
	}
	b.given = p.entry.GivenGrants()
	if differs == nil {
		differs = installed.Differ(b.files)
	}
	return b, differs, nil
}

// missing names the parts of the plugin's repository that the bundle lacks.
func (b *unpacked) missing() (notes []string) {
	const pointerStart, shortestPointer, longestPointer = "version https://git-lfs.github.com/spec/", 120, 200
	for _, name := range b.submodules {
		notes = append(notes, name+", which is a submodule")
	}
	for _, name := range slices.Sorted(maps.Keys(b.files)) {
		if size := b.files[name].Size; size < shortestPointer || size > longestPointer {
			continue
		}
		text, _ := os.ReadFile(filepath.Join(b.dir, name)) // one that cannot be read is reported when it is used
		if strings.HasPrefix(string(text), pointerStart) {
			notes = append(notes, name+", whose content is in Git LFS")
		}
	}
	return notes
}

func (b *unpacked) describe() Bundle {
	out := Bundle{
		Name: b.plugin.Name, Version: b.plugin.Version, Kind: b.plugin.Kind, Description: b.plugin.Description,
		Source: b.repository(), Path: b.source.Path, Commit: b.source.Commit, Marketplace: b.listing, Digest: b.ref.Digest.String(),
		Grants: append(manifest.Grants{}, b.grants()...), Signers: append([]Signer{}, b.signers...),
	}
	examined := plugin.Examine(b.dir)
	out.Brings, out.Unsupported = examined.Brings, examined.Unsupported
	out.Missing = b.missing()
	for _, path := range slices.Sorted(maps.Keys(b.files)) {
		out.Files = append(out.Files, File{path, b.files[path].Size, b.files[path].Digest})
	}
	for _, s := range b.signatures {
		if s.Key != "" && !slices.ContainsFunc(out.Signers, func(known Signer) bool { return known.Key == s.Key }) {
			out.Signers = append(out.Signers, Signer{Key: s.Key})
		}
	}
	if len(out.Signers) == 0 && len(b.signatures) > 0 {
		out.Signers = []Signer{{}}
	}
	return out
}
