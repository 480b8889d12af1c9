package snapshot

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
)

// Compare returns what has changed since [Snapshot.Take], in an order in which it could have happened.
//
// What was covered then is covered now, and what was ignored then is ignored now, wherever it has moved. So a
// change to the ignore rules makes no file seem new or deleted.
func (s *Snapshot) Compare(ctx context.Context) ([]journal.Change, error) {
	before := s.files
	ignoredInodes := map[uint64]string{}
	for _, f := range before {
		if f.IsIgnored() && f.Inode != 0 {
			ignoredInodes[f.Inode] = f.Content
		}
	}
	coveredInodes := sync.OnceValue(func() map[uint64]journal.Path {
		inodes := map[uint64]journal.Path{}
		for path, f := range before {
			if !f.IsIgnored() && f.Inode != 0 {
				inodes[f.Inode] = path
			}
		}
		return inodes
	})
	after, err := scan(ctx, s.opts, before, func(path journal.Path, f filestate.File, ignored bool) bool {
		identity, seen := ignoredInodes[f.Inode]
		if seen && filestate.Ignored(path.Abs(s.opts.Root), f).Content == identity {
			return false
		}
		if was, listed := before[path]; listed {
			return !was.IsIgnored()
		}
		if !ignored {
			return true
		}
		was := before[coveredInodes()[f.Inode]]
		return was.Exists() && was.Mode == f.Mode && was.ModTime == f.ModTime
	})
	if err != nil {
		return nil, err
	}
	if err := s.hashNew(ctx, after); err != nil {
		return nil, err
	}
	c := &comparison{Snapshot: s, before: before, after: after, replayed: Files{}}
	c.findMoves()
	c.findChanges()
	s.list.note(before, after)
	s.files = after
	return c.changes, nil
}

// hashNew reads the files that were written. Past the bound on copies they stay unread.
func (s *Snapshot) hashNew(ctx context.Context, after Files) error {
	var written []entry
	for path, f := range after {
		was := s.files[path]
		unchanged := was.IsUnread() && f.Is(was.State)
		if f.IsUnread() && f.Size <= filestate.MaxSize && !unchanged {
			written = append(written, entry{path, f})
		}
	}
	slices.SortFunc(written, func(a, b entry) int { return cmp.Compare(a.Size, b.Size) })
	var total atomic.Int64
	err := inParallel(ctx, written, func(e *entry) error {
		if s.files[e.path].IsHashed() || total.Add(e.Size) <= maxCopied {
			e.File, _ = e.Read(e.path.Abs(s.opts.Root))
		}
		return nil
	})
	for _, e := range written {
		after[e.path] = e.File
	}
	return err
}

type comparison struct {
	*Snapshot
	before, after Files
	// replayed holds the paths that the changes found so far have touched, as those left them.
	replayed Files
	changes  []journal.Change
}

// at returns what is at a path after the changes found so far.
func (c *comparison) at(path journal.Path) filestate.File {
	if f, touched := c.replayed[path]; touched {
		return f
	}
	return c.before[path]
}

func (c *comparison) change(path journal.Path, to filestate.File) {
	was := c.at(path)
	change := journal.Change{Path: path, Before: was.State, After: to.State, Compared: true}
	if was.IsIgnored() {
		change.Size = was.Size
	}
	c.changes = append(c.changes, change)
	c.replayed[path] = to
}

// isSame reports whether two entries are one file or folder, of which there is no copy.
func isSame(was, is filestate.File) bool {
	return was.Inode == is.Inode && (was.IsIgnored() || was.IsUnread()) && is.Is(was.State)
}

// findMoves finds the files and folders with no copy that are now elsewhere. Only a rename can bring those back.
func (c *comparison) findMoves() {
	departed := map[uint64]journal.Path{}
	for path, was := range c.before {
		if was.Inode != 0 && (was.IsIgnored() || was.IsUnread()) && !isSame(was, c.after[path]) {
			departed[was.Inode] = path
		}
	}
	sources := map[journal.Path]journal.Path{}
	for path, is := range c.after {
		if from, found := departed[is.Inode]; found && isSame(c.before[from], is) && !isSame(c.before[path], is) {
			sources[path] = from
			delete(departed, is.Inode)
		}
	}
	// A log that was rotated has a new one in its place, and cannot go back.
	all := maps.Clone(sources)
	maps.DeleteFunc(sources, func(_, from journal.Path) bool { return c.after[from].IsIgnored() && all[from] == "" })
	// One may have taken the place of another, which then comes first.
	for waiting := -1; waiting != len(sources); {
		waiting = len(sources)
		for _, to := range slices.Sorted(maps.Keys(sources)) {
			if c.move(sources[to], to) {
				delete(sources, to)
			}
		}
	}
}

// move adds a rename, after the changes that make room for it. It fails if something that has no copy is in the way.
func (c *comparison) move(from, to journal.Path) bool {
	replaceable := func(path journal.Path) bool { return !c.at(path).Exists() || c.at(path).IsHashed() }
	var missing []journal.Path
	for parent, below := to.Parent(); below && !c.at(parent).IsFolder(); parent, below = parent.Parent() {
		if !replaceable(parent) {
			return false
		}
		missing = append(missing, parent)
	}
	if !replaceable(to) {
		return false
	}
	for _, parent := range slices.Backward(missing) {
		c.change(parent, c.after[parent])
	}
	if c.at(to).Exists() {
		c.change(to, filestate.File{})
	}
	c.changes = append(c.changes, journal.Change{Path: to, MovedFrom: from, After: c.after[to].State})
	c.replayed[from], c.replayed[to] = filestate.File{}, c.after[to]
	return true
}

func (c *comparison) findChanges() {
	var changed []journal.Path
	for path, is := range c.after {
		was := c.at(path)
		stillIgnored := was.IsIgnored() && is.IsIgnored()
		if !is.Is(was.State) && !stillIgnored {
			changed = append(changed, path)
		}
	}
	for path := range c.before {
		if _, stays := c.after[path]; !stays && c.at(path).Exists() {
			changed = append(changed, path)
		}
	}
	slices.Sort(changed)
	copied := sync.OnceValues(c.copiedFiles)
	for _, path := range changed {
		is := c.after[path]
		isNewFile := (is.IsHashed() || is.IsUnread()) && is.Links == 1 && (!c.at(path).Exists() || c.at(path).Inode != is.Inode)
		c.change(path, is)
		if !isNewFile || !is.MadeBefore(path.Abs(c.opts.Root), c.taken) {
			continue
		}
		if inodes, hashes := copied(); !inodes[is.Inode] && !hashes[is.Content] {
			c.changes[len(c.changes)-1].Doubt = journal.MovedIn
		}
	}
}

// copiedFiles returns the inodes and hashes of the files of which there was a copy.
func (c *comparison) copiedFiles() (map[uint64]bool, map[string]bool) {
	inodes, hashes := map[uint64]bool{}, map[string]bool{}
	for _, f := range c.before {
		if f.IsHashed() {
			inodes[f.Inode], hashes[f.Content] = f.Inode != 0, true
		}
	}
	return inodes, hashes
}
