package sign

import (
	"context"
	"crypto/ecdsa"
	"encoding/base64"
	"errors"
	"slices"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"kcode.invalid/kcode.git/registry/internal/oci"
)

const (
	claimLayer      = "application/vnd.dev.cosign.simplesigning.v1+json"
	valueAnnotation = "dev.cosignproject.cosign/signature"
	bundleType      = "application/vnd.dev.sigstore.bundle.v0.3+json"
	emptyType       = "application/vnd.oci.empty.v1+json"

	// Max bounds the signatures that are read in each layout, and maxSize each of them.
	Max     = 64
	maxSize = 256 << 10
)

// sigstoreBundle is the blob of the newer layout.
type sigstoreBundle struct {
	MediaType string `json:"mediaType"`
	Material  struct {
		PublicKey struct {
			Hint string `json:"hint"`
		} `json:"publicKey"`
	} `json:"verificationMaterial"`
	Envelope struct {
		Payload     []byte          `json:"payload"`
		PayloadType string          `json:"payloadType"`
		Signatures  []envelopeValue `json:"signatures"`
	} `json:"dsseEnvelope"`
}

type envelopeValue struct {
	Sig []byte `json:"sig"`
}

func tagOf(digest v1.Hash) string { return digest.Algorithm + "-" + digest.Hex + ".sig" }

// Push signs a manifest, beside the signatures that it has. It writes both layouts: the referrer is
// what cosign 3 reads first and `oras cp -r` copies, and the tag serves cosign 2 and copies by tag.
func Push(ctx context.Context, store oci.Store, key *ecdsa.PrivateKey, repository string, manifest v1.Descriptor) error {
	if err := pushReferrer(ctx, store, key, manifest); err != nil {
		return err
	}
	return pushTagged(ctx, store, key, repository, manifest.Digest)
}

func pushReferrer(ctx context.Context, store oci.Store, key *ecdsa.PrivateKey, manifest v1.Descriptor) error {
	s, err := newStatement(key, manifest.Digest)
	if err != nil {
		return err
	}
	b := sigstoreBundle{MediaType: bundleType}
	b.Material.PublicKey.Hint = s.Key
	b.Envelope.Payload, b.Envelope.PayloadType, b.Envelope.Signatures = s.Payload, s.PayloadType, []envelopeValue{{s.Value}}
	config, err := oci.PutAll(ctx, store, emptyType, []byte("{}"))
	if err != nil {
		return err
	}
	layer, err := oci.PutAll(ctx, store, bundleType, oci.Encode(b))
	if err != nil {
		return err
	}
	return store.PutManifest(ctx, "", oci.Encode(v1.Manifest{
		SchemaVersion: 2, MediaType: types.OCIManifestSchema1, ArtifactType: bundleType,
		Config: config, Layers: []v1.Descriptor{layer}, Subject: &manifest,
		Annotations: map[string]string{"dev.sigstore.bundle.content": "dsse-envelope", "dev.sigstore.bundle.predicateType": predicateType},
	}))
}

func pushTagged(ctx context.Context, store oci.Store, key *ecdsa.PrivateKey, repository string, digest v1.Hash) error {
	s, err := newClaim(key, repository, digest)
	if err != nil {
		return err
	}
	layers, err := layersOf(ctx, store, tagOf(digest))
	if err != nil {
		return err
	}
	value := base64.StdEncoding.EncodeToString(s.Value)
	if slices.ContainsFunc(layers, func(l v1.Descriptor) bool { return l.Annotations[valueAnnotation] == value }) {
		return nil
	}
	layer, err := oci.PutAll(ctx, store, claimLayer, s.Payload)
	if err != nil {
		return err
	}
	layer.Annotations = map[string]string{valueAnnotation: value}
	layers = append(layers, layer)
	// cosign treats this manifest as an image, whose config lists the layers.
	image := v1.ConfigFile{RootFS: v1.RootFS{Type: "layers"}}
	for _, l := range layers {
		image.RootFS.DiffIDs = append(image.RootFS.DiffIDs, l.Digest)
	}
	config, err := oci.PutAll(ctx, store, types.OCIConfigJSON, oci.Encode(image))
	if err != nil {
		return err
	}
	return store.PutManifest(ctx, tagOf(digest), oci.Encode(v1.Manifest{SchemaVersion: 2, MediaType: types.OCIManifestSchema1,
		Config: config, Layers: layers}))
}

// layersOf returns none for a manifest that is not there.
func layersOf(ctx context.Context, store oci.Store, version string) ([]v1.Descriptor, error) {
	data, err := store.Manifest(ctx, version)
	if errors.Is(err, oci.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	m, err := oci.Decode[v1.Manifest](data)
	if err != nil {
		return nil, err
	}
	return m.Layers, nil
}

// Pull returns the signatures that claim to be of a digest. Beside an error it returns those that it
// could read, so that one broken signature does not hide a good one.
func Pull(ctx context.Context, store oci.Store, digest v1.Hash) ([]Signature, error) {
	var tagged, referred findings
	var work sync.WaitGroup
	work.Go(func() { tagged.readLayers(ctx, store, tagged.layersOf(ctx, store, tagOf(digest))) })
	referred.readReferrers(ctx, store, digest)
	work.Wait()
	referred.fail(tagged.err)
	all := slices.Concat(newest(referred.signatures), newest(tagged.signatures))
	return slices.DeleteFunc(all, func(s Signature) bool { return !s.covers(digest) }), referred.err
}

// findings holds the signatures that could be read in one layout, and the first failure.
type findings struct {
	signatures []Signature
	err        error
}

func (f *findings) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *findings) layersOf(ctx context.Context, store oci.Store, version string) []v1.Descriptor {
	layers, err := layersOf(ctx, store, version)
	f.fail(err)
	return layers
}

func (f *findings) readReferrers(ctx context.Context, store oci.Store, digest v1.Hash) {
	referrers, err := store.Referrers(ctx, digest)
	f.fail(err)
	// Some registries list the config's type in place of the artifact's.
	referrers = slices.DeleteFunc(referrers, func(d v1.Descriptor) bool {
		return !slices.Contains([]string{bundleType, emptyType, ""}, d.ArtifactType)
	})
	var layers []v1.Descriptor
	for _, referrer := range newest(referrers) {
		layers = append(layers, f.layersOf(ctx, store, referrer.Digest.String())...)
	}
	f.readLayers(ctx, store, layers)
}

func newest[T any](list []T) []T { return list[max(len(list)-Max, 0):] }

func (f *findings) readLayers(ctx context.Context, store oci.Store, layers []v1.Descriptor) {
	layers = slices.DeleteFunc(layers, func(l v1.Descriptor) bool {
		return l.Size > maxSize || l.MediaType != claimLayer && l.MediaType != bundleType
	})
	for _, layer := range newest(layers) {
		data, err := oci.ReadAll(ctx, store, layer)
		if err != nil {
			f.fail(err)
			continue
		}
		f.signatures = append(f.signatures, parse(layer, data)...)
	}
}

func parse(layer v1.Descriptor, data []byte) (found []Signature) {
	if layer.MediaType == claimLayer {
		if value, err := base64.StdEncoding.DecodeString(layer.Annotations[valueAnnotation]); err == nil {
			found = append(found, Signature{Payload: data, Value: value})
		}
	} else if b, err := oci.Decode[sigstoreBundle](data); err == nil && b.Envelope.PayloadType != "" {
		for _, value := range newest(b.Envelope.Signatures) {
			found = append(found, Signature{b.Envelope.PayloadType, b.Envelope.Payload, value.Sig, b.Material.PublicKey.Hint})
		}
	}
	return found
}
