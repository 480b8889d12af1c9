package project

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// The limits keep a link to a huge or circular tree from stalling every start.
const (
	maxPinnedEntries = 50_000
	maxPinnedBytes   = 1 << 30
)

// fingerprint hashes every file that trust is pinned to, following links as the readers of those files do.
func (p *Project) fingerprint() (map[string]string, error) {
	pinned := []string{".mcp.json", ".kcode/config.toml", ".kcode/plugins.lock", ".kcode/plugins"}
	if p.AtHome() {
		pinned = pinned[:1]
	}
	h := hasher{root: p.Root, sums: map[string]string{}}
	for _, name := range pinned {
		if err := h.add(name); err != nil {
			return nil, err
		}
	}
	return h.sums, nil
}

type hasher struct {
	root    string
	sums    map[string]string
	entries int
	bytes   int64
}

func (h *hasher) add(name string) error {
	full := filepath.Join(h.root, name)
	info, err := os.Stat(full)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		h.sums[name] = "unreadable"
		return nil
	}
	h.entries, h.bytes = h.entries+1, h.bytes+info.Size()
	switch {
	case h.entries > maxPinnedEntries || h.bytes > maxPinnedBytes:
		return fmt.Errorf(".kcode/plugins holds more than the %d files or 1 GiB that trust can cover", maxPinnedEntries)
	case info.Mode().IsRegular():
		h.sums[name] = sum(full)
	case !info.IsDir():
		h.sums[name] = "irregular"
	default:
		children, err := os.ReadDir(full)
		if err != nil {
			h.sums[name] = "unreadable"
		}
		for _, child := range children {
			if err := h.add(path.Join(name, child.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

func sum(name string) string {
	file, err := os.Open(name)
	if err != nil {
		return "unreadable"
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "unreadable"
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// contentFolders returns the project's folders that need trust but are not pinned, as they hold no code.
func (p *Project) contentFolders() []string {
	if p.AtHome() {
		return nil
	}
	var found []string
	for _, folder := range []string{
		".kcode/commands", ".kcode/skills", ".kcode/agents", ".kcode/output-styles", ".kcode/themes",
		".claude/commands", ".claude/skills", ".claude/agents", ".agents/skills", ".agents/commands", ".agents/agents",
	} {
		if entries, _ := os.ReadDir(filepath.Join(p.Root, folder)); len(entries) > 0 {
			found = append(found, folder)
		}
	}
	return found
}
