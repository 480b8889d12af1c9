package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/codemode"
	"kcode.invalid/kcode.git/codemode/internal/catalog"
	"kcode.invalid/kcode.git/core/support/record"
)

const (
	metadataFile    = "catalog-metadata.json"
	metadataVersion = 2
	catalogFile     = "tools.d.ts"
)

type metadata struct {
	SchemaVersion   int            `json:"schemaVersion"`
	Status          string         `json:"status"`
	ServerName      string         `json:"serverName"`
	CatalogRevision *string        `json:"catalogRevision"`
	Sources         []sourceStatus `json:"sources"`
	Declarations    []declaration  `json:"declarations"`
	GeneratedFiles  []string       `json:"generatedFiles"`
}

type sourceStatus struct {
	Source    string `json:"source"`
	Status    string `json:"status"`
	ToolCount int    `json:"toolCount"`
}

type declaration struct {
	Path      string   `json:"path"`
	Scope     string   `json:"scope"`
	ToolCount int      `json:"toolCount"`
	Source    string   `json:"source,omitempty"`
	Prefixes  []string `json:"prefixes,omitempty"`
}

// references is the generated part of a skill's references folder.
type references struct {
	metadata
	files map[string][]byte
}

func newReferences(server, status string) *references {
	return &references{
		metadata: metadata{SchemaVersion: metadataVersion, Status: status, ServerName: server, Sources: []sourceStatus{},
			Declarations: []declaration{}},
		files: map[string][]byte{},
	}
}

// add files a declaration under a name that is safe, and unique even where letter case is ignored.
func (r *references) add(d declaration, text string, nameParts ...string) {
	stem := "tools"
	for _, part := range nameParts {
		stem += "." + cmp.Or(slug(part), "other")
	}
	d.Path = stem + ".d.ts"
	for n := 2; r.files[d.Path] != nil; n++ {
		d.Path = fmt.Sprintf("%s-%d.d.ts", stem, n)
	}
	r.files[d.Path] = []byte(text)
	r.Declarations = append(r.Declarations, d)
}

// finish returns the files, with the metadata that lists them.
func (r *references) finish() map[string][]byte {
	r.files[metadataFile] = nil
	r.GeneratedFiles = slices.Sorted(maps.Keys(r.files))
	r.files[metadataFile] = pretty(r.metadata)
	return r.files
}

func pendingReferences(server string) map[string][]byte {
	r := newReferences(server, "pending")
	r.files[catalogFile] = []byte("// Pending: run `kcode codemode sync` on the package. Until then, use search_tools.\n")
	return r.finish()
}

// Sync rewrites the declarations of the package in dir, all or nothing, and returns how many tools
// they hold. It refuses while a source is unavailable. Files that it did not write are kept.
func Sync(dir string, sources ...codemode.Source) (tools int, err error) {
	folder, old, err := findReferences(dir)
	if err != nil {
		return 0, err
	}
	var inputs []catalog.Input
	for _, s := range sources {
		if s.Err != nil {
			return 0, fmt.Errorf("the source %q is unavailable, so the declarations were left as they are: %w", s.Name, s.Err)
		}
		inputs = append(inputs, catalog.Input(s))
	}
	fresh := declare(old.ServerName, catalog.New(1, inputs, nil))
	return fresh.Declarations[0].ToolCount, replaceDir(folder, func(staged string) error {
		if err := os.CopyFS(staged, os.DirFS(folder)); err != nil {
			return err
		}
		for _, name := range old.GeneratedFiles {
			// The list is editable text, so only names that Sync could have made are believed.
			if name == filepath.Base(name) && (name == metadataFile || strings.HasPrefix(name, "tools.") && strings.HasSuffix(name, ".d.ts")) {
				if err := os.Remove(filepath.Join(staged, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
					return err
				}
			}
		}
		return writeFiles(staged, fresh.finish())
	})
}

func findReferences(dir string) (folder string, m metadata, err error) {
	pattern := "skills/*/references/" + metadataFile
	found, _ := fs.Glob(os.DirFS(dir), pattern) // the pattern is valid
	if len(found) != 1 {
		return "", m, fmt.Errorf("%s must hold one %s, as `kcode codemode new --agent-plugin` writes it, and has %d; "+
			"`kcode codemode types` prints declarations for any configuration", dir, pattern, len(found))
	}
	path := filepath.Join(dir, found[0])
	if err = readJSON(path, &m); err == nil && m.SchemaVersion > metadataVersion {
		err = record.Newer(path, m.SchemaVersion, metadataVersion)
	}
	return filepath.Dir(path), m, err
}

func declare(server string, c *catalog.Catalog) *references {
	r := newReferences(server, "ready")
	r.CatalogRevision = &c.Revision
	r.add(declaration{Scope: "catalog"}, c.Declarations(c.Sources...))
	for _, s := range c.Sources {
		r.Declarations[0].ToolCount += len(s.Tools)
		r.Sources = append(r.Sources, sourceStatus{s.Name, "healthy", len(s.Tools)})
		text := func(tools []*catalog.Tool) string { return c.Declarations(&catalog.Source{Name: s.Name, Tools: tools}) }
		r.add(declaration{Scope: "source", Source: s.Name, ToolCount: len(s.Tools)}, text(s.Tools), s.Name)

		fits := fitsOneShard(s.Tools, text)
		if fits(s.Tools) {
			continue
		}
		for _, part := range split(s.Tools, 0, fits) {
			r.add(declaration{Scope: "prefix", Source: s.Name, ToolCount: len(part.tools), Prefixes: part.prefixes}, text(part.tools), s.Name,
				part.name)
		}
	}
	return r
}
