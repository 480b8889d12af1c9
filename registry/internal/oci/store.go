// Package oci moves artifacts to and from a registry or a folder in the OCI image layout.
package oci

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// MaxDocument bounds a manifest and any other blob that is read into memory.
const MaxDocument = 4 << 20

// ErrNotFound is wrapped when a repository, a tag or a digest is not there.
var ErrNotFound = errors.New("not found")

// Store is one repository. It is safe for concurrent use.
type Store interface {
	// Manifest returns the manifest of a tag or a digest, and checks the digest.
	Manifest(ctx context.Context, version string) ([]byte, error)
	// Read hands a blob to use, perhaps again after a broken connection. The content is proven to be the
	// descriptor's only once Read returns nil.
	Read(ctx context.Context, blob v1.Descriptor, use func(io.Reader) error) error
	Tags(ctx context.Context) ([]string, error)
	// Referrers lists the manifests that may have this one as their subject.
	Referrers(ctx context.Context, subject v1.Hash) ([]v1.Descriptor, error)
	PutBlob(ctx context.Context, blob v1.Descriptor, content io.ReaderAt) error
	// PutManifest stores a manifest under a tag, or with none under its digest alone.
	PutManifest(ctx context.Context, tag string, data []byte) error
}

// Open returns the store that holds ref, and contacts nothing yet. warn is told of credentials that cannot be read.
func Open(ref Ref, warn func(string)) Store { return open(ref, transport.PullScope, warn) }

// OpenToPush is [Open] with a login that may also write.
func OpenToPush(ref Ref, warn func(string)) Store { return open(ref, transport.PushScope, warn) }

func open(ref Ref, access string, warn func(string)) Store {
	if ref.Dir != "" {
		return layout{Blobs(ref.Dir)}
	}
	return &repository{ref: ref, access: access, warn: warn, network: network()}
}

// Digest returns the digest of data.
func Digest(data []byte) v1.Hash {
	sum := sha256.Sum256(data)
	return v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(sum[:])}
}

// Sum returns the digest of what was written to a SHA-256.
func Sum(h hash.Hash) v1.Hash {
	return v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(h.Sum(nil))}
}

// Describe returns the descriptor of data.
func Describe(kind types.MediaType, data []byte) v1.Descriptor {
	return v1.Descriptor{MediaType: kind, Size: int64(len(data)), Digest: Digest(data)}
}

// Reader is the part of a [Store] that reads blobs.
type Reader interface {
	Read(ctx context.Context, blob v1.Descriptor, use func(io.Reader) error) error
}

// ReadAll returns a small blob.
func ReadAll(ctx context.Context, from Reader, blob v1.Descriptor) (data []byte, err error) {
	if blob.Size > MaxDocument {
		return nil, fmt.Errorf("the blob %s is past the limit of %d MB", blob.Digest, MaxDocument>>20)
	}
	err = from.Read(ctx, blob, func(r io.Reader) (err error) {
		data, err = io.ReadAll(r)
		return err
	})
	return data, err
}

// PutAll stores a small blob, and returns its descriptor.
func PutAll(ctx context.Context, s Store, kind types.MediaType, data []byte) (v1.Descriptor, error) {
	blob := Describe(kind, data)
	return blob, s.PutBlob(ctx, blob, bytes.NewReader(data))
}

// Encode returns a document that holds only strings, numbers and bytes, and so cannot fail, as JSON.
func Encode(document any) []byte {
	data, _ := json.Marshal(document)
	return data
}

// Decode reads a manifest or an index.
func Decode[T any](data []byte) (*T, error) {
	var document T
	if err := json.Unmarshal(data, &document); err != nil {
		return nil, fmt.Errorf("it is not an OCI document: %w", err)
	}
	return &document, nil
}

// entry returns a manifest as an index lists it, and its subject if it has one.
func entry(data []byte) (v1.Descriptor, *v1.Descriptor, error) {
	m, err := Decode[v1.Manifest](data)
	if err != nil {
		return v1.Descriptor{}, nil, err
	}
	d := Describe(m.MediaType, data)
	d.ArtifactType = m.ArtifactType
	if m.Subject != nil {
		d.Annotations = m.Annotations
	}
	return d, m.Subject, nil
}

func checkManifest(version string, data []byte) error {
	if want, err := ParseDigest(version); err == nil && Digest(data) != want {
		return wrongDigest(want, Digest(data))
	}
	return nil
}

func wrongDigest(want, got v1.Hash) error {
	return fmt.Errorf("wrong digest: the content stored as %s has %s, so it was damaged or altered", want, got)
}

// verified hands r to use, and then checks all of it. A fault of the content comes before use's own
// error, which it may have caused.
func verified(r io.Reader, blob v1.Descriptor, use func(io.Reader) error) error {
	m := &meter{r: io.LimitReader(r, blob.Size+1), hash: sha256.New()}
	err := use(m)
	_, _ = io.Copy(io.Discard, m) // the meter keeps the error
	switch {
	case m.size == blob.Size && Sum(m.hash) != blob.Digest:
		return wrongDigest(blob.Digest, Sum(m.hash))
	case m.err != io.EOF: //nolint:errorlint // only a bare EOF ends a stream
		return m.err
	case m.size != blob.Size:
		return fmt.Errorf("wrong size: the content stored as %s does not have its %d bytes, so it was damaged or altered", blob.Digest, blob.Size)
	}
	return err
}

type meter struct {
	r    io.Reader
	hash hash.Hash
	size int64
	err  error
}

func (m *meter) Read(p []byte) (n int, _ error) {
	if m.err == nil {
		n, m.err = m.r.Read(p)
		m.hash.Write(p[:n])
		m.size += int64(n)
	}
	return n, m.err
}
