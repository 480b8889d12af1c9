package undo

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"kcode.invalid/kcode.git/core/git"
)

// blobs keeps file contents by their git object name. What the repository's last commit already holds
// is not copied, so the store stays as small as the uncommitted work. Git is only ever read.
type blobs struct {
	dir, root string
	environ   []string
}

func nameOf(content []byte) string {
	hash := sha1.New()
	fmt.Fprintf(hash, "blob %d\x00", len(content))
	hash.Write(content)
	return hex.EncodeToString(hash.Sum(nil))
}

func (b blobs) git(ctx context.Context, args ...string) ([]byte, error) {
	return git.Output(ctx, b.root, b.environ, args...)
}

// committed returns the names in the last commit, and none where there is no commit or no git.
func (b blobs) committed(ctx context.Context) map[string]bool {
	out, _ := b.git(ctx, "ls-tree", "-r", "-z", "HEAD")
	names := map[string]bool{}
	for line := range strings.SplitSeq(string(out), "\x00") {
		if fields := strings.Fields(line); len(fields) > 2 {
			names[fields[2]] = true
		}
	}
	return names
}

// touch marks a content as still wanted, and reports whether the store has it.
func (b blobs) touch(name string) bool {
	return os.Chtimes(filepath.Join(b.dir, name), time.Time{}, time.Now()) == nil
}

func (b blobs) put(name string, content []byte) error {
	if b.touch(name) {
		return nil
	}
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // fails only for an unknown level
	_, err := packer.Write(content)
	if err = errors.Join(err, packer.Close(), os.MkdirAll(b.dir, 0o700)); err != nil {
		return err
	}
	// No sync: a copy that a power cut damages fails the check in get, and thousands may be written at once.
	temporary, err := os.CreateTemp(b.dir, "new-")
	if err != nil {
		return err
	}
	_, err = packed.WriteTo(temporary)
	if err = errors.Join(err, temporary.Close()); err != nil {
		return errors.Join(err, os.Remove(temporary.Name()))
	}
	return atomic.ReplaceFile(temporary.Name(), filepath.Join(b.dir, name))
}

func (b blobs) get(ctx context.Context, name string) ([]byte, error) {
	if _, err := hex.DecodeString(name); err != nil {
		return nil, err
	}
	content, err := b.unpack(name)
	if err != nil || nameOf(content) != name {
		content, err = b.git(ctx, "cat-file", "blob", name)
	}
	if err != nil || nameOf(content) != name {
		return nil, errors.New("its earlier content is no longer kept")
	}
	return content, nil
}

func (b blobs) unpack(name string) ([]byte, error) {
	file, err := os.Open(filepath.Join(b.dir, name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unpacker, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unpacker)
}

// keepFor is how long a content is kept after the last turn that changed it.
const keepFor = 30 * 24 * time.Hour

// prune deletes old contents, but for those that files have now.
func (b blobs) prune(now snapshot) {
	current := map[string]bool{}
	for _, f := range now {
		current[f.Content] = true
	}
	entries, _ := os.ReadDir(b.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !current[entry.Name()] && time.Since(info.ModTime()) > keepFor {
			os.Remove(filepath.Join(b.dir, entry.Name())) // the next prune tries again
		}
	}
}
