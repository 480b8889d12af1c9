// Package reload reads commands, skills and the like again when one is saved. For a daemon, where nobody
// can type /reload, it does the same for the settings and for trust.
package reload

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/feature/content"
	"kcode.invalid/kcode.git/core/internal/watch"
)

// Reloader is one host's.
type Reloader struct {
	host            *core.Host
	followsSettings bool

	// mu is held while anything is reloaded, and guards the rest.
	mu      sync.Mutex
	watched *watch.Set
	// settings is the text of the settings' files, as they were last loaded.
	settings string
}

// New notes the settings as they are now, and watches nothing yet.
func New(host *core.Host, followsSettings bool) *Reloader {
	r := &Reloader{host: host, followsSettings: followsSettings}
	r.settings = r.settingsText()
	return r
}

// Start watches until stop is called. What fails is a warning.
func (r *Reloader) Start() (stop func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.reloadSettings() // they may have changed during start-up
	watched, err := watch.NewSet(r.host.Context(), isLitter, r.onSave)
	stop = func() {}
	if err == nil {
		r.watched, stop = watched, watched.Close
		err = watched.Cover(r.savedFolders())
	}
	if err != nil {
		r.host.Warn(r.host.Context(), "commands, skills and settings will not reload when they are saved: %v", err)
	}
	return stop
}

func (r *Reloader) onSave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.watched.Cover(r.savedFolders()) // the first failure was reported
	if !r.reloadSettings() && r.hasContent() {
		content.Reload(r.host.Context(), r.host)
	}
}

func isLitter(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || name == "node_modules" || name == "__pycache__"
}

// hasContent is false for an embedder's host that never read those folders.
func (r *Reloader) hasContent() bool {
	return slices.ContainsFunc(r.host.Extensions(), func(ext *core.Extension) bool { return ext.Name == "content" })
}

// reloadSettings reports whether they had changed. It lets the running turns end first.
func (r *Reloader) reloadSettings() bool {
	if r.settingsText() == r.settings || r.host.BetweenTurns(r.host.Context(), func() { r.settings = r.settingsText() }) != nil {
		return false
	}
	ctx := core.WithOrigin(r.host.Context(), "watcher", "")
	if err := r.host.Reload(ctx); err != nil && ctx.Err() == nil {
		r.host.Warn(ctx, "the settings changed, but did not load: %v", err)
	} else if notice := r.host.Project().Notice(); notice != "" {
		r.host.Warn(ctx, "%s", notice)
	}
	return true
}

func (r *Reloader) settingsFiles() []string {
	if !r.followsSettings {
		return nil
	}
	p := r.host.Project()
	return append(config.Files(p),
		filepath.Join(p.Home, "mcp.json"), filepath.Join(p.Root, ".mcp.json"), filepath.Join(p.StateDir(), "trust.json"))
}

// settingsText changes whenever one of the files does.
func (r *Reloader) settingsText() (text string) {
	for _, file := range r.settingsFiles() {
		data, _ := os.ReadFile(file) // a reload reports what cannot be read
		text += string(data) + "\x00"
	}
	return text
}

func (r *Reloader) savedFolders() watch.Folders {
	p, folders := r.host.Project(), watch.Folders{}
	for _, file := range r.settingsFiles() {
		folders.AddFile(file)
		if target, err := filepath.EvalSymlinks(file); err == nil {
			folders.AddFile(target)
		}
	}
	for _, folder := range append(content.Folders(p.Root), content.UserFolders(r.host)...) {
		// To wait for another agent's folder would be to watch all of the home directory.
		if _, err := os.Stat(folder); err != nil && filepath.Base(folder) != ".kcode" && folder != p.Home {
			continue
		}
		for _, kind := range content.Kinds() {
			folders.AddTree(filepath.Join(folder, kind), isLitter)
		}
	}
	return folders
}
