// Package project finds the project that kcode works in, and keeps the user's trust in it.
package project

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// Project is a folder to work in, and the user's folder beside it. Its paths are absolute, and its
// methods are safe for concurrent use.
type Project struct {
	// Root is the nearest git work tree around Dir, other than the home folder. With none, it is Dir.
	Root string
	// Dir is the working directory.
	Dir string
	// Home is the user's kcode folder: ~/.kcode, or $KCODE_HOME. It need not exist.
	Home string
	// UserHome is what "~" means. To look for the user's own files, use [Project.UserFiles].
	UserHome string
	// isolated says that Home is a temporary folder, and that nothing of the user's is read.
	isolated bool

	mu      sync.Mutex
	once    bool
	checked bool
	trusted bool
	dev     []string
}

// Find returns the project that holds dir. Empty arguments stand for the working directory and the
// user's home directory; only with the latter empty does $KCODE_HOME count.
func Find(dir, userHome string) (*Project, error) {
	dir, err := resolve(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot open the project: %w", err)
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("the project %s is a file; name its folder", dir)
	}
	var moved string
	if userHome == "" {
		moved = os.Getenv(HomeVariable)
		if userHome, err = os.UserHomeDir(); err != nil {
			return nil, fmt.Errorf("kcode keeps its files in your home directory, but %w", err)
		}
	}
	if resolved, err := resolve(userHome); err == nil {
		userHome = resolved
	}
	root := cmp.Or(workTree(dir, userHome), dir)
	home, err := findHome(userHome, moved)
	if err != nil {
		return nil, err
	}
	return &Project{Root: root, Dir: dir, Home: home, UserHome: userHome}, nil
}

// HomeVariable names the folder that takes the place of ~/.kcode.
// It is for kcode's own modules, and may change in any release.
const HomeVariable = "KCODE_HOME"

func findHome(userHome, moved string) (string, error) {
	if moved == "" {
		return filepath.Join(userHome, ".kcode"), nil
	}
	if rest, ok := strings.CutPrefix(filepath.ToSlash(moved), "~/"); ok {
		moved = filepath.Join(userHome, rest)
	}
	// A relative one would let any folder that kcode is started in pass its files off as the user's own.
	if !filepath.IsAbs(moved) {
		return "", fmt.Errorf("%s is %q, but must be an absolute path", HomeVariable, moved)
	}
	if info, err := os.Stat(moved); err == nil && !info.IsDir() {
		return "", fmt.Errorf("%s is %s, which is a file; name a folder", HomeVariable, moved)
	}
	if resolved, err := resolve(moved); err == nil {
		return resolved, nil
	}
	return filepath.Clean(moved), nil
}

// Isolated returns the project that holds dir, for a host that leaves the user's home folder alone and
// works with none. scratch, an empty folder, takes its place for all that kcode reads and stores.
//
// It is for kcode's own modules, and may change in any release.
func Isolated(dir, scratch string) (*Project, error) {
	scratch, err := resolve(scratch)
	if err != nil {
		return nil, err
	}
	// The real home still gives "~" its meaning, or a rule about ~/.ssh would guard the wrong folder.
	userHome, _ := os.UserHomeDir()
	p, err := Find(dir, cmp.Or(userHome, scratch))
	if err != nil {
		return nil, err
	}
	p.Home, p.isolated = filepath.Join(scratch, ".kcode"), true
	return p, nil
}

// UserFiles returns the folder in which the user's .claude, .codex and .agents are looked for.
// That is UserHome, unless the project is [Isolated]. It is for kcode's own modules, and may change in any release.
func (p *Project) UserFiles() string {
	if p.isolated {
		return filepath.Dir(p.Home)
	}
	return p.UserHome
}

// UserFolder returns another program's folder of the user's files: the one that its variable names, given
// as override, or else name in [Project.UserFiles]. An [Isolated] project takes no override.
// It is for kcode's own modules, and may change in any release.
func (p *Project) UserFolder(name, override string) string {
	if override != "" && !p.isolated {
		return override
	}
	return filepath.Join(p.UserFiles(), name)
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
// It is for kcode's own modules, and may change in any release.
func (p *Project) AtHome() bool { return p.Root == p.UserHome }

// Key returns a short name that is unique to the project, and fit for a folder.
// It is for kcode's own modules, and may change in any release.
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
// It is for kcode's own modules, and may change in any release.
func (p *Project) StateDir() string { return filepath.Join(p.Home, "projects", p.Key()) }

// WorktreeDir returns the folder, under Home, that holds the project's worktrees. It need not exist.
// It is for kcode's own modules, and may change in any release.
func (p *Project) WorktreeDir() string { return filepath.Join(p.Home, "worktrees", p.Key()) }
