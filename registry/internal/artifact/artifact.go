// Package artifact defines how a plugin is stored as an OCI artifact.
package artifact

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	loader "kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/registry/internal/archive"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/oci"
)

// The media types.
const (
	Type       = "application/vnd.kcode.plugin.v1"
	ConfigType = "application/vnd.kcode.plugin.config.v1+json"
	LayerType  = "application/vnd.kcode.plugin.layer.v1.tar+gzip"
	// MarketplaceType is that of a catalog of plugins.
	MarketplaceType = "application/vnd.kcode.marketplace.v1"
)

const (
	titleAnnotation   = "org.opencontainers.image.title"
	versionAnnotation = "org.opencontainers.image.version"
)

// Config repeats what the layer holds, so that installed files can be checked with no unpacking. A
// bundle from another tool may leave any of it out, but what it says must be true.
type Config struct {
	Name    string          `json:"name"`
	Version string          `json:"version"`
	Kind    string          `json:"kind"`
	Grants  manifest.Grants `json:"grants"`
	Files   archive.Files   `json:"files"`
}

// Build returns the OCI manifest and the config of a plugin. They hold no time and no path.
//
// Only a published plugin.toml has its kind and grants repeated. Elsewhere they are kcode's reading of the files,
// which a later release may improve, and that release must still take the bundle, or make the same digest.
func Build(plugin *manifest.Manifest, files archive.Files, layer v1.Descriptor, publishing bool) (document, config []byte) {
	stated := Config{Name: plugin.Name, Version: plugin.Version, Files: files}
	if _, isOwn := files[manifest.File]; isOwn && publishing {
		stated.Kind, stated.Grants = plugin.Kind, append(manifest.Grants{}, plugin.Grants...)
	}
	config = oci.Encode(stated)
	// oras saves a layer under its title.
	layer.Annotations = map[string]string{titleAnnotation: plugin.Name + ".tar.gz"}
	annotations := map[string]string{titleAnnotation: plugin.Name, versionAnnotation: plugin.Version}
	if plugin.Description != "" {
		annotations["org.opencontainers.image.description"] = plugin.Description
	}
	return oci.Encode(v1.Manifest{
		SchemaVersion: 2, MediaType: types.OCIManifestSchema1, ArtifactType: Type,
		Config: oci.Describe(ConfigType, config), Layers: []v1.Descriptor{layer}, Annotations: annotations,
	}), config
}

// Parse reads an OCI manifest, and refuses all but a plugin's.
func Parse(document []byte) (*v1.Manifest, error) {
	m, err := oci.Decode[v1.Manifest](document)
	if err != nil {
		return nil, err
	}
	switch kind := cmp.Or(m.ArtifactType, string(m.Config.MediaType)); {
	case kind == Type || kind == ConfigType:
	case m.MediaType.IsIndex() || m.Config.MediaType.IsConfig() && m.ArtifactType == "":
		return nil, errors.New("it is a container image, not a kcode plugin; check the reference")
	case kind == MarketplaceType:
		return nil, errors.New("it is a marketplace; add it with `kcode plugins marketplace add`")
	case strings.HasPrefix(kind, "application/vnd.kcode.plugin."):
		return nil, fmt.Errorf("it has the newer format %.100q; upgrade kcode", kind)
	default:
		return nil, fmt.Errorf("it has the type %.100q, and a kcode plugin has %s; check the reference", kind, Type)
	}
	switch {
	case len(m.Layers) != 1 || m.Layers[0].MediaType != LayerType:
		return nil, fmt.Errorf("a plugin has exactly one layer, of the type %s", LayerType)
	case m.Layers[0].Size > archive.MaxStream:
		return nil, fmt.Errorf("it has %d MB, past the limit of %d MB", m.Layers[0].Size>>20, archive.MaxBytes>>20)
	case m.Layers[0].Digest.Algorithm != "sha256" || m.Config.Digest.Algorithm != "sha256":
		return nil, errors.New("its config and its layer each need a sha256 digest")
	}
	return m, nil
}

// Name returns the plugin that an OCI manifest says it is, or "".
func Name(document []byte) string {
	if m, err := Parse(document); err == nil {
		return m.Annotations[titleAnnotation]
	}
	return ""
}

// ParseConfig reads a config.
func ParseConfig(data []byte) (*Config, error) {
	var config Config
	if err := json.Unmarshal(data, &config); err != nil {
		return nil, fmt.Errorf("its config cannot be read: %w", err)
	}
	return &config, nil
}

// ReadPlugin reads the plugin.toml in a bundle's folder, and checks that the code it implies is there.
// For a bundle with a marker in its place, it returns what the loader makes of the files.
func ReadPlugin(dir string, files archive.Files) (*manifest.Manifest, error) {
	_, isOwn := files[manifest.File]
	isMarked := disk.Exists(filepath.Join(dir, archive.MarkerDir))
	switch {
	case isOwn && isMarked:
		return nil, fmt.Errorf("it has both a %s and a %s, and may have only one", manifest.File, archive.MarkerDir)
	case isMarked:
		return readMarked(dir)
	case !isOwn:
		return nil, fmt.Errorf("it has no %s at its root", manifest.File)
	}
	text, err := disk.Read(filepath.Join(dir, manifest.File), 1<<20)
	if err != nil {
		return nil, err
	}
	plugin, err := manifest.Parse(manifest.File, text)
	if err != nil {
		return nil, err
	}
	entry := map[string]string{"Lua": "main.lua", "Wasm": "main.wasm"}[plugin.Kind]
	if _, found := files[entry]; entry != "" && !found {
		return nil, fmt.Errorf("a %s plugin needs the file %s", plugin.Kind, entry)
	}
	return plugin, nil
}

func readMarked(dir string) (*manifest.Manifest, error) {
	m, err := loader.ReadManifest(dir)
	if err != nil { // a scratch folder's name tells the user nothing
		return nil, errors.New(strings.ReplaceAll(err.Error(), dir+string(filepath.Separator), ""))
	}
	return m, manifest.CheckName(m.Name)
}

// Agree says how the outside of a bundle, which is all that a registry shows, misstates its inside.
func Agree(m *v1.Manifest, config *Config, plugin *manifest.Manifest, files archive.Files) error {
	type fact struct{ what, stated, actual string }
	facts := []fact{
		{"name", config.Name, plugin.Name}, {"version", config.Version, plugin.Version}, {"kind", config.Kind, plugin.Kind},
		{"name", m.Annotations[titleAnnotation], plugin.Name}, {"version", m.Annotations[versionAnnotation], plugin.Version},
	}
	if config.Grants != nil && len(config.Grants.Beyond(plugin.Grants))+len(plugin.Grants.Beyond(config.Grants)) > 0 {
		facts = append(facts, fact{"grants", config.Grants.String(), plugin.Grants.String()})
	}
	for _, f := range facts {
		if f.stated != "" && f.stated != f.actual {
			return fmt.Errorf("its OCI manifest gives the %s %.300q, but its %s has %.300q", f.what, f.stated, manifest.File, f.actual)
		}
	}
	if err := files.Differ(config.Files); config.Files != nil && err != nil {
		return fmt.Errorf("its files are not those that its config lists: %w", err)
	}
	return nil
}
