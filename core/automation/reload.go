package automation

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/content"
	"kcode.invalid/kcode.git/core/internal/watch"
)

// reloadOnSave reads commands, skills and the like again when one is saved. A daemon, where nobody
// can type /reload, does the same for the settings and for trust.
func (st *station) reloadOnSave() (stop func()) {
	var set *watch.Set
	var checking sync.Mutex
	var err error
	checking.Lock()
	defer checking.Unlock()
	set, err = watch.NewSet(st.life, isLitter, func() {
		checking.Lock()
		defer checking.Unlock()
		_ = set.Cover(st.savedFolders()) // the first failure was reported
		if !st.reloadSettings() && st.hasContent() {
			content.Reload(st.life, st.host)
		}
	})
	stop = func() {}
	if err == nil {
		err, stop = set.Cover(st.savedFolders()), set.Close
	}
	if err != nil {
		st.host.Warn(st.life, "commands, skills and settings will not reload when they are saved: %v", err)
	}
	st.reloadSettings() // they may have changed during start-up
	return stop
}

func isLitter(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || name == "node_modules" || name == "__pycache__"
}

// hasContent is false for an embedder's host that never read those folders.
func (st *station) hasContent() bool {
	return slices.ContainsFunc(st.host.Extensions(), func(ext *core.Extension) bool { return ext.Name == "content" })
}

// reloadSettings reports whether they had changed. It lets the running turns end first.
func (st *station) reloadSettings() bool {
	if st.settingsText() == st.settings || st.host.BetweenTurns(st.life, func() { st.settings = st.settingsText() }) != nil {
		return false
	}
	ctx := core.WithOrigin(st.life, "watcher", "")
	if err := st.host.Reload(ctx); err != nil && ctx.Err() == nil {
		st.host.Warn(ctx, "the settings changed, but did not load: %v", err)
	} else if notice := st.host.Project().Notice(); notice != "" {
		st.host.Warn(ctx, "%s", notice)
	}
	return true
}

func (st *station) settingsFiles() []string {
	if !st.daemon {
		return nil
	}
	p := st.host.Project()
	return []string{
		filepath.Join(p.Home, "config.toml"), filepath.Join(p.Home, "mcp.json"), filepath.Join(p.StateDir(), "trust.json"),
		filepath.Join(p.Root, ".kcode", "config.toml"), filepath.Join(p.Root, ".mcp.json"),
	}
}

// settingsText changes whenever one of the files does.
func (st *station) settingsText() (text string) {
	for _, file := range st.settingsFiles() {
		data, _ := os.ReadFile(file) // a reload reports what cannot be read
		text += string(data) + "\x00"
	}
	return text
}

func (st *station) savedFolders() watch.Folders {
	p, folders := st.host.Project(), watch.Folders{}
	for _, file := range st.settingsFiles() {
		folders.AddFile(file)
		if target, err := filepath.EvalSymlinks(file); err == nil {
			folders.AddFile(target)
		}
	}
	for _, folder := range append(content.Folders(p.Root), content.Folders(p.UserHome)...) {
		// To wait for another agent's folder would be to watch all of the home directory.
		if _, err := os.Stat(folder); err != nil && filepath.Base(folder) != ".kcode" {
			continue
		}
		for _, kind := range content.Kinds() {
			folders.AddTree(filepath.Join(folder, kind), isLitter)
		}
	}
	return folders
}
