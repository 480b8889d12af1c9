package marketplace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"kcode.invalid/kcode.git/registry/internal/artifact"
	"kcode.invalid/kcode.git/registry/internal/oci"
)

const (
	layerType = "application/vnd.kcode.marketplace.catalog.v1+json"
	emptyType = "application/vnd.oci.empty.v1+json"
)

// Prepare readies a store for [Push], before plugins are published below it: a folder becomes a
// layout only while it is empty. It refuses a repository that holds a plugin.
func Prepare(ctx context.Context, store oci.Store) error {
	tags, _ := store.Tags(ctx) // the push reports a store that cannot be used
	if len(tags) > 0 {
		document, _ := store.Manifest(ctx, tags[0])
		if name := artifact.Name(document); name != "" {
			return fmt.Errorf("the repository holds the plugin %q; give the marketplace one of its own", name)
		}
	}
	_, err := oci.PutAll(ctx, store, emptyType, []byte("{}"))
	return err
}

// Push stores a catalog as an OCI artifact, under the reference's tag or else "latest", and returns its digest.
func Push(ctx context.Context, store oci.Store, tag string, c *Catalog) (v1.Hash, error) {
	config, err := oci.PutAll(ctx, store, emptyType, []byte("{}"))
	if err != nil {
		return v1.Hash{}, err
	}
	layer, err := oci.PutAll(ctx, store, layerType, oci.Encode(c))
	if err != nil {
		return v1.Hash{}, err
	}
	layer.Annotations = map[string]string{"org.opencontainers.image.title": "marketplace.json"}
	document := oci.Encode(v1.Manifest{
		SchemaVersion: 2, MediaType: types.OCIManifestSchema1, ArtifactType: artifact.MarketplaceType,
		Config: config, Layers: []v1.Descriptor{layer},
	})
	return oci.Digest(document), store.PutManifest(ctx, cmp.Or(tag, "latest"), document)
}

func pull(ctx context.Context, reference string, warn func(string)) (*Catalog, error) {
	ref, err := oci.ParseRef(reference)
	if err != nil {
		return nil, err
	}
	store := oci.Open(ref, warn)
	document, err := store.Manifest(ctx, cmp.Or(ref.Version(), "latest"))
	if err != nil {
		return nil, err
	}
	m, err := oci.Decode[v1.Manifest](document)
	switch {
	case err != nil:
		return nil, err
	case m.ArtifactType != artifact.MarketplaceType || len(m.Layers) != 1:
		return nil, errors.New("it is not a marketplace that `kcode plugins publish` made; if it is one plugin, use `kcode plugins install`")
	case m.Layers[0].Size > maxCatalog:
		return nil, fmt.Errorf("its catalog is past the limit of %d MB", maxCatalog>>20)
	}
	var data []byte
	err = store.Read(ctx, m.Layers[0], func(r io.Reader) (err error) {
		data, err = io.ReadAll(r)
		return err
	})
	if err != nil {
		return nil, err
	}
	return Parse("marketplace.json", data)
}
