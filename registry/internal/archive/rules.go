// Package archive packs a plugin's folder into a gzipped tar file, and unpacks one from a stranger.
// Both apply the same rules, so nothing can be published that cannot be installed.
package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// The limits of a bundle.
const (
	MaxFiles = 5000
	MaxBytes = 64 << 20
	// MaxStream bounds the archive, compressed or not. It leaves room for the headers of every entry.
	MaxStream = MaxBytes + 32<<20
	maxPath   = 255
)

// isHidden reports whether any part of a path starts with a dot.
func isHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.Contains(name, "/.") }

// MarkerDir is the folder that kcode adds to a bundle with no plugin.toml. Hidden files are a part of such
// a bundle, since other agents' formats keep their manifests in them, and of no other.
const MarkerDir = ".kcode-plugin"

// isNeverShipped reports whether a path is version control's, or a file manager's.
func isNeverShipped(name string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(name), "/"), func(part string) bool {
		return part == ".git" || part == ".hg" || part == ".jj" || part == ".svn" || part == ".ds_store"
	})
}

// isDropped reports whether a path is no part of a bundle, which is marked if it has a [MarkerDir].
func isDropped(name string, marked bool) bool {
	return isHidden(name) && (!marked || isNeverShipped(name))
}

// checkName refuses a path that leaves the folder, or that some system cannot hold as it is.
func checkName(name string) error {
	switch {
	case path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), ".."):
		return errors.New("leaves the plugin's folder")
	case len(name) > maxPath:
		return fmt.Errorf("has a path past the limit of %d bytes", maxPath)
	case !fs.ValidPath(name) || name == ".":
		return errors.New("is not a plain relative path in UTF-8")
	case strings.ContainsAny(name, `\:*?"<>|`) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }):
		return errors.New(`has an invisible character or one of \:*?"<>| in its name`)
	}
	for part := range strings.SplitSeq(strings.ToUpper(name), "/") {
		stem, _, _ := strings.Cut(part, ".")
		numbered := len(stem) == 4 && (stem[:3] == "COM" || stem[:3] == "LPT") && unicode.IsDigit(rune(stem[3]))
		if numbered || slices.Contains([]string{"CON", "PRN", "AUX", "NUL"}, stem) || strings.TrimRight(part, ". ") != part {
			return errors.New("has a name that Windows cannot store")
		}
	}
	return nil
}

// tally holds an archive's entries to the rules, one by one.
type tally struct {
	// seen is by the name as a file system that ignores letter case and Unicode forms takes it.
	seen           map[string]claim
	files, folders int
	bytes          int64
}

type claim struct {
	name   string
	folder bool
}

// add takes a name, and the folders above it.
func (t *tally) add(name string, mode fs.FileMode, size int64) error {
	err := checkName(name)
	switch {
	case err != nil:
	case mode&fs.ModeSymlink != 0:
		err = errors.New("is a link, and a bundle holds only regular files and folders")
	case !mode.IsDir() && !mode.IsRegular():
		err = errors.New("is a device, a pipe or the like, and a bundle holds only regular files and folders")
	case size > MaxBytes-t.bytes:
		err = fmt.Errorf("takes the bundle past the limit of %d MB", MaxBytes>>20)
	default:
		t.bytes += size
		err = t.claim(claim{name, mode.IsDir()})
	}
	if err != nil {
		return fmt.Errorf("%.300q %w", name, err)
	}
	return nil
}

func (t *tally) claim(c claim) error {
	key := strings.ToLower(strings.ToUpper(norm.NFC.String(c.name)))
	switch old, taken := t.seen[key]; {
	case taken && old.name != c.name:
		return fmt.Errorf("collides with %q where letter case and the form of accents are ignored", old.name)
	case taken && old.folder != c.folder:
		return fmt.Errorf("needs %q to be both a file and a folder", c.name)
	case taken && !c.folder:
		return errors.New("is there twice")
	case taken:
		return nil
	case c.folder:
		t.folders++
	default:
		t.files++
	}
	if max(t.files, t.folders) > MaxFiles {
		return fmt.Errorf("takes the bundle past the limit of %d files, or as many folders", MaxFiles)
	}
	if t.seen == nil {
		t.seen = map[string]claim{}
	}
	t.seen[key] = c
	if path.Dir(c.name) == "." {
		return nil
	}
	return t.claim(claim{path.Dir(c.name), true})
}
