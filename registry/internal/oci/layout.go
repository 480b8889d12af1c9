package oci

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"kcode.invalid/kcode.git/registry/internal/disk"
)

// Blobs is a folder that keeps blobs by their digest, as an image layout does.
type Blobs string

// Path returns a blob's file.
func (b Blobs) Path(digest v1.Hash) string {
	return filepath.Join(string(b), "blobs", digest.Algorithm, digest.Hex)
}

// Read is [Store.Read].
func (b Blobs) Read(_ context.Context, blob v1.Descriptor, use func(io.Reader) error) error {
	file, err := disk.Open(b.Path(blob.Digest))
	if err != nil {
		return err
	}
	defer file.Close()
	return verified(file, blob, use)
}

// Document returns a small blob whose size is not known.
func (b Blobs) Document(digest v1.Hash) ([]byte, error) {
	data, err := disk.Read(b.Path(digest), MaxDocument)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	return data, checkManifest(digest.String(), data)
}

// Put stores a small blob.
func (b Blobs) Put(data []byte) error {
	return disk.Write(b.Path(Digest(data)), bytes.NewReader(data))
}

const (
	// LayoutMarker is the file that marks a folder as an image layout.
	LayoutMarker  = "oci-layout"
	tagAnnotation = "org.opencontainers.image.ref.name"
)

type layout struct{ Blobs }

func (l layout) file(name string) string { return filepath.Join(string(l.Blobs), name) }

func (l layout) index() (*v1.IndexManifest, error) {
	data, err := disk.Read(l.file("index.json"), MaxDocument)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: there is no %s", ErrNotFound, l.file("index.json"))
	}
	if err != nil {
		return nil, err
	}
	index, err := Decode[v1.IndexManifest](data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l.file("index.json"), err)
	}
	return index, nil
}

func (l layout) Manifest(_ context.Context, version string) ([]byte, error) {
	if digest, err := ParseDigest(version); err == nil {
		return l.Document(digest)
	}
	index, err := l.index()
	if err != nil {
		return nil, err
	}
	for _, d := range index.Manifests {
		if d.Annotations[tagAnnotation] == version {
			return l.Document(d.Digest)
		}
	}
	return nil, ErrNotFound
}

func (l layout) Tags(context.Context) (tags []string, err error) {
	index, err := l.index()
	if err != nil {
		return nil, err
	}
	for _, d := range index.Manifests {
		if tag := d.Annotations[tagAnnotation]; tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags, nil
}

func (l layout) Referrers(_ context.Context, subject v1.Hash) (found []v1.Descriptor, err error) {
	index, err := l.index()
	if err != nil {
		return nil, err
	}
	for _, listed := range index.Manifests {
		data, _ := l.Document(listed.Digest) // another artifact's damage is not this one's
		if d, of, err := entry(data); err == nil && of != nil && of.Digest == subject {
			found = append(found, d)
		}
	}
	return found, nil
}

// create makes the folder a layout, unless it is in other use.
func (l layout) create() error {
	entries, _ := os.ReadDir(string(l.Blobs))
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == LayoutMarker }) {
		return nil
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name()[0] != '.' }) {
		return fmt.Errorf("%s holds other files; name a new or an empty folder", l.Blobs)
	}
	if err := os.MkdirAll(string(l.Blobs), 0o755); err != nil {
		return err
	}
	// Written in place, since it is also what writers lock.
	return os.WriteFile(l.file(LayoutMarker), []byte(`{"imageLayoutVersion":"1.0.0"}`), 0o644)
}

func (l layout) PutBlob(_ context.Context, blob v1.Descriptor, content io.ReaderAt) error {
	if err := l.create(); err != nil {
		return err
	}
	return disk.Write(l.Path(blob.Digest), io.NewSectionReader(content, 0, blob.Size))
}

func (l layout) PutManifest(ctx context.Context, tag string, data []byte) error {
	d, _, err := entry(data)
	if err != nil {
		return err
	}
	if err := l.PutBlob(ctx, d, bytes.NewReader(data)); err != nil {
		return err
	}
	lock := flock.New(l.file(LayoutMarker))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	index, err := l.index()
	if errors.Is(err, ErrNotFound) {
		index = &v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex}
	} else if err != nil {
		return err
	}
	if tag != "" {
		d.Annotations = map[string]string{tagAnnotation: tag}
	}
	// An entry with no tag is needed only while no tag names that manifest.
	index.Manifests = slices.DeleteFunc(index.Manifests, func(old v1.Descriptor) bool {
		oldTag := old.Annotations[tagAnnotation]
		return oldTag == "" && old.Digest == d.Digest || tag != "" && oldTag == tag
	})
	index.Manifests = append(index.Manifests, d)
	return disk.Write(l.file("index.json"), bytes.NewReader(Encode(index)))
}
