// Package marketplace reads catalogs of plugins in Claude Code's and Codex's formats, keeps the list of those
// that the user has added, and searches them. It fetches no plugin.
package marketplace

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/foreign"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/support/suggest"
	"kcode.invalid/kcode.git/core/support/textfile"
	"kcode.invalid/kcode.git/registry/internal/archive"
	"kcode.invalid/kcode.git/registry/internal/oci"
	"kcode.invalid/kcode.git/registry/internal/upstream"
)

// maxCatalog has room for about 40,000 entries.
const maxCatalog = 32 << 20

// Catalog is a marketplace.json. Its text is untrusted.
type Catalog struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Metadata    struct {
		PluginRoot string `json:"pluginRoot"`
	} `json:"metadata,omitzero"`
	// Renames maps an entry's old name to its new one, or to "" if it is gone.
	Renames map[string]string `json:"renames,omitempty"`
	Plugins []Entry           `json:"plugins"`
}

// Entry is one plugin of a catalog.
type Entry struct {
	Definition
	DisplayName string          `json:"displayName,omitempty"`
	Category    string          `json:"category,omitempty"`
	Homepage    string          `json:"homepage,omitempty"`
	Tags        []string        `json:"tags,omitempty"`
	Keywords    []string        `json:"keywords,omitempty"`
	Source      json.RawMessage `json:"source"`
}

// Definition is what an entry says of the plugin itself. It goes into the bundle, as [foreign.EntryFile].
type Definition struct {
	Name         string          `json:"name,omitempty"`
	Version      string          `json:"version,omitempty"`
	Description  string          `json:"description,omitempty"`
	Strict       *bool           `json:"strict,omitempty"`
	OnlySkills   bool            `json:"onlySkills,omitempty"`
	Skills       json.RawMessage `json:"skills,omitempty"`
	Commands     json.RawMessage `json:"commands,omitempty"`
	Agents       json.RawMessage `json:"agents,omitempty"`
	OutputStyles json.RawMessage `json:"outputStyles,omitempty"`
	Hooks        json.RawMessage `json:"hooks,omitempty"`
	MCPServers   json.RawMessage `json:"mcpServers,omitempty"`
	LSPServers   json.RawMessage `json:"lspServers,omitempty"`
	UserConfig   json.RawMessage `json:"userConfig,omitempty"`
	Dependencies json.RawMessage `json:"dependencies,omitempty"`
	Channels     json.RawMessage `json:"channels,omitempty"`
	Workflows    json.RawMessage `json:"workflows,omitempty"`
}

// NamesParts reports whether it says that the plugin has something.
func (d Definition) NamesParts() bool {
	return len(d.Skills)+len(d.Commands)+len(d.Agents)+len(d.OutputStyles)+len(d.Hooks)+len(d.MCPServers)+len(d.LSPServers) > 0
}

// File returns the path of the catalog below a tree's folder, or "".
func File(tree archive.Tree, dir string) string {
	for _, name := range []string{".claude-plugin/marketplace.json", ".agents/plugins/marketplace.json", "marketplace.json"} {
		if archive.Has(tree, path.Join(dir, name)) {
			return path.Join(dir, name)
		}
	}
	return ""
}

// Parse reads a catalog. A key of the wrong type in an entry is ignored, so that it costs no other entry.
func Parse(name string, data []byte) (*Catalog, error) {
	text, err := textfile.Decode(name, data)
	if err != nil {
		return nil, err
	}
	var standard json.RawMessage // with no comments
	if err := foreign.Decode(name, text, &standard); err != nil {
		return nil, err
	}
	var c Catalog
	err = json.Unmarshal(standard, &c)
	if err != nil && !isInAnEntry(err) {
		return nil, foreign.Decode(name, text, new(Catalog))
	}
	if c.Name = foreign.Name(c.Name); manifest.CheckName(c.Name) != nil {
		return nil, fmt.Errorf(`%s: the name is %.80q, but must be letters and digits joined by hyphens, as in "name": "my-team"`, name, c.Name)
	}
	if c.Plugins == nil {
		return nil, fmt.Errorf(`%s has no list of "plugins"`, name)
	}
	c.Plugins = slices.DeleteFunc(c.Plugins, func(e Entry) bool { return e.Name == "" })
	return &c, nil
}

func isInAnEntry(err error) bool {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	return ok && (strings.HasPrefix(wrong.Field, "plugins.") || wrong.Type == reflect.TypeFor[Entry]())
}

// Find returns the entry of a name, in any letter case, or that of the name it has since been given.
func (c *Catalog) Find(name string) (*Entry, error) {
	wanted := name
	for range len(c.Renames) + 1 {
		if i := slices.IndexFunc(c.Plugins, func(e Entry) bool { return strings.EqualFold(e.Name, wanted) }); i >= 0 {
			return &c.Plugins[i], nil
		}
		next, renamed := c.Renames[wanted]
		if renamed && next == "" {
			return nil, fmt.Errorf("the marketplace %s has withdrawn the plugin %q", c.Name, name)
		}
		wanted = next
	}
	names := make([]string, len(c.Plugins))
	for i, e := range c.Plugins {
		names[i] = e.Name
	}
	hint := cmp.Or(suggest.Hint(name, names), "; `kcode plugins marketplace update` fetches its newest list")
	return nil, fmt.Errorf("the marketplace %s has no plugin %.80q%s", c.Name, name, hint)
}

// Location is where an entry's plugin is: in a folder or a repository, or else in a bundle.
type Location struct {
	Files  upstream.Source
	Bundle oci.Ref
	// Definition is the entry's.
	Definition Definition
	// Within says that it is among the marketplace's own files.
	Within bool
}

// entrySource is an entry's source, where that is an object.
type entrySource struct {
	Source string `json:"source"`
	URL    string `json:"url,omitempty"`
	Repo   string `json:"repo,omitempty"`
	Path   string `json:"path,omitempty"`
	Ref    string `json:"ref,omitempty"`
	SHA    string `json:"sha,omitempty"`
	// Reference is a bundle's. In a published marketplace, ./NAME is a repository below the marketplace's own.
	Reference string `json:"reference,omitempty"`
}

// BundleSource returns the source of an entry that is a bundle.
func BundleSource(reference string) json.RawMessage {
	return oci.Encode(entrySource{Source: "oci", Reference: reference})
}

// Locate says where an entry's plugin is. A marketplace from elsewhere cannot name anything on this machine.
func (m *Marketplace) Locate(e *Entry) (Location, error) {
	at, err := m.locate(e)
	onThisMachine := at.Files.IsLocal() || at.Bundle.Dir != ""
	if err == nil && onThisMachine && !at.Within && m.Files.Dir == "" {
		err = errors.New("its source is on this machine, which only a marketplace that was added from a folder may name")
	}
	if err != nil {
		return Location{}, fmt.Errorf("%.80s@%s: %w", e.Name, m.Name, err)
	}
	return at, nil
}

func (m *Marketplace) locate(e *Entry) (at Location, err error) {
	at.Definition = e.Definition
	var s entrySource
	if json.Unmarshal(e.Source, &s.Path) == nil {
		s.Source = "local"
	} else if json.Unmarshal(e.Source, &s) != nil {
		return at, errors.New("its source must be a path or an object")
	}
	switch s.Source {
	case "local":
		return m.locateWithin(at, s.Path)
	case "github", "url", "git", "git-subdir":
		at.Files, err = upstream.Source{URL: cmp.Or(s.URL, s.Repo), Path: s.Path, Ref: s.Ref, Commit: s.SHA}.Checked()
		return at, err
	case "oci":
		return m.locateBundle(at, s.Reference)
	case "command":
		return at, errors.New("its source is a command, and kcode runs nothing to install a plugin; run it yourself, and install the folder")
	}
	return at, fmt.Errorf("kcode cannot fetch a source of the kind %.40q; unpack the plugin yourself, and install the folder", s.Source)
}

func (m *Marketplace) locateWithin(at Location, name string) (_ Location, err error) {
	if m.URL != "" && name != "" {
		return at, errors.New("its source is a folder of the marketplace, but only the list was fetched; " +
			"add the marketplace by its repository instead")
	}
	if m.Files.IsZero() || name == "" {
		return at, errors.New("its source must name a repository or a bundle, or a folder of a marketplace that has folders")
	}
	if !strings.HasPrefix(name, ".") && !path.IsAbs(name) {
		name = path.Join(m.Catalog.Metadata.PluginRoot, name)
	}
	at.Files, at.Within = m.Files, true
	at.Files.Path = name
	if at.Files, err = at.Files.Checked(); err != nil {
		return at, err
	}
	at.Definition.OnlySkills = at.Files.Path == "" && at.Definition.Skills != nil
	at.Files.Path = path.Join(m.Files.Path, at.Files.Path)
	return at, nil
}

func (m *Marketplace) locateBundle(at Location, reference string) (_ Location, err error) {
	if below, relative := strings.CutPrefix(reference, "./"); relative && m.Reference != "" {
		name, _, _ := strings.Cut(strings.ReplaceAll(below, "@", ":"), ":")
		if err := manifest.CheckName(name); err != nil {
			return at, err
		}
		reference, at.Within = m.Repository()+"/"+below, true
	}
	at.Bundle, err = oci.ParseRef(reference)
	if at.Bundle.Dir != "" && !filepath.IsAbs(at.Bundle.Dir) {
		at.Bundle.Dir = filepath.Join(m.Files.Dir, m.Files.Path, at.Bundle.Dir)
	}
	return at, err
}
