package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
)

// The endings of a journal's two files. Before them comes its ID.
const (
	ChangesExt = ".changes"
	PackExt    = ".pack"
)

const version = 2

// line is one line of JSON in the list of changes. It is a whole change unless a further field is set.
type line struct {
	Change
	Version int `json:"version,omitempty"`
	// Begin marks a change that is about to be made, and has no After. The next End of its path has that.
	Begin bool `json:"begin,omitempty"`
	End   bool `json:"end,omitempty"`
	// Failed takes back the latest rename to its path, which was announced and not made.
	Failed bool `json:"failed,omitempty"`
	// Gap says, in a sentence, that some changes went unrecorded.
	Gap string `json:"gap,omitempty"`
	// JobsEnded lifts the doubt [DuringJob] from the changes before it.
	JobsEnded bool `json:"jobs_ended,omitempty"`
	// Done counts the changes that an undo has finished with.
	Done int `json:"done,omitempty"`
}

// Journal is a list of changes as it was read back.
type Journal struct {
	// Changes are in the order in which they were made. One that never ended has the doubt [Killed].
	Changes []Change
	Gaps    []string
	Done    int
}

// Read reads the list of the journal with that ID in dir.
func Read(dir, id string) (*Journal, error) {
	data, err := os.ReadFile(filepath.Join(dir, id+ChangesExt))
	if err != nil {
		return nil, err
	}
	return parse(data)
}

func parse(data []byte) (*Journal, error) {
	j := &Journal{}
	begun := map[Path]int{}
	for text := range bytes.Lines(data) {
		var l line
		if json.Unmarshal(text, &l) != nil {
			continue // it was torn by a kill, before the change that it announced was made
		}
		switch {
		case l.Version > version:
			return nil, fmt.Errorf("a record for undo has format version %d, and this kcode reads up to %d; upgrade kcode", l.Version, version)
		case l.Gap != "":
			j.Gaps = append(j.Gaps, l.Gap)
		case l.Done > 0:
			j.Done = l.Done
		case l.JobsEnded:
			j.lift(DuringJob)
		case l.Path == "":
		case l.Begin:
			begun[l.Path] = len(j.Changes)
			j.Changes = append(j.Changes, Change{Path: l.Path, Before: l.Before, After: l.Before, Doubt: Killed})
		case l.Failed:
			j.dropMove(l.Path)
		case l.End:
			if i, found := begun[l.Path]; found {
				j.Changes[i].After, j.Changes[i].Doubt = l.After, ""
			}
		default:
			j.Changes = append(j.Changes, l.Change)
		}
	}
	j.Changes = slices.DeleteFunc(j.Changes, func(c Change) bool { return c.Path == "" })
	j.Done = min(j.Done, len(j.Changes))
	return j, nil
}

// dropMove blanks the latest rename to a path, and the removal that made room for it.
func (j *Journal) dropMove(to Path) {
	for i, c := range slices.Backward(j.Changes) {
		if c.Path != to || !c.IsMove() {
			continue
		}
		j.Changes[i] = Change{}
		if c.Before.Exists() && i > 0 {
			j.Changes[i-1] = Change{}
		}
		return
	}
}

func (j *Journal) lift(doubt Doubt) {
	for i := range j.Changes {
		if j.Changes[i].Doubt == doubt {
			j.Changes[i].Doubt = ""
		}
	}
}

// Writer adds to one journal. It is not safe for concurrent use.
type Writer struct {
	// Pack takes the contents. Each must be there before a change names it.
	Pack *Pack
	list appender
}

// NewWriter returns a writer for the journal with that ID in dir. It makes each file when it first writes to it.
func NewWriter(dir, id string) *Writer {
	return &Writer{
		Pack: NewPack(filepath.Join(dir, id+PackExt)),
		list: appender{path: filepath.Join(dir, id+ChangesExt), header: fmt.Sprintf("{\"version\":%d}\n", version)},
	}
}

// Add writes whole changes.
func (w *Writer) Add(changes ...Change) error {
	lines := make([]line, len(changes))
	for i, c := range changes {
		lines[i].Change = c
	}
	return w.write(lines...)
}

// Begin writes a change that is about to be made.
func (w *Writer) Begin(path Path, before filestate.State) error {
	return w.write(line{Change: Change{Path: path, Before: before}, Begin: true})
}

// End completes changes that were begun. Only their Path and After count.
func (w *Writer) End(changes ...Change) error {
	lines := make([]line, len(changes))
	for i, c := range changes {
		lines[i] = line{Change: Change{Path: c.Path, After: c.After}, End: true}
	}
	return w.write(lines...)
}

// BeginMove writes a rename that is about to be made. replaced is what is at its new path now.
func (w *Writer) BeginMove(from, to Path, moved, replaced filestate.State) error {
	move := Change{Path: to, MovedFrom: from, Before: replaced, After: moved}
	if !replaced.Exists() {
		return w.Add(move)
	}
	return w.Add(Change{Path: to, Before: replaced}, move)
}

// FailMove says that the latest rename to a path was not made.
func (w *Writer) FailMove(to Path) error {
	return w.write(line{Change: Change{Path: to}, Failed: true})
}

// Gap notes, in a sentence for the user, that some changes went unrecorded.
func (w *Writer) Gap(sentence string) error { return w.write(line{Gap: sentence}) }

// JobsEnded lifts the doubt [DuringJob] from the changes so far.
func (w *Writer) JobsEnded() error { return w.write(line{JobsEnded: true}) }

// Done notes that an undo has finished with so many of the changes.
func (w *Writer) Done(count int) error { return w.write(line{Done: count}) }

func (w *Writer) write(lines ...line) error {
	// A process that was killed may have left half a line.
	data := bytes.NewBufferString("\n")
	if w.list.file != nil {
		data.Reset()
	}
	encoder := json.NewEncoder(data)
	for _, l := range lines {
		if err := encoder.Encode(l); err != nil {
			return err
		}
	}
	_, err := w.list.append(data.Bytes())
	return err
}

// Size returns how many bytes the two files hold.
func (w *Writer) Size() int64 { return w.list.size + w.Pack.Size() }

// Sync waits until what was written would outlast a power cut.
func (w *Writer) Sync() error { return errors.Join(w.Pack.sync(), w.list.sync()) }

// Close closes both files.
func (w *Writer) Close() error { return errors.Join(w.Pack.Close(), w.list.close()) }

// Discard closes and deletes both files.
func (w *Writer) Discard() {
	_ = w.Close() // nothing that they hold is wanted
	os.Remove(w.list.path)
	os.Remove(w.Pack.path)
}
