package core

import (
	"context"
	"fmt"
	"os"
	"slices"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/paths"
)

// AddFolder makes a folder count as a part of the project until the host closes: its files are read and edited
// as the project's are. A relative dir starts at from. It returns the folder's resolved path.
// It is for kcode's own modules, and may change in any release.
func (h *Host) AddFolder(from, dir string) (string, error) {
	path, err := h.resolveFolder(from, dir)
	if err != nil {
		return "", err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.addedFolders = append(h.addedFolders, path)
	return path, nil
}

// AddedFolders returns those of [Host.AddFolder] and of the setting permissions.add_dirs, sorted.
// It is for kcode's own modules, and may change in any release.
func (h *Host) AddedFolders() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(h.setup.Load().folders, h.addedFolders))))
}

func (h *Host) resolveFolder(from, dir string) (string, error) {
	path, err := paths.Resolve(from, h.Project().UserHome, dir)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s cannot be added to the project: there is no such folder", path)
	}
	return path, nil
}

// configuredFolders leaves out, with a warning, those that do not exist.
func (h *Host) configuredFolders(cfg *config.Config) (folders []string) {
	for _, dir := range cfg.Permissions.AddDirs {
		path, err := h.resolveFolder(h.Project().Root, dir)
		if err != nil {
			h.Warn(context.Background(), "permissions.add_dirs: %v", err)
			continue
		}
		folders = append(folders, path)
	}
	return folders
}
