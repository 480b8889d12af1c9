package snapshot

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"kcode.invalid/kcode.git/core/internal/buildoutput"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
)

// This file finds the ignored files that a command changed. They have no copy, so undo can only name them.

// maxWatched bounds the ignored files and folders that are looked at, and so keeps that to a few milliseconds.
const maxWatched = 2000

// watchIgnored notes the size and time of ignored files, those nearest the top first and those of builds last.
func (s *Snapshot) watchIgnored() {
	var users, builds []journal.Path
	for name, f := range s.files {
		switch {
		case !f.IsIgnored():
		case buildoutput.IsFolder(path.Base(string(name))):
			builds = append(builds, name)
		default:
			users = append(users, name)
		}
	}
	s.watched = Files{}
	budget := maxWatched
	for _, queue := range [][]journal.Path{users, builds} {
		slices.Sort(queue)
		for ; len(queue) > 0 && budget > 0; queue = queue[1:] {
			budget--
			queue = append(queue, s.watch(queue[0], budget-len(queue))...)
		}
	}
}

// watch notes a file, or returns up to most of a folder's entries.
func (s *Snapshot) watch(name journal.Path, most int) (entries []journal.Path) {
	full, base := name.Abs(s.opts.Root), path.Base(string(name))
	if base == ".git" || buildoutput.IsGenerated(base) || buildoutput.IsIntermediate(base) || full == s.opts.Except {
		return nil
	}
	f, _ := filestate.Stat(full) // what cannot be seen cannot be named
	if f.IsUnread() {
		s.watched[name] = f
	}
	if !f.IsFolder() || most <= 0 {
		return nil
	}
	found, _ := readDir(full, most)
	for _, e := range found {
		entries = append(entries, name+"/"+journal.Path(e.Name()))
	}
	return entries
}

// Overwritten returns the ignored files that have been written since [Snapshot.Take], or removed from an ignored folder.
// It is given what [Snapshot.Compare] has found, and repeats none of that.
func (s *Snapshot) Overwritten(found []journal.Change) (changed []journal.Path) {
	var explained []journal.Path
	for _, c := range found {
		if c.IsMove() || c.Before.IsIgnored() && !c.After.Exists() {
			explained = append(explained, cmp.Or(c.MovedFrom, c.Path))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.watched)) {
		now, err := filestate.Stat(name.Abs(s.opts.Root))
		if err == nil && now.Content != s.watched[name].Content && !slices.ContainsFunc(explained, name.Within) {
			changed = append(changed, name)
		}
	}
	return changed
}
