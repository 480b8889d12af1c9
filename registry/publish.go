package registry

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/types"

	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/registry/internal/artifact"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/oci"
	"kcode.invalid/kcode.git/registry/internal/sign"
	"kcode.invalid/kcode.git/registry/internal/upstream"
)

// Keygen writes a new ECDSA P-256 key pair to path.key and path.pub, never over a file, and returns their names.
func Keygen(path string) (privateFile, publicFile string, err error) {
	if extension := filepath.Ext(path); extension == ".key" || extension == ".pub" {
		path = strings.TrimSuffix(path, extension)
	}
	privateFile, publicFile = path+".key", path+".pub"
	if info, err := os.Stat(path); path == "" || os.IsPathSeparator(path[len(path)-1]) || err == nil && info.IsDir() &&
		strings.HasSuffix(path, ".") {
		return "", "", fmt.Errorf("%q is a folder; add a name for the key, as in %s", path, filepath.Join(path, "team"))
	}
	private, public, err := sign.Generate()
	if err != nil {
		return "", "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", "", err
	}
	if err := create(privateFile, private, 0o600); err != nil {
		return "", "", err
	}
	if err := create(publicFile, public, 0o644); err != nil {
		return "", "", errors.Join(err, os.Remove(privateFile))
	}
	return privateFile, publicFile, nil
}

func create(path string, data []byte, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s exists, and a key is never overwritten; choose another name", path)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

// Publish packs a plugin as it is and pushes it, signed with key, which is PEM, unless that is nil. source is a
// folder, a NAME.lua, or any other that [Client.Install] takes. The default tag is the plugin's version, or "latest"
// if it has none, and a version's tag is never moved to other files. An empty ref is a layout in the user's kcode
// folder. Publishing the same files again only adds the signature.
func (c *Client) Publish(ctx context.Context, source, ref string, key []byte) (*Bundle, error) {
	to, signer, err := c.destination(ref, key)
	if err != nil {
		return nil, err
	}
	if disk.Exists(source) {
		if source, err = filepath.Abs(source); err != nil {
			return nil, err
		}
	}
	from, err := c.locate(ctx, source)
	if err != nil {
		return nil, err
	}
	return c.publish(ctx, from, to, signer, false)
}

func (c *Client) destination(ref string, key []byte) (to oci.Ref, signer *ecdsa.PrivateKey, err error) {
	if key != nil {
		if signer, err = sign.ParsePrivate(key); err != nil {
			return to, nil, fmt.Errorf("the key cannot sign: %w", err)
		}
	}
	if ref != "" {
		to, err = c.parse(ref, c.project.Dir)
	}
	if to.Pinned() {
		err = fmt.Errorf("%s is %w to publish to: the files decide the digest, so leave it out", ref, ErrReference)
	}
	return to, signer, err
}

// publish tags another agent's plugin "latest" in a mirror, since its files often change while its version does not.
func (c *Client) publish(ctx context.Context, from origin, to oci.Ref, signer *ecdsa.PrivateKey, inMirror bool) (*Bundle, error) {
	b, err := c.packToPublish(ctx, from, strings.TrimPrefix(versionOf(to.Tag), "v"))
	if err != nil {
		return nil, err
	}
	defer b.close()
	if to.Host+to.Dir == "" {
		to.Dir = filepath.Join(c.project.Home, "bundles", b.plugin.Name)
	}
	if to.Tag == "" && (versionOf(b.plugin.Version) == "" || inMirror && !b.hasOwnManifest()) {
		to.Tag = latest
	}
	to.Tag = cmp.Or(to.Tag, oci.VersionTag(b.plugin.Version))
	b.origin = origin{ref: to}
	if err := c.push(ctx, b, signer); err != nil {
		return nil, fmt.Errorf("publishing %s: %w", b.ref, err)
	}
	b.ref.Digest = oci.Digest(b.document)
	published := b.describe()
	return &published, nil
}

func (b *unpacked) hasOwnManifest() bool {
	_, has := b.files[manifest.File]
	return has
}

// packToPublish returns a bundle that is valid. version is for a plugin that has none.
func (c *Client) packToPublish(ctx context.Context, from origin, version string) (*unpacked, error) {
	shown := from.String()
	if from.source.Dir == "" { // take it as an install would, which copies its links
		fetched, err := c.fetchFrom(ctx, from)
		if err != nil {
			return nil, err
		}
		defer fetched.close()
		from = origin{source: upstream.Source{Dir: fetched.dir}}
	}
	b, err := c.newUnpacked(from)
	if err != nil {
		return nil, err
	}
	err = c.pack(ctx, b, packing{publishing: true, version: version})
	if err == nil && c.opts.Validate != nil {
		err = c.run(ctx, c.opts.Validate, b.dir)
	}
	if err != nil {
		b.close()
		return nil, fmt.Errorf("%s cannot be published: %s", shown, strings.ReplaceAll(err.Error(), b.dir, shown))
	}
	return b, nil
}

func (c *Client) push(ctx context.Context, b *unpacked, key *ecdsa.PrivateKey) error {
	store := oci.OpenToPush(b.ref, c.warn)
	if err := checkTag(b.ref.Tag, b.plugin.Version); err != nil {
		return err
	}
	if err := checkOwner(ctx, store, b.plugin.Name); err != nil {
		return err
	}
	tagged, err := c.ensureContent(ctx, store, b)
	if err != nil {
		return err
	}
	if key != nil {
		b.signers = []Signer{{Key: sign.ID(&key.PublicKey)}}
		identity := b.ref.Repository()
		if b.ref.Dir != "" {
			identity = b.plugin.Name // the path is the author's own business
		}
		if err := sign.Push(ctx, store, key, identity, oci.Describe(types.OCIManifestSchema1, b.document)); err != nil {
			return err
		}
	}
	if tagged {
		return nil
	}
	// Registries delete what has no tag, and a lock may still pin this once the tag has moved on.
	if versionOf(b.ref.Tag) == "" && !b.hasOwnManifest() {
		if err := store.PutManifest(ctx, "bundle-"+oci.Digest(b.document).Hex[:12], b.document); err != nil {
			return err
		}
	}
	// The tag comes last, so that nobody finds the version before its signature.
	return store.PutManifest(ctx, b.ref.Tag, b.document)
}

// ensureContent pushes the bundle under its digest, unless its tag has these files already.
func (c *Client) ensureContent(ctx context.Context, store oci.Store, b *unpacked) (tagged bool, err error) {
	tagged, err = c.alreadyThere(ctx, store, b)
	denied := oci.IsDenied(err)
	if tagged || err != nil && !denied {
		return tagged, err
	}
	if err := c.pushContent(ctx, store, b); err != nil || !denied {
		return false, err
	}
	// Some registries answer "denied" for what is not there. The repository now is, so ask again.
	tagged, err = c.alreadyThere(ctx, store, b)
	if oci.IsDenied(err) {
		// If this login can read by digest, the tag is what is missing. If not, nobody can tell that it is free.
		_, err = store.Manifest(ctx, oci.Digest(b.document).String())
	}
	return tagged, err
}

// checkOwner keeps a plugin out of another's repository, where it would stand in the way of that one's updates for good.
func checkOwner(ctx context.Context, store oci.Store, name string) error {
	tags, _ := store.Tags(ctx) // the push reports a store that cannot be used
	versions := versionTags(tags)
	if slices.Contains(tags, latest) {
		versions = append(versions, latest)
	}
	if len(versions) > 0 {
		document, _ := store.Manifest(ctx, versions[0])
		if owner := artifact.Name(document); owner != "" && owner != name {
			return fmt.Errorf("the repository holds the plugin %q; give each plugin one of its own", owner)
		}
	}
	return nil
}

// alreadyThere reports whether the tag has these files, and fails if it is a version's and has others.
func (c *Client) alreadyThere(ctx context.Context, store oci.Store, b *unpacked) (bool, error) {
	document, err := store.Manifest(ctx, b.ref.Tag)
	if errors.Is(err, oci.ErrNotFound) || err == nil && versionOf(b.ref.Tag) == "" {
		return false, nil
	}
	if err != nil || oci.Digest(document) == oci.Digest(b.document) {
		return err == nil, err
	}
	// Another release of Go may compress the same files to other bytes.
	old, err := c.fetch(ctx, store, b.ref)
	if err != nil {
		return false, fmt.Errorf("the tag %s is taken: %w", b.ref.Tag, err)
	}
	defer old.close()
	if err := b.files.Differ(old.files); err != nil {
		return false, fmt.Errorf("version %s is already published, and since then %w; raise the version in %s", b.plugin.Version, err,
			map[bool]string{true: manifest.File, false: "its manifest, or publish it under the tag latest"}[b.hasOwnManifest()])
	}
	b.document = old.document
	return true, nil
}

func (c *Client) pushContent(ctx context.Context, store oci.Store, b *unpacked) error {
	file, err := os.Open(b.layerFile())
	if err != nil {
		return err
	}
	defer file.Close()
	if err := store.PutBlob(ctx, b.layer, upload{file, *c.meter(b.ref, b.layer.Size)}); err != nil {
		return err
	}
	if _, err := oci.PutAll(ctx, store, artifact.ConfigType, b.config); err != nil {
		return err
	}
	return store.PutManifest(ctx, "", b.document)
}

// upload reports how far a file has been read.
type upload struct {
	file  *os.File
	meter meter
}

func (u upload) ReadAt(p []byte, offset int64) (int, error) {
	n, err := u.file.ReadAt(p, offset)
	u.meter.done = offset
	_, _ = u.meter.Write(p[:n]) // it cannot fail
	return n, err
}
