//go:build linux && (amd64 || arm64)

package gate

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/landlock"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
)

// Search is a command that is known to only read, and whose files have all been judged before it starts.
// It opens them itself, which is several times quicker, inside a wall that leaves out the ones it was refused.
// Of the project, the wall lets in only the very files that were judged, and so no secret that is saved meanwhile.
//
// The judging holds only while no path comes to lead elsewhere. So a search counts as one only if no other
// command has run since the judging began, and one that starts later waits to rename or to link.
type Search struct {
	// Since is what [Shared.Idle] returned before the judging.
	Since int
	// Found are the files and folders that it may read, and Hidden the files that it was refused.
	Found, Hidden []string

	ended chan struct{}
}

// Idle reports whether no command is running, and returns a number that changes when one starts.
func (s *Shared) Idle() (since int, idle bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.serial, s.idle()
}

// idle is called with the lock held.
func (s *Shared) idle() bool {
	return !slices.ContainsFunc(s.gates, func(g *Gate) bool { return g.keeper() != 0 })
}

func (s *Shared) beginSearch(search *Search) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	// An earlier search that has not been cleared away has ended, unless it has yet to join.
	if s.serial != search.Since || !s.idle() || s.search != nil && s.search.Since == search.Since {
		return false
	}
	search.ended = make(chan struct{})
	s.search = search
	return true
}

// endSearch takes nil too.
func (s *Shared) endSearch(search *Search) {
	if search == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	close(search.ended)
	if s.search == search {
		s.search = nil
	}
}

// awaitSearch returns a pause if the call could make a path lead elsewhere while a search runs.
func (c *call) awaitSearch(number int32) error {
	c.Shared.mu.RLock()
	search := c.Shared.search
	c.Shared.mu.RUnlock()
	redirecting := []int32{unix.SYS_SYMLINKAT, unix.SYS_LINKAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2}
	if search == nil || search == c.Search || !slices.Contains(redirecting, number) {
		return nil
	}
	return pause(func(ctx context.Context) error {
		select {
		case <-search.ended:
			return errAgain
		case <-ctx.Done():
			return unix.EINTR
		}
	})
}

// rulesHoldForFiles is false for a project on 9p, as Windows's drives are in WSL. There each lookup of a file may give a
// new inode, which a rule for that file does not cover.
func rulesHoldForFiles(layout policy.Layout) bool {
	return !slices.ContainsFunc(append([]string{layout.Root}, layout.Added...), func(root string) bool {
		var stat unix.Statfs_t
		return unix.Statfs(root, &stat) == nil && stat.Type == unix.V9FS_MAGIC
	})
}

func (search *Search) allowReading(ruleset *landlock.Ruleset, areas *policy.Areas) {
	var allow func(path string, hidden []string)
	allow = func(path string, hidden []string) {
		hidden = slices.DeleteFunc(slices.Clone(hidden), func(file string) bool {
			_, inside := paths.Inside(path, file)
			return !inside
		})
		if len(hidden) == 0 {
			_ = ruleset.Allow(path, unix.LANDLOCK_ACCESS_FS_READ_FILE) // it may not exist, or be a link
			return
		}
		if slices.Contains(hidden, path) {
			return
		}
		entries, _ := os.ReadDir(path) // what cannot be listed stays closed
		for _, entry := range entries {
			allow(filepath.Join(path, entry.Name()), hidden)
		}
	}
	whole, closed := areas.Searchable()
	closed = append(closed, search.Hidden...)
	for _, folder := range append(whole, os.DevNull) {
		allow(folder, closed)
	}
	search.allowFound(ruleset, areas)
}

// allowFound shares the work out, since each file takes a few system calls.
func (search *Search) allowFound(ruleset *landlock.Ruleset, areas *policy.Areas) {
	const fewest, mostShares = 500, 4
	var allowing sync.WaitGroup
	for share := range slices.Chunk(search.Found, max(fewest, len(search.Found)/mostShares+1)) {
		allowing.Go(func() {
			for _, path := range share {
				if areas.SearchedByFile(path) {
					_ = ruleset.AllowFile(path, unix.LANDLOCK_ACCESS_FS_READ_FILE) // it may have gone, or be a folder
				}
			}
		})
	}
	allowing.Wait()
}
