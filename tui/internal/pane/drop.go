package pane

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// droppedFile returns the path of the image or PDF that a paste names, or "". A terminal pastes a file that is
// dragged onto it as its path: in quotes, with backslashes before spaces, or as a URL.
func droppedFile(paste string) string {
	path := strings.Trim(strings.TrimSpace(paste), `'"`)
	attachable := []string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf"}
	if !slices.Contains(attachable, strings.ToLower(filepath.Ext(path))) || strings.ContainsAny(path, "\"\r\n") {
		return ""
	}
	if u, err := url.Parse(path); err == nil && u.Scheme == "file" {
		path = u.Path
	}
	for _, candidate := range []string{path, strings.ReplaceAll(path, `\`, "")} {
		if info, err := os.Stat(candidate); err == nil && filepath.IsAbs(candidate) && info.Mode().IsRegular() {
			return candidate
		}
	}
	return ""
}
