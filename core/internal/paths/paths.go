// Package paths turns the paths that callers write into the files that they mean. The permission
// engine and the file tools share it, so that the file which was judged is the one that is opened.
package paths

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	separator = string(filepath.Separator)
	maxLinks  = 40
	maxLength = 32 << 10
)

// Abs returns path as an absolute one, starting from dir, or from home after "~". It leaves ".."
// in place, since what that means depends on the links before it.
func Abs(dir, home, path string) string {
	path = filepath.FromSlash(path)
	switch {
	case home != "" && (path == "~" || strings.HasPrefix(path, "~"+separator)):
		return home + path[1:]
	case filepath.IsAbs(path):
		return path
	case strings.HasPrefix(path, separator):
		return filepath.VolumeName(dir) + path
	}
	return dir + separator + path
}

// Resolve is [Abs] with every symbolic link and ".." followed. The file need not exist: a dangling
// link resolves to the file that a write would create.
func Resolve(dir, home, path string) (string, error) { return resolve(dir, home, path, "") }

// ResolveForChild is [Resolve] for a path that another process is to use. It refuses to go through
// /proc, since /proc/self and what lies below it mean something else to each process.
func ResolveForChild(dir, path string) (string, error) { return resolve(dir, "", path, "/proc") }

// resolve does not enter the folder barred.
func resolve(dir, home, path, barred string) (string, error) {
	if len(path) > maxLength || strings.ContainsRune(path, 0) {
		return "", fmt.Errorf("%.80q is not a path: it is too long or holds a NUL", path)
	}
	done, rest := splitRoot(Abs(dir, home, path))
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		next := filepath.Join(done, name)
		if next == barred {
			return "", fmt.Errorf("%s leads through %s", path, barred)
		}
		target, err := os.Readlink(next)
		if err != nil {
			done = next
			continue
		}
		links++
		if links > maxLinks {
			return "", fmt.Errorf("%s leads into a loop of symbolic links", path)
		}
		done, rest = splitRoot(Abs(done, "", target) + separator + rest)
	}
	return done, nil
}

func splitRoot(path string) (root, rest string) {
	volume := filepath.VolumeName(path)
	return volume + separator, strings.TrimPrefix(path[len(volume):], separator)
}

// Inside returns path relative to dir, with slashes, if it is dir (".") or lies below it. Both must
// be absolute and clean.
func Inside(dir, path string) (rel string, ok bool) {
	if dir == "" {
		return "", false
	}
	if path == dir {
		return ".", true
	}
	rel, ok = strings.CutPrefix(path, strings.TrimSuffix(dir, separator))
	if !ok || !strings.HasPrefix(rel, separator) {
		return "", false
	}
	return filepath.ToSlash(rel[1:]), true
}

// Short returns path relative to dir if it is inside it, and otherwise whole, with slashes.
func Short(dir, path string) string {
	rel, ok := Inside(dir, path)
	if !ok {
		return filepath.ToSlash(path)
	}
	if rel == "~" || strings.HasPrefix(rel, "~/") {
		return "./" + rel
	}
	return rel
}
