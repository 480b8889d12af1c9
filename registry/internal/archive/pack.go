package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/plugin/foreign"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/oci"
)

// Plugin is what to pack.
type Plugin struct {
	Tree Tree
	// Dir is the plugin's folder in the tree. A link may lead to anywhere in the tree, and is packed as a copy.
	Dir string
	// Only, if set, lists the entries of Dir to take.
	Only []string
	// Marker and its text are set for a plugin with no plugin.toml. It is a file in [MarkerDir] and is packed first.
	// Such a bundle keeps its hidden files, and the permission to run a file.
	Marker     string
	MarkerText []byte
	// Publishing refuses private keys, and the links of a plugin with no marker. Without it the archive is not
	// compressed: it stays on this machine, and any other must be able to make the same bytes from the same files.
	Publishing bool
}

// Pack writes a plugin as an archive that depends on its files' names and content alone.
func Pack(w io.Writer, plugin Plugin) error {
	buffered := bufio.NewWriterSize(w, bufferSize)
	var zipped io.WriteCloser = &storedGzip{w: buffered}
	if plugin.Publishing {
		zipped = gzip.NewWriter(buffered)
	}
	p := &packer{Plugin: plugin, out: tar.NewWriter(zipped)}
	if p.Marker != "" {
		if err := p.write(p.Marker, 0, bytes.NewReader(p.MarkerText), int64(len(p.MarkerText))); err != nil {
			return err
		}
	}
	if err := p.folder(p.Dir, ".", nil); err != nil {
		return err
	}
	return errors.Join(p.out.Close(), zipped.Close(), buffered.Flush())
}

type packer struct {
	Plugin
	out     *tar.Writer
	rules   tally
	visited int
}

// folder packs the tree's folder from under the name to. above holds the folders that led here.
func (p *packer) folder(from, to string, above []string) error {
	nodes, err := p.Tree.ReadDir(from)
	if err != nil {
		return err
	}
	above = append(above, from)
	for _, node := range nodes {
		source, name, mode := path.Join(from, node.Name), path.Join(to, node.Name), node.Mode
		p.visited++
		if p.visited > 4*MaxFiles {
			return fmt.Errorf("it is past the limit of %d files, or as many folders", MaxFiles)
		}
		if p.isLeftOut(source, name, mode) {
			continue
		}
		if mode&fs.ModeSymlink != 0 && (p.Marker != "" || !p.Publishing) {
			source, mode, err = Resolve(p.Tree, source)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err != nil {
				return fmt.Errorf("%.300q is a link that %w", name, err)
			}
			if slices.Contains(above, source) || p.isPrivate(source) {
				continue
			}
		}
		switch {
		case mode.IsDir():
			err = p.folder(source, name, above)
		case mode.IsRegular():
			err = p.file(source, name, mode)
		default:
			err = p.rules.add(name, mode, 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isLeftOut reports whether an entry is hidden, an editor's backup, a build's leftover, or bundles
// that were published into the plugin's own folder.
func (p *packer) isLeftOut(source, name string, mode fs.FileMode) bool {
	base := path.Base(name)
	folder, onDisk := p.Tree.(Folder)
	switch {
	case p.Only != nil:
		return !slices.Contains(p.Only, name)
	case strings.HasSuffix(name, "~") || base == "node_modules" || name == "target":
		return true
	case onDisk && mode.IsDir() && disk.Exists(filepath.Join(string(folder), source, oci.LayoutMarker)):
		return true
	case p.Marker == "":
		return isHidden(name)
	}
	return name == MarkerDir || slices.Contains([]string{".github", ".kcode", ".venv", "__pycache__"}, base) || p.isPrivate(source)
}

// isPrivate reports whether a path of the tree is version control's, or a hidden file on disk that is its owner's alone.
func (p *packer) isPrivate(source string) bool {
	if isNeverShipped(source) {
		return true
	}
	folder, onDisk := p.Tree.(Folder)
	// An installed plugin has only what its bundle had.
	if !onDisk || !isHidden(source) || disk.Exists(filepath.Join(string(folder), p.Dir, MarkerDir)) {
		return false
	}
	return foreign.IsPrivate(filepath.Join(string(folder), source))
}

func (p *packer) file(source, name string, mode fs.FileMode) error {
	content, size, err := p.Tree.Open(source)
	if err != nil {
		return err
	}
	defer content.Close()
	return p.write(name, mode, content, size)
}

func (p *packer) write(name string, mode fs.FileMode, file io.Reader, size int64) error {
	if err := p.rules.add(name, mode, size); err != nil {
		return err
	}
	content := bufio.NewReader(file)
	start, _ := content.Peek(64) // a short file is no fault, and the copy reports any other
	line, _, _ := bytes.Cut(start, []byte("\n"))
	if p.Publishing && bytes.Contains(line, []byte("-----BEGIN ")) && bytes.Contains(line, []byte("PRIVATE KEY-----")) {
		return fmt.Errorf("%q is a private key; move it out of the plugin's folder", name)
	}
	header := &tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o644, ModTime: time.Unix(0, 0)}
	// Windows has no such bit, so for kcode's own plugins the content alone decides.
	if bytes.HasPrefix(start, []byte("#!")) || p.Marker != "" && mode&0o100 != 0 {
		header.Mode = 0o755
	}
	if err := p.out.WriteHeader(header); err != nil {
		return err
	}
	if _, err := io.CopyN(p.out, content, size); err != nil {
		return fmt.Errorf("reading %q: %w", name, err)
	}
	return nil
}
