package undo

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
)

// Status says what became of a file.
type Status string

// The statuses.
const (
	Added    Status = "added"
	Modified Status = "modified"
	Removed  Status = "removed"
	Renamed  Status = "renamed"
)

// File is one that the agent has changed, or a folder that it has renamed whole.
type File struct {
	// Path has slashes. It starts from the session's root, or is absolute if it lies outside that.
	Path string
	// OldPath is set if the file was renamed.
	OldPath string
	Status  Status

	before, after filestate.State
	// whole says that it was moved with no look at its content.
	whole bool
}

// ChangedFiles returns, by path, the files that the agent and its subagents changed during some entries of a
// session's conversation: all of them for the session so far, or those from a prompt on for a rewind point.
// It reads only the records, and no file of the project.
func (u *Service) ChangedFiles(s *core.Session, entries []sessionlog.Entry) ([]File, error) {
	h, err := u.recorder(s).history(entries)
	if err != nil {
		return nil, err
	}
	return pairIdentical(classify(trace(withoutOutput(h.changes)))), nil
}

// withoutOutput leaves out what builds changed, which is no part of the agent's work to show.
func withoutOutput(changes []journal.Change) []journal.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c journal.Change) bool { return c.Before.Output })
}

// trace follows each file through changes and renames. OldPath is its first name, even if that is still its name.
func trace(changes []journal.Change) []File {
	var files []*File
	var moves []journal.Change
	current := map[journal.Path]*File{}
	firstName := func(p journal.Path) string {
		for _, move := range slices.Backward(moves) {
			p = p.Moved(move.Path, move.MovedFrom)
		}
		return string(p)
	}
	for _, c := range journal.Net(changes) {
		switch f := current[c.Path]; {
		case c.IsMove():
			if current[c.MovedFrom] == nil {
				current[c.MovedFrom] = &File{OldPath: firstName(c.MovedFrom), before: c.After, after: c.After, whole: true}
				files = append(files, current[c.MovedFrom])
			}
			moveAll(current, c.MovedFrom, c.Path)
			moves = append(moves, c)
		case c.IsGitIndex() || c.Before.IsIgnored() || c.After.IsIgnored() && !c.Before.Exists():
		case f != nil:
			f.after, f.whole = c.After, false
		default:
			current[c.Path] = &File{Path: string(c.Path), OldPath: firstName(c.Path), before: c.Before, after: c.After}
			files = append(files, current[c.Path])
		}
	}
	traced := make([]File, len(files))
	for i, f := range files {
		traced[i] = *f
	}
	return traced
}

func moveAll(current map[journal.Path]*File, from, to journal.Path) {
	moved := map[journal.Path]*File{}
	for p, f := range current {
		if p.Within(from) {
			moved[p.Moved(from, to)] = f
			delete(current, p)
		}
	}
	for p, f := range moved {
		f.Path, current[p] = string(p), f
	}
}

func isFile(s filestate.State) bool { return s.IsHashed() || s.IsUnread() }

// classify gives each traced file its status, and drops those that are as they were.
func classify(traced []File) []File {
	var files []File
	for _, f := range traced {
		switch was, is := isFile(f.before), isFile(f.after); {
		case (f.whole || was && is) && f.OldPath != f.Path:
			f.Status = Renamed
		case was && is && !f.before.Equal(f.after):
			f.Status, f.OldPath = Modified, ""
		case was && !is:
			f.Status, f.Path, f.OldPath = Removed, f.OldPath, ""
		case is && !was:
			f.Status, f.OldPath = Added, ""
		default:
			continue
		}
		files = append(files, f)
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	return files
}

// pairIdentical takes a removed and an added file with the same content for a rename.
func pairIdentical(files []File) []File {
	empty := filestate.Hash(nil)
	// Of several files with one content, those of one name belong together.
	files = pairRenames(files, func(name string, s filestate.State) string { return path.Base(name) + "/" + s.Content })
	return pairRenames(files, func(name string, s filestate.State) string {
		if s.Content == empty {
			return name
		}
		return s.Content
	})
}

// pairRenames makes one entry of each removed and added file that have the same key.
func pairRenames(files []File, key func(name string, s filestate.State) string) []File {
	removed := map[string][]int{}
	for i, f := range files {
		if f.Status == Removed {
			removed[key(f.Path, f.before)] = append(removed[key(f.Path, f.before)], i)
		}
	}
	for i, f := range files {
		k := key(f.Path, f.after)
		if f.Status == Added && len(removed[k]) > 0 {
			merge(&files[removed[k][0]], &files[i])
			removed[k] = removed[k][1:]
		}
	}
	return dropMerged(files)
}

// merge makes added a rename of removed, which [dropMerged] then drops.
func merge(removed, added *File) {
	added.Status, added.OldPath, added.before = Renamed, removed.Path, removed.before
	removed.Status = ""
}

func dropMerged(files []File) []File {
	return slices.DeleteFunc(files, func(f File) bool { return f.Status == "" })
}

// summarise names a few files on one line.
func summarise(files []File) string {
	const most = 2
	var names []string
	for _, f := range files[:min(len(files), most)] {
		names = append(names, printable(path.Base(f.Path)))
	}
	if len(files) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(files)-most)
	}
	return strings.Join(names, ", ")
}

// previewFiles lists, as Markdown, what going back to a point would take back.
func previewFiles(files []File, err error) string {
	const most = 100
	if err != nil {
		return plain.Line(err.Error())
	}
	if len(files) == 0 {
		return "No files were changed from here on."
	}
	var text strings.Builder
	text.WriteString("Changed from here on:\n\n")
	for _, f := range files[:min(len(files), most)] {
		fmt.Fprintf(&text, "- %s %s", plain.Code(printable(f.Path)), f.Status)
		if f.Status == Renamed {
			text.WriteString(" from " + plain.Code(printable(f.OldPath)))
		}
		text.WriteString("\n")
	}
	if len(files) > most {
		fmt.Fprintf(&text, "- and %d more\n", len(files)-most)
	}
	return text.String()
}
