package mcp

import (
	"path/filepath"

	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/support/record"
)

// EditConfig runs edit, which changes one of the project's [ConfigFiles], while no other kcode does:
// two edits at once would each write the file without the other's entry. A trusted project stays trusted.
// It is for kcode's own modules, and may change in any release.
func EditConfig(p *project.Project, file string, edit func() error) error {
	unlock, err := record.Lock(filepath.Join(p.Home, "mcp.json.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	if user, _ := ConfigFiles(p); file == user {
		return edit()
	}
	p.Trusted() // worked out now, while the file is as it was
	return p.Edit(edit)
}
