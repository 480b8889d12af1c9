package pane

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// maxDrop is the longest paste that is looked at for the paths of files.
const maxDrop = 64 << 10

// droppedFiles returns the paths of the images and PDFs that a paste names, or nil if it holds anything else.
// A terminal pastes each file that is dragged onto it as its path: as it is, as a word of the shell, or as a URL.
func droppedFiles(paste string) (paths []string) {
	if len(paste) > maxDrop {
		return nil
	}
	if path := attachable(strings.Trim(strings.TrimSpace(paste), `'"`)); path != "" {
		return []string{path}
	}
	for _, word := range shellWords(paste) {
		path := attachable(word)
		if path == "" {
			return nil
		}
		paths = append(paths, path)
	}
	return paths
}

// attachable returns the image or PDF that an absolute path or a URL names, or "".
func attachable(path string) string {
	if u, err := url.Parse(path); err == nil && u.Scheme == "file" {
		path = u.Path
	}
	extensions := []string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf"}
	if !filepath.IsAbs(path) || !slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) || strings.ContainsAny(path, "\"\r\n") {
		return ""
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return path
}

// shellWords splits text at the spaces that no quote or backslash protects, and removes those marks.
func shellWords(text string) (words []string) {
	var word strings.Builder
	var quote rune
	escaped := false
	for _, r := range text + " " {
		switch {
		case escaped:
			word.WriteRune(r)
			escaped = false
		case r == '\\' && quote == 0 && filepath.Separator != '\\':
			escaped = true
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case quote != 0 && r == quote:
			quote = 0
		case quote != 0 || r > unicode.MaxASCII || !unicode.IsSpace(r):
			word.WriteRune(r)
		case word.Len() > 0:
			words = append(words, word.String())
			word.Reset()
		}
	}
	if word.Len() > 0 { // a quote was left open
		words = append(words, word.String())
	}
	return words
}
