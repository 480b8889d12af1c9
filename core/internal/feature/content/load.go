// Package content reads the parts of an extension that are not code: commands, skills, agents, output
// styles and themes.
package content

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/foreignplugin"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/prompt"
	"kcode.invalid/kcode.git/core/support/plain"
)

// Plugin is a plugin whose content is to be read.
type Plugin struct {
	// Variables has the plugin's folder as its Root, and what else its texts may name.
	foreignplugin.Variables
	// Name is the plugin's.
	Name string
	// Resolved is Root with no link in it, or "" if that is not known.
	Resolved string
	// Foreign says where the content is, for a plugin that was written for another agent. Its files are then
	// read as that agent reads them.
	Foreign *foreignplugin.Plugin
	// Shell, if set, runs the commands in its texts, in place of the bash tool. With [errors.ErrUnsupported] it
	// leaves one to that tool after all.
	Shell func(ctx context.Context, s *core.Session, command string) (output string, err error)
}

// Load reads the content of a plugin. Each problem names its file, which is left out unless
// the problem is a [Remark]; the rest is loaded. No link may lead out of the plugin's folder.
func Load(p Plugin) (*core.Extension, []error) {
	dir, err := filepath.Abs(p.Root)
	p.Root, dir = dir, p.Resolved
	if err == nil && dir == "" {
		dir, err = filepath.EvalSymlinks(p.Root)
	}
	if err != nil {
		return &core.Extension{}, []error{err}
	}
	l := newLoader()
	l.within, l.plugin, l.direct[dir] = dir, p, true
	if p.Foreign == nil {
		l.folder(dir, true)
	} else {
		l.foreignParts(dir)
	}
	l.qualifyOwnSkills()
	ext := l.take()
	ext.Dir = dir
	return ext, l.problems
}

// Remark is a problem with a file that was loaded all the same.
type Remark string

func (r Remark) Error() string { return string(r) }

// maxEntries bounds the files and folders that one load looks at.
const maxEntries = 10_000

type loader struct {
	// within is the folder that links may not leave. It is empty for the user's own files, which alone
	// may also allow tools.
	within string
	// plugin is zero for loose content.
	plugin   Plugin
	ext      core.Extension
	problems []error
	// owners maps KIND/NAME to the file that has it.
	owners map[string]string
	seen   map[string]bool
	// direct holds the paths that have no link in them, and whether each is a folder.
	direct  map[string]bool
	entries int
	// subfolders leads from a content folder to the one that is being read.
	subfolders []string
}

func newLoader() *loader {
	return &loader{owners: map[string]string{}, seen: map[string]bool{}, direct: map[string]bool{}}
}

// take returns what was read since the last take. Names stay taken.
func (l *loader) take() *core.Extension {
	ext := l.ext
	l.ext = core.Extension{}
	return &ext
}

// folder reads the content folders in dir. Other agents' folders have no styles and themes for kcode.
func (l *loader) folder(dir string, own bool) {
	for _, sub := range l.children(dir) {
		switch kind := strings.ToLower(filepath.Base(sub)); {
		case kind == "commands":
			l.documents(sub, l.command)
		case kind == "agents":
			l.documents(sub, l.agent)
		case kind == "skills":
			l.skills(sub, 0)
		case kind == "output-styles" && own:
			l.documents(sub, l.style)
		case kind == "themes" && own:
			l.themes(sub)
		}
	}
}

func (l *loader) children(dir string) []string {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrPermission) {
		l.problems = append(l.problems, err)
	}
	return l.noteChildren(dir, entries)
}

// noteChildren returns the paths of a folder's entries, less the hidden ones, and notes those that are no links.
func (l *loader) noteChildren(dir string, entries []fs.DirEntry) (children []string) {
	for _, entry := range entries {
		l.entries++
		if l.entries == maxEntries {
			l.fail(dir, fmt.Errorf("the content folders hold more than the limit of %d files", maxEntries))
		}
		if l.entries < maxEntries && !strings.HasPrefix(entry.Name(), ".") {
			child := filepath.Join(dir, entry.Name())
			children = append(children, child)
			if l.direct[dir] && (entry.IsDir() || entry.Type().IsRegular()) {
				l.direct[child] = entry.IsDir()
			}
		}
	}
	return children
}

// enter resolves a path, and reports false for one that was read before or may not be read.
func (l *loader) enter(path string) (resolved string, ok bool) {
	resolved, err := l.resolve(path)
	if err == nil && l.leaves(resolved) {
		err = fmt.Errorf("it is a link that leads out of %s; put a copy there", l.within)
	}
	if err != nil {
		l.fail(path, err)
	}
	ok, l.seen[resolved] = err == nil && !l.seen[resolved], true
	return resolved, ok
}

// leaves reports whether a path with no link in it is outside the plugin's folder.
func (l *loader) leaves(resolved string) bool {
	if _, direct := l.direct[resolved]; direct || l.within == "" {
		return false
	}
	_, inside := paths.Inside(l.within, resolved)
	return !inside
}

// resolve is [filepath.EvalSymlinks], which looks at each part of a path. Most paths here are known to have no link.
func (l *loader) resolve(path string) (string, error) {
	if _, direct := l.direct[path]; direct {
		return path, nil
	}
	return filepath.EvalSymlinks(path)
}

func (l *loader) isDir(path string) bool {
	if isDir, direct := l.direct[path]; direct {
		return isDir
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (l *loader) fail(path string, err error) {
	l.problems = append(l.problems, fmt.Errorf("%s is skipped: %w", path, err))
}

func (l *loader) remark(path, format string, args ...any) {
	l.problems = append(l.problems, Remark(path+": "+fmt.Sprintf(format, args...)))
}

func (l *loader) isTaken(kind, name string) bool {
	return l.owners[kind+"/"+strings.ToLower(name)] != ""
}

// claim reports whether the name was free.
func (l *loader) claim(kind, name, path string) bool {
	key := kind + "/" + strings.ToLower(name)
	if owner, taken := l.owners[key]; taken {
		l.remark(path, "the %s %q of %s is used in its place", kind, name, owner)
		return false
	}
	l.owners[key] = path
	return true
}

// documents gives each Markdown file at any depth to add, those of a folder before its subfolders'.
func (l *loader) documents(dir string, add func(path string, d document) error) {
	if _, ok := l.enter(dir); !ok {
		return
	}
	var folders []string
	for _, path := range l.children(dir) {
		if strings.EqualFold(filepath.Ext(path), ".md") && !strings.EqualFold(stem(path), "readme") {
			l.document(path, add)
		} else if l.isGeminiCommand(path) {
			l.geminiCommand(path)
		} else if l.isDir(path) {
			folders = append(folders, path)
		}
	}
	for _, folder := range folders {
		l.subfolders = append(l.subfolders, filepath.Base(folder))
		l.documents(folder, add)
		l.subfolders = l.subfolders[:len(l.subfolders)-1]
	}
}

func (l *loader) document(path string, add func(path string, d document) error) {
	resolved, ok := l.enter(path)
	if !ok {
		return
	}
	text, err := prompt.ReadText(resolved)
	if err != nil {
		l.fail(path, err)
		return
	}
	d, err := l.parse(path, text)
	if err == nil {
		err = add(path, d)
	}
	if err != nil {
		l.fail(path, err)
	}
}

func (l *loader) style(path string, d document) error {
	if d.body == "" {
		return errors.New("it has no instructions")
	}
	if name := cmp.Or(d.text("name"), stem(path)); l.claim("output style", name, path) {
		l.ext.Styles = append(l.ext.Styles, core.Style{Name: name, Description: d.summary(), Prompt: d.body})
	}
	return nil
}

func (l *loader) themes(dir string) {
	for _, path := range l.children(dir) {
		if !slices.Contains([]string{".ron", ".json"}, strings.ToLower(filepath.Ext(path))) {
			continue
		}
		if _, ok := l.enter(path); ok && l.claim("theme", stem(path), path) {
			l.ext.Themes = append(l.ext.Themes, core.Theme{Name: stem(path), Path: path})
		}
	}
}

// summary is the description, else the body's first line.
func (d document) summary() string {
	if description := d.text("description"); description != "" {
		return description
	}
	first, _, _ := strings.Cut(d.body, "\n")
	return plain.Clip(strings.TrimLeft(first, "# "), 100)
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
