package undo

import (
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
)

// overlap is what the host's other sessions did in the same folder between a snapshot and its comparison.
type overlap struct {
	// announced holds the paths that they changed, each with its outcome, or nil while that is not known.
	announced map[journal.Path]*filestate.State
	// unknown says that they may have changed anything.
	unknown bool
}

// explains reports whether a change that the comparison found is another session's.
func (o *overlap) explains(c journal.Change) bool {
	after, announced := o.announced[c.Path]
	return announced && !c.IsMove() && (after == nil || after.Equal(c.After))
}

// obscures reports whether another session may have had a part in a change.
func (o *overlap) obscures(c journal.Change) bool {
	_, announced := o.announced[c.Path]
	return announced || o.unknown
}

func (u *Service) beginOverlap(r *recorder) {
	u.mu.Lock()
	defer u.mu.Unlock()
	own := &overlap{announced: map[journal.Path]*filestate.State{}}
	for other, theirs := range u.overlaps {
		if other.root == r.root {
			own.unknown, theirs.unknown = true, true
		}
	}
	u.overlaps[r] = own
}

func (u *Service) endOverlap(r *recorder) *overlap {
	u.mu.Lock()
	defer u.mu.Unlock()
	own := u.overlaps[r]
	delete(u.overlaps, r)
	return own
}

func (u *Service) noteAnnounced(by *recorder, path journal.Path, after *filestate.State) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for r, o := range u.overlaps {
		if r != by && r.root == by.root {
			o.announced[path] = after
		}
	}
}

// noteMove casts doubt on every comparison in the folder, which will find a rename's files deleted and made anew.
func (u *Service) noteMove(root string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for r, o := range u.overlaps {
		o.unknown = o.unknown || r.root == root
	}
}
