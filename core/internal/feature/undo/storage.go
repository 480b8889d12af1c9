package undo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
)

const (
	// maxStored bounds the copies of all of a user's projects, and maxAge is how long one is kept.
	maxStored = 2 << 30
	maxAge    = 30 * 24 * time.Hour
	// A sweep is due when this much has been stored since the last, or anything after this long.
	sweepSize, sweepInterval = 16 << 20, 10 * time.Minute
)

// sessionFolders matches, in the user's kcode folder, what [sessionlog.Store.UndoDir] returns for any project.
const sessionFolders = "sessions/*/undo/*"

// glob returns the paths below home that match a pattern. home itself may hold any character.
func glob(home, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(home), pattern) // it fails only for a bad pattern
	for i, match := range matches {
		matches[i] = filepath.Join(home, match)
	}
	return matches
}

// shareJournals gives a copy of a session links to the original's journals, so that either can be deleted alone.
func shareJournals(s *core.Session, dir string) error {
	var ids []string
	for _, e := range slices.Concat(s.Custom(checkpointKind), s.Custom(transactionKind)) {
		if head, err := readHead(e); err == nil && head.Version == formatVersion { // the commands report the others
			ids = append(ids, head.Journal)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// Whichever session has the newest journal has those before it too.
	holders := glob(s.Host().Project().Home, sessionFolders+"/"+slices.Max(ids)+journal.ChangesExt)
	if len(holders) == 0 {
		return nil
	}
	for _, id := range ids {
		for _, name := range []string{id + journal.ChangesExt, id + journal.PackExt} {
			err := os.Link(filepath.Join(filepath.Dir(holders[0]), name), filepath.Join(dir, name))
			if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return nil
}

func removeIfEmpty(dir string) {
	os.Remove(dir) // it refuses a folder that holds anything
}

func (u *Service) countStored(size int64) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.unswept += size
}

// sweepIfDue keeps the time of the last sweep on disk, so that many short runs do not each make one.
func (u *Service) sweepIfDue() {
	u.mu.Lock()
	unswept := u.unswept
	u.mu.Unlock()
	if unswept == 0 {
		return
	}
	home := u.host.Project().Home
	marker := filepath.Join(home, "cache", "undo", "swept")
	if info, err := os.Stat(marker); err == nil && time.Since(info.ModTime()).Abs() < sweepInterval && unswept < sweepSize {
		return
	}
	u.countStored(-unswept)
	if os.MkdirAll(filepath.Dir(marker), 0o700) == nil {
		_ = os.WriteFile(marker, []byte("\n"), 0o600) // without it, sweeps only come more often
	}
	sweep(home, maxStored)
}

type storedFile struct {
	path string
	fs.FileInfo
}

// sweep deletes copies, the oldest first, until none is past its age and all fit in limit. The lists of changes
// stay, so that undo can name what it cannot restore. What cannot be deleted is left to the next sweep.
func sweep(home string, limit int64) {
	for _, dir := range glob(home, sessionFolders) {
		if isOrphan(dir) {
			os.RemoveAll(dir)
		}
	}
	var files []storedFile
	var total int64
	for _, pattern := range []string{
		sessionFolders + "/*" + journal.PackExt,
		sessionFolders + "/" + snapshotFolder + "/*",
		"cache/undo/*",
		"projects/*/" + version1Folder + "/*",
	} {
		for _, path := range glob(home, pattern) {
			if info, err := os.Lstat(path); err == nil {
				files = append(files, storedFile{path, info})
				total += info.Size()
			}
		}
	}
	slices.SortFunc(files, func(a, b storedFile) int { return a.ModTime().Compare(b.ModTime()) })
	for _, f := range files {
		age := time.Since(f.ModTime())
		// A turn that alone is past the limit can still be undone straight away.
		if age <= maxAge && (total <= limit || age < sweepInterval && strings.HasSuffix(f.path, journal.PackExt) && f.Size() > limit) {
			return
		}
		if os.RemoveAll(f.path) == nil {
			total -= f.Size()
		}
	}
}

// isOrphan reports whether a session's log was deleted by hand, or by an earlier release. A session that is
// being moved has no log for a moment.
func isOrphan(dir string) bool {
	log := filepath.Join(filepath.Dir(filepath.Dir(dir)), filepath.Base(dir)+".jsonl")
	if _, err := os.Stat(log); !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	info, err := os.Stat(filepath.Dir(dir))
	return err == nil && time.Since(info.ModTime()) > time.Minute
}
