package prompt

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/paths"
)

const (
	maxImportDepth  = 5
	maxInstructions = 1 << 20
)

// Instructions returns the user's instructions from home, then the project's from root down to dir.
// In each folder it takes AGENTS.md, else CLAUDE.md, and the files that these import with @path.
// A project's files may not lead outside it, nor to a file that hidden reports.
func Instructions(userHome, home, root, dir string, hidden func(path string) bool) (string, []error) {
	r := reader{userHome: userHome, hidden: hidden, seen: map[string]bool{}}
	r.folder(home)
	r.root = root
	var folders []string
	for at := dir; len(at) > len(root); at = filepath.Dir(at) {
		folders = append(folders, at)
	}
	for _, folder := range slices.Backward(append(folders, root)) {
		r.folder(folder)
	}
	return strings.TrimSpace(r.out.String()), r.problems
}

type reader struct {
	// root is empty while the user's own files are read.
	root     string
	userHome string
	hidden   func(string) bool
	seen     map[string]bool
	out      strings.Builder
	problems []error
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
	if r.root != "" {
		name, _ = filepath.Rel(r.root, resolved)
	}
	switch {
	case r.root != "" && !filepath.IsLocal(name) || r.hidden(resolved):
		err = fmt.Errorf("the instructions in %s are skipped: it lies outside the project, or a rule hides it", path)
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
	fmt.Fprintf(&r.out, "# Instructions from %s\n%s\n\n", filepath.ToSlash(name), text)
	for _, mention := range Mentions(text) {
		imported := paths.Abs(filepath.Dir(resolved), r.userHome, mention)
		if info, err := os.Stat(imported); err == nil && !info.IsDir() && depth < maxImportDepth {
			r.file(imported, depth+1)
		}
	}
	return true
}
