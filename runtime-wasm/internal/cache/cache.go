// Package cache keeps wazero's machine code on disk.
//
// wazero writes each file atomically, but checks only part of it when it reads it, and runs the rest
// on trust. So each file gets a seal beside it, an empty file with a checksum in its name, and a file
// whose seal does not match is removed before wazero can read it. No step needs a lock: the worst
// that two processes can do to each other is to compile twice.
package cache

import (
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	// format names the folder of this layout, so that another layout's files are never opened.
	format = "v1"
	// abandonedAfter is the age at which a half-written file cannot have a writer any more.
	abandonedAfter = time.Hour
)

// Entry holds one module's code.
type Entry struct {
	// Dir is the folder to give to wazero, which makes a folder in it for its own version.
	Dir    string
	sealed []string
}

// Open returns the entry in a module's folder, without any file that is damaged. It fails only when
// such a file cannot be removed.
func Open(folder string) (*Entry, error) {
	e := &Entry{Dir: filepath.Join(folder, format)}
	for _, path := range e.codeFiles() {
		if seal, err := sealOf(path); err == nil && exists(seal) {
			e.sealed = append(e.sealed, path)
		} else if err := os.RemoveAll(path); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// Seal marks what wazero has added since [Open] as sound, and then removes what other versions of
// wazero made. What it cannot do costs a later compilation and nothing else, so it reports no error.
func (e *Entry) Seal() {
	for _, path := range e.codeFiles() {
		if slices.Contains(e.sealed, path) {
			continue
		}
		if seal, err := sealOf(path); err == nil {
			_ = os.WriteFile(seal, nil, 0o600)
		}
		for _, old := range e.sealed {
			if filepath.Dir(old) != filepath.Dir(path) {
				_ = os.RemoveAll(filepath.Dir(old))
			}
		}
	}
}

// Remove empties the entry.
func (e *Entry) Remove() { _ = os.RemoveAll(e.Dir) }

// codeFiles lists the files that wazero would read, and removes those that a killed writer left.
func (e *Entry) codeFiles() (paths []string) {
	all, _ := fs.Glob(os.DirFS(e.Dir), "*/*")
	for _, name := range all {
		switch path := filepath.Join(e.Dir, name); filepath.Ext(name) {
		case "":
			paths = append(paths, path)
		case ".tmp":
			if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > abandonedAfter {
				_ = os.Remove(path)
			}
		}
	}
	return paths
}

// sealOf returns the path of the seal that the file's present content would have.
func sealOf(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, f)
	return fmt.Sprintf("%s.%d-%08x.seal", path, size, sum.Sum32()), err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
