package marketplace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/foreign"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/support/record"
	"kcode.invalid/kcode.git/core/support/suggest"
	"kcode.invalid/kcode.git/registry/internal/archive"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/oci"
	"kcode.invalid/kcode.git/registry/internal/upstream"
)

const version = 1

// Marketplace is a catalog, and where it came from. It is stored as one file.
type Marketplace struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	// Files is set for a folder or a repository, with the commit that the catalog was read at.
	// Pinned says that the user asked for that commit.
	Files  upstream.Source `json:"files,omitzero"`
	Pinned bool            `json:"pinned,omitempty"`
	// Reference is set for an OCI artifact.
	Reference string `json:"reference,omitempty"`
	// URL is set for a catalog's file on the web.
	URL string `json:"url,omitempty"`
	// Catalog is not stored for a folder, which is read each time.
	Catalog *Catalog `json:"catalog,omitempty"`
}

// Source returns what the user would type to add it.
func (m *Marketplace) Source() string {
	return cmp.Or(m.Reference, m.URL, m.following().String())
}

// Repository returns the Reference with no tag or digest.
func (m *Marketplace) Repository() string {
	ref, _ := oci.ParseRef(m.Reference) // it was parsed when it was added
	return ref.Repository()
}

// following returns the source to ask for the newest catalog.
func (m *Marketplace) following() upstream.Source {
	s := m.Files
	if !m.Pinned {
		s.Commit = ""
	}
	return s
}

// Store is the folder of the marketplaces that the user has added.
type Store struct {
	Dir string
	// GitCache is for [upstream.Open].
	GitCache string
	// Warn is told of a marketplace that cannot be read, and of credentials.
	Warn func(string)
}

// Fetch reads the newest catalog of a marketplace that has its Files, its Reference or its URL.
func (s Store) Fetch(ctx context.Context, m *Marketplace) (err error) {
	var catalog *Catalog
	switch {
	case m.Reference != "":
		catalog, err = pull(ctx, m.Reference, s.Warn)
	case m.URL != "":
		catalog, err = download(ctx, m.URL)
	default:
		catalog, err = s.readFiles(ctx, m)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", m.Source(), err)
	}
	m.Version, m.Catalog = version, catalog
	if m.Name == "" { // it keeps the name that locks know it by
		m.Name = catalog.Name
	}
	catalog.Name = m.Name
	return nil
}

func (s Store) readFiles(ctx context.Context, m *Marketplace) (*Catalog, error) {
	files, err := upstream.Open(ctx, s.GitCache, m.following())
	if err != nil {
		return nil, err
	}
	defer files.Close()
	name := File(files.Tree, m.Files.Path)
	if name == "" {
		return nil, errors.New("it has no .claude-plugin/marketplace.json; if it is one plugin, use `kcode plugins install`")
	}
	data, err := archive.ReadFile(files.Tree, name, maxCatalog)
	if err != nil {
		return nil, err
	}
	m.Files.Commit = files.Commit
	return Parse(name, data)
}

func (s Store) path(name string) string { return filepath.Join(s.Dir, name+".json") }

// Save adds a marketplace, or replaces the one of its name.
func (s Store) Save(m *Marketplace) error {
	stored := *m
	if m.Files.Dir != "" {
		stored.Catalog = nil
	}
	return record.Write(s.path(m.Name), stored)
}

// Names lists the marketplaces.
func (s Store) Names() (names []string) {
	entries, err := os.ReadDir(s.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.Warn(err.Error())
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".json"); ok && manifest.CheckName(name) == nil {
			names = append(names, name)
		}
	}
	return names
}

func (s Store) known(name string) (string, error) {
	if name = foreign.Name(name); manifest.CheckName(name) == nil && disk.Exists(s.path(name)) {
		return name, nil
	}
	hint := cmp.Or(suggest.Hint(name, s.Names()), "; add it with `kcode plugins marketplace add SOURCE`")
	return "", fmt.Errorf("the marketplace %.80q has not been added%s", name, hint)
}

// Stored returns a marketplace as it was saved, so with no catalog if it is a folder.
func (s Store) Stored(name string) (*Marketplace, error) {
	name, err := s.known(name)
	if err != nil {
		return nil, err
	}
	data, err := disk.Read(s.path(name), 2*maxCatalog)
	if err != nil {
		return nil, err
	}
	m := &Marketplace{}
	err = foreign.Decode(s.path(name), data, m)
	switch {
	case m.Version > version:
		return nil, record.Newer(s.path(name), m.Version, version)
	case err != nil || m.Name != name || m.Catalog == nil && m.Files.Dir == "":
		return nil, fmt.Errorf("%s is damaged; run `kcode plugins marketplace remove %s`, and add it again", s.path(name), name)
	}
	return m, nil
}

// Load returns a marketplace with its catalog, and contacts nothing.
func (s Store) Load(ctx context.Context, name string) (*Marketplace, error) {
	m, err := s.Stored(name)
	if err == nil && m.Files.Dir != "" {
		err = s.Fetch(ctx, m)
	}
	return m, err
}

// LoadAll warns of the marketplaces that it cannot read.
func (s Store) LoadAll(ctx context.Context) (all []*Marketplace) {
	for _, name := range s.Names() {
		if m, err := s.Load(ctx, name); err != nil {
			s.Warn(fmt.Sprintf("the marketplace %s is left out: %v", name, err))
		} else {
			all = append(all, m)
		}
	}
	return all
}

// Remove forgets a marketplace.
func (s Store) Remove(name string) error {
	name, err := s.known(name)
	if err != nil {
		return err
	}
	return os.Remove(s.path(name))
}
