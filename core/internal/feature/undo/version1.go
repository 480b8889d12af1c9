package undo

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/snapshot"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// In the first format an entry listed the changed files itself, without folders. Their contents were gzip
// files in one folder for the project, or were left to git.

const version1Folder = "checkpoints/v1"

type version1Entry struct {
	// Open says that a turn may change files from here on. The next entry lists them, unless the turn was killed.
	Open bool `json:"open"`
	// Snapshot is the hash of a list of the files as an open turn found them.
	Snapshot string `json:"snapshot"`
	Changes  []struct {
		Path          string
		Before, After filestate.State
	} `json:"changes"`
	// Shared names those of the changes that another session's turn may have made.
	Shared []string `json:"shared"`
}

// version1 is what a history's entries of that format have said so far.
type version1 struct {
	// began is when the latest turn could first change a file.
	began time.Time
	// unclosed holds the turns that have not listed their changes.
	unclosed []version1Turn
	folders  map[journal.Path]bool
}

type version1Turn struct {
	snapshot string
	began    time.Time
	// at is how many of the history's changes came before it.
	at int
}

func (r *recorder) addVersion1(h *history, e sessionlog.Entry) error {
	var entry version1Entry
	if err := json.Unmarshal(e.Data, &entry); err != nil {
		return err
	}
	if h.version1 == nil {
		h.version1 = &version1{folders: map[journal.Path]bool{}}
	}
	v := h.version1
	if entry.Open {
		// The clock that stamps files lags a little.
		v.began = e.Time.Add(-20 * time.Millisecond)
		v.unclosed = append(v.unclosed, version1Turn{entry.Snapshot, v.began, len(h.changes)})
		return nil
	}
	v.unclosed = v.unclosed[:max(len(v.unclosed)-1, 0)]
	var changes []journal.Change
	for _, c := range entry.Changes {
		change := journal.Change{Path: journal.Path(c.Path), Before: c.Before, After: c.After}
		if slices.Contains(entry.Shared, c.Path) {
			change.Doubt = journal.Shared
		}
		f, _ := filestate.Stat(change.Path.Abs(r.root)) // the plan reports what cannot be examined
		if !filepath.IsLocal(c.Path) || strings.ContainsRune(c.Path, '\uFFFD') && !f.Exists() {
			h.addGap("An earlier kcode could not store a file's name, so that file stays as it is.")
			continue
		}
		changes = append(changes, change)
	}
	h.changes = append(h.changes, r.completeVersion1(v, changes)...)
	return nil
}

// completeVersion1 adds what the first format did not say: which folders are new, and which files only seem
// new, having been moved out of an ignored folder or been ignored until then.
func (r *recorder) completeVersion1(v *version1, changes []journal.Change) []journal.Change {
	replaced := map[string]bool{}
	for _, c := range changes {
		replaced[c.Before.Content] = true
	}
	var folders []journal.Change
	for i, c := range changes {
		path := c.Path.Abs(r.root)
		f, _ := filestate.Stat(path)
		if c.Before.Exists() || !f.Exists() {
			continue
		}
		isOld := f.MadeBefore(path, v.began) || f.ModTime < v.began.UnixNano()
		if isOld && !v.began.IsZero() && !replaced[c.After.Content] {
			changes[i].Doubt = journal.MovedIn
		}
		for parent, below := c.Path.Parent(); below && !v.folders[parent]; parent, below = parent.Parent() {
			v.folders[parent] = true
			folder, _ := filestate.Stat(parent.Abs(r.root))
			if folder.IsFolder() && !v.began.IsZero() && !folder.MadeBefore(parent.Abs(r.root), v.began) {
				folders = append(folders, journal.Change{Path: parent, After: folder.State})
			}
		}
	}
	return append(changes, folders...)
}

// importVersion1 completes a history with its first killed turn, and copies the contents that it needs into a pack.
func (r *recorder) importVersion1(ctx context.Context, h *history) error {
	if len(h.version1.unclosed) > 0 {
		r.addKilledVersion1(ctx, h, h.version1.unclosed[0])
	}
	have := journal.OpenPacks(r.dir)
	defer have.Close()
	pack := journal.NewPack(filepath.Join(r.dir, ulid.Make().String()+journal.PackExt))
	var fromGit []string
	for _, c := range h.changes {
		if !c.Before.IsHashed() || !have.Lacks(c.Before.Content) {
			continue
		}
		content, found := r.readVersion1(c.Before.Content)
		if !found {
			fromGit = append(fromGit, c.Before.Content)
			continue
		}
		if err := pack.Put(c.Before.Content, content); err != nil {
			return errors.Join(err, pack.Close())
		}
	}
	err := snapshot.CopyBlobs(ctx, r.root, r.service.host.Environ(), fromGit, pack)
	return errors.Join(err, pack.Close())
}

// addKilledVersion1 takes all that differs from when the turn began for its work.
func (r *recorder) addKilledVersion1(ctx context.Context, h *history, turn version1Turn) {
	list, found := r.readVersion1(turn.snapshot)
	var changes []journal.Change
	var err error
	if found {
		changes, err = snapshot.FromFiles(r.snapshotOptions(), parseVersion1List(string(list)), turn.began).Compare(ctx)
	}
	if !found || err != nil {
		h.addGap("A turn ended before kcode could record what it did to files, so that is left out.")
		return
	}
	changes = slices.DeleteFunc(changes, func(c journal.Change) bool {
		return c.IsGitIndex() || c.After.IsIgnored() || c.Before.IsFolder() || c.After.IsFolder() && !c.Before.Exists()
	})
	for i := range changes {
		changes[i].Doubt = journal.Killed
	}
	h.version1.began = turn.began
	h.changes = slices.Insert(h.changes, turn.at, r.completeVersion1(h.version1, changes)...)
}

// parseVersion1List reads each file's mode, size, time, content and path, with tabs between and a NUL after.
func parseVersion1List(text string) snapshot.Files {
	files := snapshot.Files{}
	for line := range strings.SplitSeq(text, "\x00") {
		fields := strings.SplitN(line, "\t", 5)
		if len(fields) < 5 {
			continue
		}
		mode, _ := strconv.ParseUint(fields[0], 10, 32) // a mode that cannot be read makes the file seem changed
		path := journal.Path(fields[4])
		files[path] = filestate.File{State: filestate.State{Content: fields[3], Mode: fs.FileMode(mode)}}
		for parent, below := path.Parent(); below; parent, below = parent.Parent() {
			files[parent] = filestate.File{State: filestate.Folder(0o755)}
		}
	}
	return files
}

// readVersion1 also looks where the project was when the session began.
func (r *recorder) readVersion1(hash string) (content []byte, found bool) {
	if !(filestate.State{Content: hash}).IsHashed() || !filepath.IsLocal(hash) {
		return nil, false
	}
	p := r.service.host.Project()
	header, _ := r.session.Entry(r.session.ID())
	for _, root := range []string{p.Root, header.Text} {
		state := (&project.Project{Root: root, Home: p.Home}).StateDir()
		content, err := gunzip(filepath.Join(state, version1Folder, hash))
		if err == nil && filestate.Hash(content) == hash {
			return content, true
		}
	}
	return nil, false
}

func gunzip(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
