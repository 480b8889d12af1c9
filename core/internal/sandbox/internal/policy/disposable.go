package policy

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"kcode.invalid/kcode.git/core/internal/buildoutput"
)

// This file tells the build output that is certain to be disposable from that which may be somebody's only copy.

// unpacking is how long an installer is taken to write the files of a folder that it has made.
const unpacking = 2 * time.Second

// classify classifies a change to the file at rel, which lies in one of the folders that builds write.
func (o *output) classify(use Use, rel string) Class {
	switch {
	case isDisposable(use):
		return Free
	case o.onlyToolsWrite(rel):
		if use.Op != Create && !use.Dir && !use.Link && isPatched(use.Path, rel) {
			return Output
		}
		return Free
	case marksUsersFolder(use) && holdsUsersFiles(filepath.Dir(use.Path)):
		return Protected
	case use.Op != Create && use.Maker == Somebody && filepath.Base(filepath.Dir(use.Path)) == "bin" && startsWith(use.Path, "#!"):
		return Edit // a script there is more often written than built
	}
	return Output
}

// isDisposable reports whether a change to build output loses nothing, wherever that lies.
func isDisposable(use Use) bool {
	switch {
	case use.Op == Touch || !use.Dir && buildoutput.IsIntermediate(use.Path):
		return true
	case use.Op == Create:
		return false // undo may have a copy of what was there earlier in the turn
	}
	return use.Maker == ThisCommand || use.Maker == EarlierCommand && IsCompiled(use.Path)
}

// onlyToolsWrite reports whether a file lies in a folder that is a tool's own, by its name or by a mark in it.
func (o *output) onlyToolsWrite(rel string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	folder := o.root
	for name := range strings.SplitSeq(rel, "/") {
		folder = filepath.Join(folder, name)
		if buildoutput.IsGenerated(name) || hasToolsName(folder, name) || strings.HasPrefix(name, "cmake-build-") {
			return true
		}
		if len(folder) < len(o.root)+1+len(rel) && o.isMarked(folder) {
			return true
		}
	}
	return false
}

// holdsUsersFiles reports whether a folder has anything in it but what Cargo and Python put there before their mark.
func holdsUsersFiles(folder string) bool {
	entries, _ := os.ReadDir(folder) // it is about to be written
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return !hasWord("bin include lib lib64 debug release .gitignore .lock .rustc_info.json", entry.Name())
	})
}

// isPatched reports whether a file of an installed package was written after the package was unpacked.
func isPatched(path, rel string) bool {
	if !buildoutput.InPackages(rel) || slices.ContainsFunc(strings.Split(rel, "/"), isPackagesCache) {
		return false
	}
	info, err := os.Lstat(path)
	made, known := birthOf(filepath.Dir(path))
	return err == nil && known && info.ModTime().Sub(made) > unpacking
}

// isPackagesCache recognises the folders among packages that tools go on writing.
func isPackagesCache(name string) bool {
	return hasWord(".cache .vite .vite-temp .tmp __pycache__", name)
}

// IsCompiled reports whether the file at a path is a program or a library in machine code.
func IsCompiled(path string) bool { return startsWith(path, "\x7fELF", "!<arch>\n", "\x00asm") }

func startsWith(path string, prefixes ...string) bool {
	start, _ := readRegular(path, 8)
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(start, prefix) })
}

// readRegular returns the first bytes of a regular file. It opens nothing else, as that can block or set a device going.
func readRegular(path string, limit int64) (start string, ok bool) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit))
	return string(data), err == nil
}
