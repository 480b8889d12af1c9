package registry

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"kcode.invalid/kcode.git/core/plugin/foreign"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/registry/internal/archive"
	"kcode.invalid/kcode.git/registry/internal/artifact"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/marketplace"
	"kcode.invalid/kcode.git/registry/internal/oci"
	"kcode.invalid/kcode.git/registry/internal/upstream"
)

// packing says how files become a bundle.
type packing struct {
	publishing bool
	// version is for a plugin that has none of its own.
	version string
}

func isPlugin(dir string) bool {
	return disk.Exists(filepath.Join(dir, manifest.File)) || disk.Exists(filepath.Join(dir, archive.MarkerDir)) || foreign.Is(dir)
}

func (c *Client) gitCache() string { return filepath.Join(c.project.Home, "cache", "git") }

// pack fills b from its source. It unpacks the layer again, so that what is checked is what is shipped.
func (c *Client) pack(ctx context.Context, b *unpacked, how packing) error {
	if err := os.RemoveAll(b.dir); err != nil { // of an attempt from the cache
		return err
	}
	file, err := os.Create(b.layerFile())
	if err != nil {
		return err
	}
	defer file.Close()
	hash, size := sha256.New(), &meter{}
	if err := c.writeLayer(ctx, io.MultiWriter(file, hash, size), b, how); err != nil {
		return err
	}
	b.layer = v1.Descriptor{MediaType: artifact.LayerType, Size: size.done, Digest: oci.Sum(hash)}
	if b.files, err = archive.Unpack(io.NewSectionReader(file, 0, size.done), b.dir); err != nil {
		return err
	}
	if b.plugin, err = artifact.ReadPlugin(b.dir, b.files); err != nil {
		return err
	}
	b.document, b.config = artifact.Build(b.plugin, b.files, b.layer, how.publishing)
	b.ref.Digest = oci.Digest(b.document)
	return nil
}

// writeLayer also notes in b the commit that it read, the definition that it added and the submodules that it left out.
func (c *Client) writeLayer(ctx context.Context, w io.Writer, b *unpacked, how packing) error {
	files, err := upstream.Open(ctx, c.gitCache(), b.source)
	if err != nil {
		return err
	}
	defer files.Close()
	b.source.Commit, b.fromTag = files.Commit, files.Tag
	name, mode, err := archive.Resolve(files.Tree, b.source.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no %.200q in %s", b.source.Path, b.source.Repository())
	}
	if err != nil {
		return fmt.Errorf("the path %.200q %w", b.source.Path, err)
	}
	p := archive.Plugin{Tree: files.Tree, Dir: name, Publishing: how.publishing}
	if mode.IsDir() {
		err = b.mark(&p, how.version)
	} else {
		err = markSingleFile(&p, how.version)
	}
	if err != nil {
		return err
	}
	if p.Marker != foreign.EntryFile || b.definition == "{}" {
		b.definition = ""
	}
	err = archive.Pack(w, p)
	b.submodules = files.Submodules(name)
	return err
}

// markSingleFile turns p, whose Dir is a NAME.lua, into that file and its tests.
func markSingleFile(p *archive.Plugin, version string) error {
	file := path.Base(p.Dir)
	name, isLua := strings.CutSuffix(file, ".lua")
	if !isLua {
		return errors.New("it is neither a plugin's folder nor a NAME.lua")
	}
	if err := manifest.CheckName(name); err != nil {
		return err
	}
	p.Dir, p.Only = path.Dir(p.Dir), []string{file, name + "_test.lua"}
	p.Marker, p.MarkerText = manifest.SingleFileMarker, oci.Encode(manifest.SingleFile{File: file, Version: version})
	return nil
}

// mark gives p the marker that its layout needs, if any, and sets b's definition to its text.
func (b *unpacked) mark(p *archive.Plugin, version string) error {
	has := func(name string) bool { return archive.Has(p.Tree, path.Join(p.Dir, name)) }
	read := func(name string, into any) error {
		text, err := archive.ReadFile(p.Tree, path.Join(p.Dir, name), 1<<20)
		if err != nil {
			return err
		}
		return foreign.Decode(name, text, into)
	}
	var d marketplace.Definition
	var err error
	switch {
	case has(manifest.File):
		return nil
	case has(manifest.SingleFileMarker):
		var marker manifest.SingleFile
		err = read(manifest.SingleFileMarker, &marker)
		marker.Version = cmp.Or(marker.Version, version)
		p.Marker, p.MarkerText = manifest.SingleFileMarker, oci.Encode(marker)
		return err
	case b.ref.Pinned():
		p.Marker, p.MarkerText = foreign.EntryFile, []byte(cmp.Or(b.definition, "{}"))
		return nil
	case b.listing == "" && has(foreign.EntryFile):
		err = read(foreign.EntryFile, &d)
	case b.definition != "":
		err = foreign.Decode("its entry", []byte(b.definition), &d)
	}
	switch {
	case err != nil:
		return err
	case foreign.HasManifest(has):
		d.Name, d.Description = "", "" // the manifest's win, and so a reworded entry is no new bundle
	case marketplace.File(p.Tree, p.Dir) != "" && b.listing == "" && !has(foreign.EntryFile):
		return fmt.Errorf("it is a marketplace; add it with `kcode plugins marketplace add %s`", b.source.Repository())
	case !foreign.HasParts(has) && !d.NamesParts():
		return fmt.Errorf("it is not a folder with a %s or with another agent's plugin; `kcode plugins scaffold NAME` writes one", manifest.File)
	case d.Name == "":
		d.Name = strings.TrimSuffix(path.Base(path.Join(b.source.Repository(), b.source.Path)), ".git")
	}
	d.Version = cmp.Or(d.Version, version)
	p.Marker, p.MarkerText = foreign.EntryFile, oci.Encode(d)
	b.definition = string(p.MarkerText)
	return nil
}
