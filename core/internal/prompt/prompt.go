// Package prompt writes the system prompt.
package prompt

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/support/suggest"
	"kcode.invalid/kcode.git/core/support/textfile"
)

//go:embed sections/*.md
var builtin embed.FS

// Names returns the sections in their order.
func Names() []string {
	return []string{"identity", "tools", "style", "rich-output", "memory", "recall", "control-plane"}
}

// Sections is the text of the sections that the user has replaced, by name.
type Sections map[string]string

// ReadSections reads the files of the user's prompt folder.
func ReadSections(dir string) (Sections, []error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return Sections{}, nil
	}
	if err != nil {
		return Sections{}, []error{err}
	}
	sections, problems := Sections{}, []error(nil)
	for _, entry := range entries {
		name, markdown := strings.CutSuffix(strings.ToLower(entry.Name()), ".md")
		path := filepath.Join(dir, entry.Name())
		if !markdown || strings.HasPrefix(name, ".") {
			continue
		}
		if !slices.Contains(Names(), name) {
			const format = "%s names no section of the prompt%s; they are %s"
			problems = append(problems, fmt.Errorf(format, path, suggest.Hint(name, Names()), strings.Join(Names(), ", ")))
			continue
		}
		text, err := ReadText(path)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		sections[name] = text
	}
	return sections, problems
}

// Join returns the sections in order. ofTools has those that the tools on offer bring. The user's text wins over
// theirs, and theirs over the built-in one, which not every section has.
func (s Sections) Join(ofTools map[string]string) string {
	var parts []string
	for _, name := range Names() {
		text, replaced := s[name]
		if !replaced {
			data, _ := builtin.ReadFile("sections/" + name + ".md")
			text = strings.TrimSpace(cmp.Or(ofTools[name], string(data)))
		}
		if text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n\n")
}

// MaxText is the largest file, in bytes, that is put in front of the model as instructions.
const MaxText = 256 << 10

// ReadText reads a Markdown file, the same whatever its encoding's mark, its line ends and its blank edges.
func ReadText(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	data, err := textfile.Read(path, MaxText)
	if errors.Is(err, textfile.ErrTooLarge) {
		err = fmt.Errorf("%w; move the details to other files", err)
	}
	return strings.TrimSpace(strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")), err
}
