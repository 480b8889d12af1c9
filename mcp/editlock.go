package mcp

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"kcode.invalid/kcode.git/core/project"
)

// EditConfig runs edit, which changes one of the project's [ConfigFiles], while no other kcode does:
// two edits at once would each write the file without the other's entry. A trusted project stays trusted.
// It is for kcode's own modules, and may change in any release.
func EditConfig(p *project.Project, file string, edit func() error) error {
	if err := os.MkdirAll(p.Home, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(p.Home, "mcp.json.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if user, _ := ConfigFiles(p); file == user {
		return edit()
	}
	p.Trusted() // worked out now, while the file is as it was
	return p.Edit(edit)
}
