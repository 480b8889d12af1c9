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
	// Claude and Codex are the user's folders of those agents.
	Claude, Codex string
	// Above holds the folders around the project whose instructions count, the outermost first.
	Above []string
	// Root is the checkout, and Dir the working directory in it.
	Root, Dir string
	// Enclosing is the root of the outermost project that has this one as a submodule, or "". Parent is
	// the folder in it that holds the submodule.
	Enclosing, Parent string
	// Environ is the environment that git would have.
	Environ []string
	// Hidden reports the files that may not be read unasked.
	Hidden func(path string) bool
}

// Instructions returns the user's instructions, then those of the folders and projects around this one, then the
// project's from its root down to the working directory, each with the files that it imports with @path. A project's
// files may not lead outside it, nor to a hidden file.
func Instructions(place Place) (text string, names []string, problems []error) {
	r := newReader(place)
	r.first(place.Codex, "AGENTS.override.md", "AGENTS.md")
	r.first(place.Claude, "CLAUDE.md")
	r.rules(place.Claude)
	r.first(place.Home, "AGENTS.md", "CLAUDE.md")
	for _, dir := range place.Above {
		// Such a folder may be a clone as well, so it is held to itself as a project is.
		r.within = dir
		r.claudeFiles(dir)
	}
	if place.Enclosing != "" {
		r.descend(place.Enclosing, place.Parent)
	}
	r.descend(place.Root, place.Dir)
	return strings.TrimSpace(r.out.String()), r.names, r.problems
}

// FileInstructions returns the instructions for the given files that [Instructions] does not give, with the names of
// their own files: those of each file's folder and of the ones above it, and the rules whose paths match it. An ignored
// folder has none, as it holds other people's code. told reports whether the model already has a text.
func FileInstructions(place Place, files []string, told func(text string) bool) (text string, names []string, problems []error) {
	r := newReader(place)
	r.told = told
	ignored := ignore.NewCache(place.Root, place.Environ)
	for _, file := range files {
		if _, inside := paths.Inside(place.Root, file); !inside {
			continue
		}
		r.within = ""
		r.rulesFor(place.Claude, place.Root, file)
		r.within = place.Root
		for _, folder := range folders(place.Root, filepath.Dir(file)) {
			_, aboveDir := paths.Inside(folder, place.Dir)
			if !aboveDir && ignored.Ignored(folder, true) {
				continue
			}
			if !aboveDir {
				r.folder(folder)
			}
			r.rulesFor(filepath.Join(folder, ".claude"), folder, file)
		}
	}
	return strings.TrimSpace(r.out.String()), r.names, r.problems
}

func newReader(place Place) *reader {
	return &reader{Place: place, seen: map[string]bool{}, texts: map[string]bool{}, listed: map[string][]rule{}}
}

type reader struct {
	Place
	// within is the folder that files may not lead out of. It is empty while the user's own are read.
	within string
	// seen holds the files that have been read, and texts what they said, since people keep copies for each agent.
	seen, texts map[string]bool
	// listed holds the rules of each .claude folder that has been looked at.
	listed map[string][]rule
	// told is nil while the system prompt is written.
	told     func(text string) bool
	out      strings.Builder
	names    []string
	problems []error
}

// scope returns the folder that a file's instructions are about, or "" for the user's own.
func (r *reader) scope(path string) string {
	if r.within == "" {
		return ""
	}
	return strings.TrimSuffix(filepath.Dir(path), string(filepath.Separator)+".claude")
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

// folder reads what Codex and Claude Code read in a folder of a project.
func (r *reader) folder(dir string) {
	r.first(dir, "AGENTS.override.md", "AGENTS.md")
	r.claudeFiles(dir)
}

func (r *reader) claudeFiles(dir string) {
	r.first(dir, "CLAUDE.md")
	r.first(filepath.Join(dir, ".claude"), "CLAUDE.md")
	r.rules(filepath.Join(dir, ".claude"))
	r.first(dir, "CLAUDE.local.md")
}

// first reads the first file in dir that has one of the names, in any letter case, and holds anything.
func (r *reader) first(dir string, names ...string) {
	entries, _ := os.ReadDir(dir) // most such folders do not exist
	for _, name := range names {
		for _, entry := range entries {
			if strings.EqualFold(entry.Name(), name) && r.file(filepath.Join(dir, entry.Name()), 0, false) {
				return
			}
		}
	}
}

// file adds a file and its imports, and reports whether it held anything. A rule's front matter is left out.
func (r *reader) file(path string, depth int, isRule bool) bool {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || r.seen[resolved] {
		return err == nil
	}
	if depth > maxImportDepth {
		r.problems = append(r.problems, fmt.Errorf("the instructions in %s are skipped: imports go %d deep at most", path, maxImportDepth))
		return false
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
		text, _ = ReadText(resolved) // only so that a copy of it is known for one
		r.texts[r.scope(path)+"\x00"+text] = true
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
	if isRule {
		text = ruleText(text)
	}
	if text == "" {
		return false
	}
	// A copy in another folder may be there to say that the same holds for that one.
	if key := r.scope(path) + "\x00" + text; !r.texts[key] {
		r.texts[key] = true
		r.out.WriteString(heading + text + "\n\n")
		r.names = append(r.names, name)
	}
	for _, mention := range Mentions(text) {
		imported := paths.Abs(filepath.Dir(resolved), r.UserHome, mention)
		if info, err := os.Stat(imported); err == nil && !info.IsDir() {
			r.file(imported, depth+1, false)
		}
	}
	return true
}
