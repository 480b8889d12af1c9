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
	"sync"

	"github.com/BurntSushi/toml"

	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/support/record"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/oci"
	"kcode.invalid/kcode.git/registry/internal/upstream"
)

// Name is the file's, beside the plugins folder.
const Name = "plugins.lock"

// version is the newest format. A lock that uses nothing of it is written as version 1, which every release reads.
const version = 2

// Lock holds the entries by plugin name.
type Lock map[string]Entry

// Entry pins one plugin. The version and the grants are there for whoever reviews a change to the
// file, and are held against the bundle.
type Entry struct {
	Version string `toml:"version" json:"version"`
	// Source is a reference with no tag or digest, a git URL, or "folder:" and a path.
	Source string `toml:"source" json:"source"`
	// Path, Ref and Commit are those of [upstream.Source]. Ref is the commit too, if the user asked for that.
	Path   string `toml:"path" json:"path,omitempty"`
	Ref    string `toml:"ref" json:"ref,omitempty"`
	Commit string `toml:"commit" json:"commit,omitempty"`
	// Marketplace is the NAME@MARKETPLACE that an update follows.
	Marketplace string `toml:"marketplace" json:"marketplace,omitempty"`
	// Definition is the JSON that was added to the source's files, without which no other machine could make the bundle.
	Definition string   `toml:"definition" json:"definition,omitempty"`
	Digest     string   `toml:"digest" json:"digest"`
	Grants     []string `toml:"grants" json:"grants,omitempty"`
	// Given are the grants that the user has added to the bundle's own.
	Given []string `toml:"given" json:"given,omitempty"`
}

// Upstream returns the folder or the commit that the bundle is made of. It is zero for a published one.
func (e Entry) Upstream() upstream.Source {
	if dir, isFolder := strings.CutPrefix(e.Source, upstream.FolderPrefix); isFolder {
		return upstream.Source{Dir: filepath.FromSlash(dir), Path: e.Path}
	}
	if upstream.IsURL(e.Source) && !strings.HasPrefix(e.Source, oci.LayoutPrefix) {
		return upstream.Source{URL: e.Source, Path: e.Path, Ref: e.Ref, Commit: e.Commit}
	}
	return upstream.Source{}
}

// facts returns the keys that hold text, with their values, in the file's order.
func (e Entry) facts() [8][2]string {
	return [8][2]string{
		{"version", e.Version}, {"marketplace", e.Marketplace}, {"source", e.Source}, {"path", e.Path}, {"ref", e.Ref},
		{"commit", e.Commit}, {"definition", e.Definition}, {"digest", e.Digest},
	}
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

// Granted returns the bundle's own grants.
func (e Entry) Granted() manifest.Grants { return unspell(e.Grants) }

// GivenGrants returns those that the user has added.
func (e Entry) GivenGrants() manifest.Grants { return unspell(e.Given) }

// unspell is the inverse of [Spell].
func unspell(all []string) (grants manifest.Grants) {
	for _, spelled := range slices.Sorted(slices.Values(all)) {
		capability, item, scoped := strings.Cut(spelled, " ")
		if !grants.Has(capability) {
			grants = append(grants, manifest.Grant{Capability: capability})
		}
		if scoped {
			last := &grants[len(grants)-1]
			last.Scope = append(last.Scope, item)
		}
	}
	return grants
}

// Equal reports whether both say the same.
func (e Entry) Equal(other Entry) bool {
	return e.facts() == other.facts() && slices.Equal(e.Grants, other.Grants) && slices.Equal(e.Given, other.Given)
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

// Reader reads locks, and parses one again only when its file has changed. It is safe for concurrent use.
type Reader struct {
	mu     sync.Mutex
	byPath map[string]parsed
}

type parsed struct {
	file fs.FileInfo
	lock Lock
}

// Read is [Read], but the lock must not be changed.
func (r *Reader) Read(path string) (Lock, error) {
	file, err := os.Stat(path)
	if err != nil {
		return Read(path)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	last, known := r.byPath[path]
	if known && os.SameFile(last.file, file) && last.file.Size() == file.Size() && last.file.ModTime().Equal(file.ModTime()) {
		return last.lock, nil
	}
	lock, err := Read(path)
	if err != nil {
		return nil, err
	}
	if r.byPath == nil {
		r.byPath = map[string]parsed{}
	}
	r.byPath[path] = parsed{file, lock}
	return lock, nil
}

// Parse checks a lock file. Its names are then safe in a path.
func Parse(path string, data []byte) (Lock, error) {
	if bytes.Contains(data, []byte("\n<<<<<<< ")) {
		return nil, fmt.Errorf("%s has a merge conflict; keep one side of each entry, then run `kcode plugins sync`", path)
	}
	file := struct {
		Version int
		Plugins Lock
	}{Plugins: Lock{}}
	meta, err := toml.Decode(string(data), &file)
	if err != nil || file.Version > version { // a newer format may have other types, which is no damage
		var head struct{ Version int }
		if _, err := toml.Decode(string(data), &head); err == nil && head.Version > version {
			return nil, record.Newer(path, head.Version, version)
		}
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s is damaged (%w); mend it, or restore it from version control", path, err)
	case len(meta.Undecoded()) > 0:
		return nil, fmt.Errorf("%s has the unknown key %s; remove it", path, meta.Undecoded()[0])
	case file.Version < 1 && len(file.Plugins) > 0:
		return nil, fmt.Errorf("%s has no format version; add version = 1 as its first line", path)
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
	if err := e.checkSource(); err != nil {
		return e, err
	}
	digest, err := oci.ParseDigest(e.Digest)
	if err != nil {
		return e, err
	}
	for _, given := range e.Given {
		capability, item, _ := strings.Cut(given, " ")
		grant, err := manifest.Givable(capability, item)
		if err != nil {
			return e, err
		}
		if spelled := Spell(manifest.Grants{grant})[0]; spelled != given {
			return e, fmt.Errorf("write the grant %.200q as %q", given, spelled)
		}
	}
	slices.Sort(e.Grants)
	slices.Sort(e.Given)
	e.Digest = digest.String()
	return e, nil
}

// checkSource also brings it to its usual spelling.
func (e *Entry) checkSource() error {
	if s := e.Upstream(); !s.IsZero() {
		s, err := s.Checked()
		if err == nil && s.URL != "" && s.Commit == "" {
			return errors.New("a git source needs its commit")
		}
		e.Source, e.Path, e.Ref, e.Commit = s.Repository(), s.Path, s.Ref, s.Commit
		return err
	}
	ref, err := oci.ParseRef(e.Source)
	if err == nil && ref.Version()+e.Path+e.Ref+e.Commit+e.Definition != "" {
		return errors.New("the source must have no tag or digest, and only a git or folder source has a path, ref, commit or definition")
	}
	e.Source = ref.Repository()
	return err
}

// Text returns the file: sorted, and with one fact on a line.
func (l Lock) Text() []byte {
	var out []byte
	quote := func(text string) []byte {
		quoted, _ := toml.Marshal(text) // any string can be encoded
		return bytes.TrimSpace(quoted)
	}
	list := func(key string, items []string) {
		out = append(out, key+" = ["...)
		for _, item := range items {
			out = fmt.Appendf(out, "\n  %s,", quote(item))
		}
		if len(items) > 0 {
			out = append(out, '\n')
		}
		out = append(out, "]\n"...)
	}
	needs := 1
	for _, name := range slices.Sorted(maps.Keys(l)) {
		e := l[name]
		out = fmt.Appendf(out, "\n[plugins.%s]\n", name)
		for _, fact := range e.facts() {
			if fact[1] != "" {
				out = fmt.Appendf(out, "%s = %s\n", fact[0], quote(fact[1]))
			}
		}
		list("grants", e.Grants)
		if len(e.Given) > 0 {
			list("given", e.Given)
		}
		if !e.Upstream().IsZero() || e.Marketplace != "" || len(e.Given) > 0 {
			needs = version
		}
	}
	return append(fmt.Appendf(nil, "# Written by `kcode plugins`. `kcode plugins sync` installs exactly this.\nversion = %d\n", needs), out...)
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
