// Package cache keeps the bundles that were installed, by digest. It checks whatever it reads against
// that digest, so damage to it costs a download and no more.
package cache

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"kcode.invalid/kcode.git/core/support/record"
	"kcode.invalid/kcode.git/registry/internal/archive"
	"kcode.invalid/kcode.git/registry/internal/artifact"
	"kcode.invalid/kcode.git/registry/internal/oci"
	"kcode.invalid/kcode.git/registry/internal/sign"
)

const (
	version = 1
	// unusedFor is how long a bundle stays once nothing uses it, as on another branch of a project.
	unusedFor = 30 * 24 * time.Hour
	// abandonedAfter is when a scratch folder is taken to be that of a killed process.
	abandonedAfter = 24 * time.Hour
)

// Cache is a folder. Several processes may use it at once.
type Cache struct{ oci.Blobs }

// At returns the cache in dir, which need not exist.
func At(dir string) Cache { return Cache{oci.Blobs(dir)} }

func (c Cache) path(parts ...string) string {
	return filepath.Join(string(c.Blobs), filepath.Join(parts...))
}

// Record is what is known of a bundle beyond its content.
type Record struct {
	Version int `json:"version"`
	// Sources are the repositories that have served it. A lock is editable, and its word is not enough.
	Sources    []string         `json:"sources"`
	Signatures []sign.Signature `json:"signatures"`
}

// Record returns an empty record for a bundle that is not here.
func (c Cache) Record(digest v1.Hash) (r Record, err error) {
	err = record.Read(c.path("records", digest.Hex+".json"), version, &r)
	return r, err
}

// Note adds to a bundle's record. Its blobs must be here, and have been found to agree.
func (c Cache) Note(digest v1.Hash, source string, signatures []sign.Signature) error {
	old, _ := c.Record(digest) // one that cannot be read is made afresh
	r := Record{Version: version, Sources: slices.Compact(slices.Sorted(slices.Values(append(old.Sources, source))))}
	for _, s := range slices.Concat(signatures, old.Signatures) {
		if len(r.Signatures) < 4*sign.Max && !slices.ContainsFunc(r.Signatures, func(have sign.Signature) bool {
			return bytes.Equal(oci.Encode(have), oci.Encode(s))
		}) {
			r.Signatures = append(r.Signatures, s)
		}
	}
	return record.Write(c.path("records", digest.Hex+".json"), r)
}

func (c Cache) manifest(digest v1.Hash) (*v1.Manifest, error) {
	document, err := c.Document(digest)
	if err != nil {
		return nil, err
	}
	return artifact.Parse(document)
}

// Files lists a bundle's files: from its config, which the digest covers too, or else from its layer.
func (c Cache) Files(ctx context.Context, digest v1.Hash) (archive.Files, error) {
	m, err := c.manifest(digest)
	if err != nil {
		return nil, err
	}
	data, err := oci.ReadAll(ctx, c, m.Config)
	if err != nil {
		return nil, err
	}
	config, err := artifact.ParseConfig(data)
	if err != nil {
		return nil, err
	}
	if config.Files == nil {
		err = c.Read(ctx, m.Layers[0], func(r io.Reader) (err error) {
			config.Files, err = archive.Unpack(r, "")
			return err
		})
	}
	return config.Files, err
}

// Scratch makes a private folder on the cache's file system, which the caller removes.
func (c Cache) Scratch() (string, error) {
	if err := os.MkdirAll(c.path("scratch"), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(c.path("scratch"), "")
}

// Prune drops what has long been unused. It keeps the bundles in use, and starts their time anew.
// It reports no failure, since the next call tries again.
func (c Cache) Prune(used []v1.Hash) {
	now := time.Now()
	for _, digest := range used {
		if m, err := c.manifest(digest); err == nil {
			for _, path := range []string{c.Path(digest), c.Path(m.Config.Digest), c.Path(m.Layers[0].Digest),
				c.path("records", digest.Hex+".json")} {
				_ = os.Chtimes(path, now, now)
			}
		}
	}
	for dir, age := range map[string]time.Duration{c.path("blobs", "sha256"): unusedFor, c.path("records"): unusedFor,
		c.path("scratch"): abandonedAfter} {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && now.Sub(info.ModTime()) > age {
				_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
			}
		}
	}
}
