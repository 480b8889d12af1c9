package archive

import (
	"archive/tar"
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"

	"kcode.invalid/kcode.git/registry/internal/oci"
)

const bufferSize = 256 << 10

// Unpack writes an archive's files into dir, which must be new or empty, and lists them. With "" for
// dir it only lists them. Hidden entries are held to the rules and then dropped, as [Pack] would have,
// unless the first file is in [MarkerDir].
// After an error the caller removes dir.
func Unpack(r io.Reader, dir string) (Files, error) {
	unzipped, err := gzip.NewReader(bufio.NewReaderSize(r, bufferSize))
	if err != nil {
		return nil, fmt.Errorf("the layer is not a gzip file: %w", err)
	}
	// Inflating is the slow part, so it runs ahead of the hashing and writing.
	out, in := io.Pipe()
	var inflating sync.WaitGroup
	inflating.Go(func() {
		batches := bufio.NewWriterSize(in, bufferSize)
		_, err := batches.ReadFrom(unzipped)
		if flushErr := batches.Flush(); flushErr != nil {
			err = flushErr
		}
		in.CloseWithError(err)
	})
	defer inflating.Wait()
	defer out.Close()
	stream := &io.LimitedReader{R: bufio.NewReaderSize(out, bufferSize), N: MaxStream}
	files, err := unpack(tar.NewReader(stream), dir)
	if stream.N == 0 {
		return nil, fmt.Errorf("the layer unpacks past the limit of %d MB", MaxBytes>>20)
	}
	return files, err
}

func unpack(in *tar.Reader, dir string) (Files, error) {
	var rules tally
	marked := false
	files, buffer := Files{}, make([]byte, bufferSize)
	for {
		header, err := in.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return nil, fmt.Errorf("the layer is not a whole tar file: %w", err)
		}
		name, mode := strings.TrimPrefix(header.Name, "./"), kindOf(header)
		if mode.IsDir() {
			name = strings.TrimSuffix(name, "/")
		}
		if header.Typeflag == tar.TypeXGlobalHeader || mode.IsDir() && (name == "" || name == ".") {
			continue
		}
		if err := rules.add(name, mode, max(header.Size, 0)); err != nil {
			return nil, fmt.Errorf("the entry %w", err)
		}
		marked = marked || rules.files == 1 && !mode.IsDir() && strings.HasPrefix(name, MarkerDir+"/")
		if mode.IsDir() || isDropped(name, marked) {
			continue
		}
		if files[name], err = unpackFile(in, dir, name, mode, buffer); err != nil {
			return nil, fmt.Errorf("unpacking %q: %w", name, err)
		}
	}
}

// kindOf returns an entry's type, and for a file the only two sets of permissions that it may get.
func kindOf(header *tar.Header) fs.FileMode {
	switch {
	case header.Typeflag == tar.TypeDir:
		return fs.ModeDir
	case header.Typeflag == tar.TypeSymlink || header.Typeflag == tar.TypeLink:
		return fs.ModeSymlink
	case header.Typeflag != tar.TypeReg:
		return fs.ModeIrregular
	case header.Mode&0o100 != 0:
		return 0o755
	}
	return 0o644
}

func unpackFile(content io.Reader, dir, name string, mode fs.FileMode, buffer []byte) (_ File, err error) {
	if dir != "" {
		if err := os.MkdirAll(filepath.Join(dir, path.Dir(name)), 0o755); err != nil {
			return File{}, err
		}
		file, openErr := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if openErr != nil {
			return File{}, openErr
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		content = io.TeeReader(content, file)
	}
	return measure(content, buffer)
}

func measure(content io.Reader, buffer []byte) (File, error) {
	hash := sha256.New()
	size, err := io.CopyBuffer(hash, content, buffer)
	return File{Size: size, Digest: oci.Sum(hash).String()}, err
}
