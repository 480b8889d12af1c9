package registry

import (
	"context"
	"maps"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"kcode.invalid/kcode.git/core/support/record"
	"kcode.invalid/kcode.git/registry/internal/archive"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/lockfile"
	"kcode.invalid/kcode.git/registry/internal/oci"
)

const historyVersion = 1

// history is what this machine has installed. A lock cannot say that, since it changes with each pull.
type history struct {
	Version int `json:"version"`
	// Folders is by the plugin's absolute path.
	Folders map[string]folderHistory `json:"folders"`
	// Removed has, by name, each plugin that was removed and has no successor yet.
	Removed map[string]provenance `json:"removed,omitempty"`
	// Vacated has the same by folder.
	Vacated map[string]provenance `json:"vacated,omitempty"`
}

type folderHistory struct {
	Current  lockfile.Entry `json:"current"`
	Previous lockfile.Entry `json:"previous,omitzero"`
}

func (c *Client) historyPath() string {
	return filepath.Join(c.project.Home, "installs", "history.json")
}

func (c *Client) readHistory() (*history, error) {
	h := &history{}
	err := record.Read(c.historyPath(), historyVersion, h)
	h.Version = historyVersion
	if h.Folders == nil {
		h.Folders = map[string]folderHistory{}
	}
	if h.Removed == nil {
		h.Removed = map[string]provenance{}
	}
	if h.Vacated == nil {
		h.Vacated = map[string]provenance{}
	}
	return h, err
}

// note records a change that has been made.
func (h *history) note(s journal) {
	f := h.Folders[s.Dir]
	for _, before := range []lockfile.Entry{f.Current, s.Old} {
		if before.Digest != "" && before.Digest != s.New.Digest {
			f.Previous = before
		}
	}
	f.Current = s.New
	if s.New.Digest != "" {
		h.Folders[s.Dir] = f
		delete(h.Removed, s.Name)
		delete(h.Vacated, s.Dir)
		return
	}
	delete(h.Folders, s.Dir)
	h.Removed[s.Name] = s.Removed
	h.Vacated[s.Dir] = s.Removed
}

// used returns the bundles that the cache must keep.
func (h *history) used() (digests []v1.Hash) {
	for dir, f := range h.Folders {
		for _, entry := range []lockfile.Entry{f.Current, f.Previous} {
			if digest, err := oci.ParseDigest(entry.Digest); err == nil && disk.Exists(dir) {
				digests = append(digests, digest)
			}
		}
	}
	return digests
}

// filesOf returns nil for a bundle that the cache does not have.
func (c *Client) filesOf(entry lockfile.Entry) archive.Files {
	if digest, err := oci.ParseDigest(entry.Digest); err == nil {
		if files, err := c.cache.Files(context.Background(), digest); err == nil { // the cache has nothing to wait for
			return files
		}
	}
	return nil
}

// holds reports whether dir has exactly the files of a cached bundle, hidden ones aside.
func (c *Client) holds(dir string, entry lockfile.Entry) bool {
	installed, _, err := archive.Scan(dir)
	files := c.filesOf(entry)
	return err == nil && files != nil && maps.Equal(installed, files)
}
