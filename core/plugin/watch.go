package plugin

import (
	"context"
	"path/filepath"

	"kcode.invalid/kcode.git/core/internal/watch"
)

// watch starts the watcher, or has it cover the folders that there are now. l.syncing is held.
func (l *Loader) watch(ctx context.Context) {
	var err error
	if l.watcher == nil {
		told := ""
		l.watcher, err = watch.NewSet(l.life, isLitter, func() {
			if err := l.Reload(l.life); err == nil {
				told = ""
			} else if err.Error() != told && l.life.Err() == nil {
				told = err.Error()
				l.host.Warn(l.life, "%v", err)
			}
		})
	}
	if err == nil {
		err = l.watcher.Cover(l.watched())
	}
	if err != nil {
		l.host.Warn(ctx, "plugins will not reload when they are saved, so use /reload: %v", err)
	}
}

func (l *Loader) watched() watch.Folders {
	p, folders := l.host.Project(), watch.Folders{}
	folders.AddFile(filepath.Join(p.StateDir(), "trust.json"))
	for _, folder := range pluginFolders(p) {
		for _, name := range []string{"policy.toml", "plugins.lock"} {
			folders.AddFile(filepath.Join(filepath.Dir(folder.path), name))
		}
		folders.AddTree(folder.path, isLitter)
	}
	return folders
}
