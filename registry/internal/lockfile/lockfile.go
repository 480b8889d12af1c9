// Package lockfile reads and writes plugins.lock, which pins each installed plugin to a digest.
package lockfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/oci"
)

// Name is the file's, beside the plugins folder.
const Name = "plugins.lock"

const version = 1

// Lock holds the entries by plugin name.
type Lock map[string]Entry

// Entry pins one plugin. The version and the grants are there for whoever reviews a change to the
// file, and are held against the bundle.
type Entry struct {
	Version string `toml:"version" json:"version"`
	// Source is a reference with no tag or digest.
	Source string   `toml:"source" json:"source"`
	Digest string   `toml:"digest" json:"digest"`
	Grants []string `toml:"grants" json:"grants,omitempty"`
}

// Spell returns grants as a lock has them: one string for each item of a scope.
func Spell(grants manifest.Grants) (spelled []string) {
	for _, g := range grants {
		if g.Scope == nil {
			spelled = append(spelled, g.Capability)
		}
		for _, item := range g.Scope {
			spelled = append(spelled, g.Capability+" "+item)
		}
	}
	slices.Sort(spelled)
	return slices.Compact(spelled)
}

// Granted is the inverse of [Spell].
func (e Entry) Granted() (grants manifest.Grants) {
	for _, spelled := range slices.Sorted(slices.Values(e.Grants)) {
		capability, item, scoped := strings.Cut(spelled, " ")
		if !grants.Has(capability) {
			grants = append(grants, manifest.Grant{Capability: capability})
		}
		if last := &grants[len(grants)-1]; scoped {
			last.Scope = append(last.Scope, item)
		}
	}
	return grants
}

// Equal reports whether both say the same.
func (e Entry) Equal(other Entry) bool {
	return e.Version == other.Version && e.Source == other.Source && e.Digest == other.Digest && slices.Equal(e.Grants, other.Grants)
}

// Read returns an empty lock if there is no file.
func Read(path string) (Lock, error) {
	data, err := disk.Read(path, 4<<20)
	if errors.Is(err, fs.ErrNotExist) {
		return Lock{}, nil
	}
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse checks a lock file. Its names are then safe in a path.
func Parse(path string, data []byte) (Lock, error) {
	if bytes.Contains(data, []byte("\n<<<<<<< ")) {
		return nil, fmt.Errorf("%s has a merge conflict; keep one side of each entry, then run `kcode plugins sync`", path)
	}
	var head struct{ Version int }
	if _, err := toml.Decode(string(data), &head); err == nil && head.Version > version {
		return nil, disk.Newer(path, head.Version, version)
	}
	file := struct {
		Version int
		Plugins Lock
	}{Plugins: Lock{}}
	meta, err := toml.Decode(string(data), &file)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s is damaged (%w); mend it, or restore it from version control", path, err)
	case len(meta.Undecoded()) > 0:
		return nil, fmt.Errorf("%s has the unknown key %s; remove it", path, meta.Undecoded()[0])
	case file.Version < 1 && len(file.Plugins) > 0:
		return nil, fmt.Errorf("%s has no format version; add version = %d as its first line", path, version)
	}
	for _, name := range slices.Sorted(maps.Keys(file.Plugins)) {
		if file.Plugins[name], err = check(name, file.Plugins[name]); err != nil {
			return nil, fmt.Errorf("%s: the entry %.80q: %w", path, name, err)
		}
	}
	return file.Plugins, nil
}

func check(name string, e Entry) (Entry, error) {
	if err := manifest.CheckName(name); err != nil {
		return e, err
	}
	ref, err := oci.ParseRef(e.Source)
	if err != nil {
		return e, err
	}
	if ref.Version() != "" {
		return e, errors.New("the source must have no tag or digest")
	}
	digest, err := oci.ParseDigest(e.Digest)
	if err != nil {
		return e, err
	}
	slices.Sort(e.Grants)
	e.Source, e.Digest = ref.Repository(), digest.String()
	return e, nil
}

// Text returns the file: sorted, and with one fact on a line.
func (l Lock) Text() []byte {
	quote := func(text string) []byte {
		quoted, _ := toml.Marshal(text) // any string can be encoded
		return bytes.TrimSpace(quoted)
	}
	out := fmt.Appendf(nil, "# Written by `kcode plugins`. `kcode plugins sync` installs exactly this.\nversion = %d\n", version)
	for _, name := range slices.Sorted(maps.Keys(l)) {
		e := l[name]
		out = fmt.Appendf(out, "\n[plugins.%s]\nversion = %s\nsource = %s\ndigest = %s\ngrants = [\n", name, quote(e.Version), quote(e.Source),
			quote(e.Digest))
		for _, grant := range e.Grants {
			out = fmt.Appendf(out, "  %s,\n", quote(grant))
		}
		out = append(out, "]\n"...)
	}
	return bytes.ReplaceAll(out, []byte("[\n]"), []byte("[]"))
}

// Write replaces the file in one step. It waits for the disk only where a power cut could cost an older lock.
// Writers must take turns: the draft has one name, so that one left by a kill goes with the next write.
// A library's random name would stay in the project, and be committed.
func (l Lock) Write(path string) error {
	draft := filepath.Join(filepath.Dir(path), "."+Name+".new")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	_, err = file.Write(l.Text())
	if old, absent := os.Stat(path); absent == nil {
		err = errors.Join(err, file.Chmod(old.Mode().Perm()), file.Sync())
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
