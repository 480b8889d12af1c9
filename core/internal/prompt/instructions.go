package prompt

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/ignore"
	"kcode.invalid/kcode.git/core/internal/paths"
)

const (
	maxImportDepth  = 5
	maxInstructions = 1 << 20
)

// Place says where instructions are looked for. All its paths are absolute.
type Place struct {
	// UserHome is what "~" means, and Home is the user's kcode folder.
	UserHome, Home string
	// Root is the checkout, and Dir the working directory in it.
	Root, Dir string
	// Enclosing is the root of the outermost project that has this one as a submodule, or "". Parent is
	// the folder in it that holds the submodule.
	Enclosing, Parent string
	// Hidden reports the files that may not be read unasked.
	Hidden func(path string) bool
}

// Instructions returns the user's instructions, then those of the enclosing projects, then the project's
// from its root down to the working directory. In each folder it takes AGENTS.md, else CLAUDE.md, and the
// files that these import with @path. A project's files may not lead outside it, nor to a hidden file.
func Instructions(place Place) (text string, names []string, problems []error) {
	r := reader{Place: place, seen: map[string]bool{}}
	r.folder(place.Home)
	if place.Enclosing != "" {
		r.descend(place.Enclosing, place.Parent)
	}
	r.descend(place.Root, place.Dir)
	return strings.TrimSpace(r.out.String()), r.names, r.problems
}

// FolderInstructions returns the instructions for files in the given folders, with the names of their
// files: those of each folder and of the ones above it, other than what [Instructions] gives. An ignored
// folder has none, as it holds other people's code. told reports whether the model already has a text.
func FolderInstructions(place Place, dirs []string, told func(text string) bool) (text string, names []string, problems []error) {
	r := reader{Place: place, within: place.Root, seen: map[string]bool{}, told: told}
	ignored := ignore.NewCache(place.Root)
	for _, dir := range dirs {
		if _, inside := paths.Inside(place.Root, dir); !inside {
			continue
		}
		for _, folder := range folders(place.Root, dir) {
			if _, aboveDir := paths.Inside(folder, place.Dir); !aboveDir && !ignored.Ignored(folder, true) {
				r.folder(folder)
			}
		}
	}
	return strings.TrimSpace(r.out.String()), r.names, r.problems
}

type reader struct {
	Place
	// within is the folder that files may not lead out of. It is empty while the user's own are read.
	within string
	seen   map[string]bool
	// told is nil while the system prompt is written.
	told     func(text string) bool
	out      strings.Builder
	names    []string
	problems []error
}

// descend reads the folders from root down to dir.
func (r *reader) descend(root, dir string) {
	r.within = root
	for _, folder := range folders(root, dir) {
		r.folder(folder)
	}
}

// folders returns root, and each folder below it on the way to dir.
func folders(root, dir string) []string {
	var found []string
	for at := dir; len(at) > len(root); at = filepath.Dir(at) {
		found = append(found, at)
	}
	found = append(found, root)
	slices.Reverse(found)
	return found
}

func (r *reader) folder(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		for _, entry := range entries {
			if strings.EqualFold(entry.Name(), name) && r.file(filepath.Join(dir, entry.Name()), 0) {
				return
			}
		}
	}
}

// file adds a file and its imports, and reports whether it held anything.
func (r *reader) file(path string, depth int) bool {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || r.seen[resolved] {
		return err == nil
	}
	r.seen[resolved] = true
	name, text := path, ""
	if r.within != "" {
		name = paths.Short(r.Root, resolved)
	}
	heading := "# Instructions from " + filepath.ToSlash(name) + "\n"
	_, inside := paths.Inside(r.within, resolved)
	switch {
	case r.told != nil && r.told(heading):
		return true
	case r.within != "" && !inside:
		err = fmt.Errorf("the instructions in %s are skipped: it lies outside the project", path)
	case r.Hidden(resolved):
		err = fmt.Errorf("the instructions in %s are skipped: a rule hides it, or it may hold secrets", path)
	case r.out.Len() > maxInstructions:
		err = fmt.Errorf("the instructions in %s are skipped: those before it fill the limit of 1 MiB", path)
	default:
		text, err = ReadText(resolved)
	}
	if err != nil {
		r.problems = append(r.problems, err)
	}
	if text == "" {
		return false
	}
	r.out.WriteString(heading + text + "\n\n")
	r.names = append(r.names, name)
	for _, mention := range Mentions(text) {
		imported := paths.Abs(filepath.Dir(resolved), r.UserHome, mention)
		if info, err := os.Stat(imported); err == nil && !info.IsDir() && depth < maxImportDepth {
			r.file(imported, depth+1)
		}
	}
	return true
}
