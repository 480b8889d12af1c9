package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/oci"
)

// Pack writes a folder as an archive that depends on its files' names and content alone.
func Pack(w io.Writer, dir string) error {
	buffered := bufio.NewWriterSize(w, bufferSize)
	zipped := gzip.NewWriter(buffered)
	out := tar.NewWriter(zipped)
	var rules tally
	if err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch skip := err == nil && name != "." && isLeftOut(dir, name, entry); {
		case skip && entry.IsDir():
			return fs.SkipDir
		case err != nil || skip || entry.IsDir():
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if err := rules.add(name, info.Mode(), info.Size()); err != nil {
			return err
		}
		return packFile(out, dir, name, info.Size())
	}); err != nil {
		return fmt.Errorf("%s cannot be packed: %w", dir, err)
	}
	return cmp.Or(out.Close(), zipped.Close(), buffered.Flush())
}

// isLeftOut reports whether an entry is hidden, an editor's backup, a build's leftover, or bundles
// that were published into the plugin's own folder.
func isLeftOut(dir, name string, entry fs.DirEntry) bool {
	return isHidden(name) || strings.HasSuffix(name, "~") || entry.Name() == "node_modules" || name == "target" ||
		entry.IsDir() && disk.Exists(filepath.Join(dir, name, oci.LayoutMarker))
}

func packFile(out *tar.Writer, dir, name string, size int64) error {
	file, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	defer file.Close()
	content := bufio.NewReader(file)
	start, _ := content.Peek(64) // a short file is no fault, and the copy reports any other
	if line, _, _ := bytes.Cut(start, []byte("\n")); bytes.Contains(line, []byte("-----BEGIN ")) &&
		bytes.Contains(line, []byte("PRIVATE KEY-----")) {
		return fmt.Errorf("%q is a private key; move it out of the plugin's folder", name)
	}
	header := &tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o644, ModTime: time.Unix(0, 0)}
	// Windows has no such bit, so the content decides.
	if bytes.HasPrefix(start, []byte("#!")) {
		header.Mode = 0o755
	}
	if err := out.WriteHeader(header); err != nil {
		return err
	}
	if _, err := io.CopyN(out, content, size); err != nil {
		return fmt.Errorf("reading %q: %w", name, err)
	}
	return nil
}
