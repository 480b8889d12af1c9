package plugin

import (
	"context"
	"path/filepath"
	"slices"

	"kcode.invalid/kcode.git/core/internal/watch"
	"kcode.invalid/kcode.git/core/plugin/internal/source"
	"kcode.invalid/kcode.git/core/plugin/internal/vault"
)

// watch starts the watcher, or has it cover the folders that there are now. l.reconciling is held.
func (l *Loader) watch(ctx context.Context) {
	var err error
	if l.watcher == nil {
		l.watcher, err = watch.NewSet(l.host.Context(), unwatched, l.reloader())
	}
	if err == nil {
		err = l.watcher.Cover(l.watched())
	}
	if err != nil {
		l.host.Warn(ctx, "plugins will not reload when they are saved, so use /reload: %v", err)
	}
}

// unwatched is [source.Ignored], less the hidden names that other agents' plugins keep their manifests under.
func unwatched(name string) bool {
	return source.Ignored(name) && !slices.Contains([]string{".claude-plugin", ".codex-plugin", ".mcp.json", ".lsp.json"}, name)
}

// reloader returns what the watcher calls on a change. It warns of an error once, however many saves repeat it.
func (l *Loader) reloader() func() {
	ctx := l.host.Context()
	last := ""
	return func() {
		err := l.Reload(ctx)
		if err == nil {
			last = ""
		} else if err.Error() != last && ctx.Err() == nil {
			last = err.Error()
			l.host.Warn(ctx, "%v", err)
		}
	}
}

func (l *Loader) watched() watch.Folders {
	p, folders := l.host.Project(), watch.Folders{}
	folders.AddFile(filepath.Join(p.StateDir(), "trust.json"))
	for _, path := range switchFiles(p) {
		folders.AddFile(path)
	}
	folders.AddTree(vault.Dir(p.Home), source.Ignored)
	for _, folder := range pluginFolders(p) {
		for _, name := range []string{"policy.toml", "plugins.lock"} {
			folders.AddFile(filepath.Join(filepath.Dir(folder.path), name))
		}
		folders.AddTree(folder.path, unwatched)
	}
	return folders
}
