// Package journal stores what was done to files: a list of changes in one file, and in a second, the pack,
// the contents that those changes replaced. A turn has such a pair, and so has each undo.
//
// Both files are only ever added to, and a reader passes over a torn end, so a kill loses nothing that
// was written before it.
package journal

import (
	"cmp"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/paths"
)

// Path names a file, with slashes: from the project's root if it is inside, so that the project can move,
// and otherwise in full.
type Path string

// PathOf returns the Path of an absolute, clean one.
func PathOf(root, absolute string) Path {
	if rel, inside := paths.Inside(root, absolute); inside {
		return Path(rel)
	}
	return Path(filepath.ToSlash(absolute))
}

// Abs is the reverse of [PathOf].
func (p Path) Abs(root string) string {
	name := filepath.FromSlash(string(p))
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(root, name)
}

// Parent returns the folder that holds p. It is false if that is the project's root or the file system's.
func (p Path) Parent() (Path, bool) {
	parent := path.Dir(string(p))
	return Path(parent), parent != path.Dir(parent)
}

// Within reports whether p is folder, or lies below it.
func (p Path) Within(folder Path) bool {
	return strings.HasPrefix(string(p), string(folder)) && (len(p) == len(folder) || p[len(folder)] == '/')
}

// Moved returns where p is once from has been renamed to to.
func (p Path) Moved(from, to Path) Path {
	if !p.Within(from) {
		return p
	}
	return to + p[len(from):]
}

// MarshalText quotes, as Go does, a name that is not UTF-8, since JSON would replace its bytes.
func (p Path) MarshalText() ([]byte, error) {
	if !utf8.ValidString(string(p)) || strings.HasPrefix(string(p), `"`) {
		return strconv.AppendQuote(nil, string(p)), nil
	}
	return []byte(p), nil
}

// UnmarshalText is the reverse of [Path.MarshalText].
func (p *Path) UnmarshalText(text []byte) (err error) {
	name := string(text)
	if strings.HasPrefix(name, `"`) {
		name, err = strconv.Unquote(name)
	}
	*p = Path(name)
	return err
}

// Change is one path before and after, or a rename of a folder or file of which no copy is kept.
type Change struct {
	Path   Path            `json:"path,omitempty"`
	Before filestate.State `json:"before,omitzero"`
	After  filestate.State `json:"after,omitzero"`
	// MovedFrom is set for a rename. After then describes what was moved. If anything was at Path, Before
	// says so, and its removal is the change before this one.
	MovedFrom Path  `json:"moved_from,omitempty"`
	Doubt     Doubt `json:"doubt,omitempty"`
	// Compared says that the change was not announced, but found by a comparison.
	Compared bool `json:"compared,omitempty"`
	// Size is that of an ignored file before the change.
	Size int64 `json:"size,omitempty"`
	// Since is set by [Net] if somebody else changed the path in between. It is the part that came after them.
	Since *Change `json:"-"`
}

// IsMove reports whether c is a rename.
func (c Change) IsMove() bool { return c.MovedFrom != "" }

// IsGitIndex reports whether c changes what git has staged.
func (c Change) IsGitIndex() bool { return c.Before.Staged != "" || c.After.Staged != "" }

// Doubt is a reason to think that a change is not, or not only, the agent's.
type Doubt string

// The doubts.
const (
	// Overwritten says that somebody else changed the file after the agent did.
	Overwritten Doubt = "overwritten"
	// Shared says that another session's command ran at the same time.
	Shared Doubt = "shared"
	// DuringJob says that no call ran at the time, but only a background job that outlasted the turn.
	DuringJob Doubt = "job"
	// Killed says that kcode ended before it saw the outcome, so that all later changes are mixed in.
	Killed Doubt = "killed"
	// MovedIn says that the file is older than the command, which fetched it from a place that undo does
	// not see. It may be the only copy.
	MovedIn Doubt = "moved-in"
)

// Net merges the changes to each path, as far as no rename comes between them, and drops those that cancel out.
func Net(changes []Change) []Change {
	var merged []Change
	latest := map[Path]int{}
	movedIn := map[string]bool{}
	for _, c := range changes {
		if c.Doubt == MovedIn {
			movedIn[c.After.Content] = true
		}
		if c.Doubt == "" && movedIn[c.After.Content] {
			c.Doubt = MovedIn // it was renamed again
		}
		i, again := latest[c.Path]
		switch {
		case c.IsMove():
			merged = append(merged, c)
			clear(latest)
		case again:
			merged[i] = merged[i].followedBy(c)
		default:
			latest[c.Path] = len(merged)
			merged = append(merged, c)
		}
	}
	net := merged[:0]
	for _, c := range merged {
		if c.IsMove() || !c.Before.Equal(c.After) || c.Doubt == Killed || c.Since != nil {
			net = append(net, c)
		}
	}
	return net
}

func (c Change) followedBy(next Change) Change {
	// An ignored file is not looked into, so it matches whatever else is known of the same file.
	alike := c.After.Exists() && next.Before.Exists() && (c.After.IsIgnored() || next.Before.IsIgnored())
	switch {
	case !alike && !c.After.Equal(next.Before):
		c.Doubt, c.Since = cmp.Or(c.Doubt, Overwritten), &next
	case c.Since != nil:
		c.Since = new(c.Since.followedBy(next))
	}
	if c.Doubt == "" || next.Doubt == MovedIn {
		c.Doubt = next.Doubt
	}
	c.Before.Output = c.Before.Output && next.Before.Output
	c.After = next.After
	return c
}
