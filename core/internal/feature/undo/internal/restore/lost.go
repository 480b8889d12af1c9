package restore

import (
	"path"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/buildoutput"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
)

// lost is the ignored files and folders that commands deleted. Undo never saw their content, so it cannot tell
// whether a command first copied it, as `cp -r`, `tar`, or `mv` between two file systems does.
type lost struct {
	deleted []journal.Change
	// known holds the contents that undo has seen, which are no copy of those.
	known map[string]bool
}

func findLost(changes []journal.Change) (l lost) {
	for _, c := range changes {
		if c.Before.IsIgnored() && !c.After.Exists() && !isBuildOutput(c) {
			l.deleted = append(l.deleted, c)
		}
	}
	if len(l.deleted) == 0 {
		return l
	}
	l.known = map[string]bool{filestate.Hash(nil): true}
	for _, c := range changes {
		l.known[c.Before.Content] = true
	}
	return l
}

func isBuildOutput(c journal.Change) bool {
	return c.Before.Mode.IsDir() && buildoutput.IsFolder(path.Base(string(c.Path)))
}

// mayLiveOnIn reports whether a new file may hold what was deleted. Any could hold a folder's files. For a
// single file it takes the same size, or a name like "orders.db.gz".
func (l lost) mayLiveOnIn(created journal.Change, now filestate.File) bool {
	if !created.Compared || !now.Mode.IsRegular() || !now.Exists() || l.known[now.Content] {
		return false
	}
	return slices.ContainsFunc(l.deleted, func(c journal.Change) bool {
		isNamedAlike := strings.Contains(path.Base(string(created.Path)), path.Base(string(c.Path)))
		return c.Before.Mode.IsDir() || c.Size == now.Size || isNamedAlike
	})
}
