// Package project finds the project that kcode works in, and keeps the user's trust in it.
package project

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// Project is a folder to work in, and the user's folder beside it. Its paths are absolute, and its
// methods are safe for concurrent use.
type Project struct {
	// Root is the nearest git work tree around Dir, other than the home folder. With none, it is Dir.
	Root string
	// Dir is the working directory.
	Dir string
	// Home is the user's kcode folder, ~/.kcode. It need not exist.
	Home     string
	UserHome string

	mu      sync.Mutex
	once    bool
	checked bool
	trusted bool
	dev     []string
}

// Find returns the project that holds dir. Empty arguments stand for the working directory and the
// user's home directory.
func Find(dir, userHome string) (*Project, error) {
	dir, err := resolve(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot open the project: %w", err)
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("the project %s is a file; name its folder", dir)
	}
	if userHome == "" {
		if userHome, err = os.UserHomeDir(); err != nil {
			return nil, fmt.Errorf("kcode keeps its files in your home directory, but %w", err)
		}
	}
	if resolved, err := resolve(userHome); err == nil {
		userHome = resolved
	}
	root := cmp.Or(workTree(dir, userHome), dir)
	return &Project{Root: root, Dir: dir, Home: filepath.Join(userHome, ".kcode"), UserHome: userHome}, nil
}

func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// AtHome reports whether the project is the user's home directory. Its .kcode folder is then the
// user's own, and must not be read a second time as the project's.
func (p *Project) AtHome() bool { return p.Root == p.UserHome }

// Key returns a short name that is unique to the project, and fit for a folder.
func (p *Project) Key() string {
	name := []byte(filepath.Base(p.Root))
	name = name[:min(len(name), 24)]
	for i, c := range name {
		if letter := c | 0x20; (letter < 'a' || letter > 'z') && (c < '0' || c > '9') {
			name[i] = '-'
		}
	}
	sum := sha256.Sum256([]byte(p.Root))
	return fmt.Sprintf("%s-%x", name, sum[:8])
}

// StateDir returns the folder, under Home, for what kcode keeps about this project. It need not exist.
func (p *Project) StateDir() string { return filepath.Join(p.Home, "projects", p.Key()) }

// WorktreeDir returns the folder, under Home, that holds the project's worktrees. It need not exist.
func (p *Project) WorktreeDir() string { return filepath.Join(p.Home, "worktrees", p.Key()) }
