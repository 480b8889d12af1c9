// Package restore takes changes to files back, in two steps. [Prepare] only reads the project: it works out
// the steps, and copies every content that they will replace. [Apply] then takes the steps, and can be run
// again after it was cut off at any point.
package restore

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/view"
	"kcode.invalid/kcode.git/core/internal/rewrite"
)

// Why a file cannot be restored, however often that is tried.
var (
	errTooLarge  = errors.New("no copy is kept of a file that is too large or cannot be read")
	errGone      = errors.New("it is gone")
	errMeanwhile = errors.New("it was changed while undo ran")
)

// Problem is a file that is not restored, and why.
type Problem struct {
	Path journal.Path
	Err  error
}

// Conflict is a file that may hold somebody else's work.
type Conflict struct {
	Path     journal.Path
	Doubt    journal.Doubt
	IsFolder bool
}

// Plan is the way to take some changes back.
type Plan struct {
	// Steps are changes too, and so can be taken back in turn.
	Steps []journal.Change
	// Conflicts are among the steps or not, as was asked for.
	Conflicts []Conflict
	// MovedIn holds the files that stay because they may be the only copy, and Ignored the ignored ones
	// that were deleted, of which there never was one.
	MovedIn, Ignored []journal.Path
	// Rebuilt holds the build output that stays because it has changed since, as it does with any later build.
	Rebuilt []journal.Path
	// Repositories holds git's folders for the repositories that the changes made. They stay whole.
	Repositories []journal.Path
	// IndexStays says that the changes staged something, and that git has been used since.
	IndexStays bool
	// Problems lists what is lost.
	Problems []Problem
}

// Planner works out plans for one state of the project. It reads each file once.
type Planner struct {
	// Force has build output overwritten like the rest. Otherwise it stays if it has changed since, and is no conflict.
	Force bool

	project *view.View
	// earlier holds the contents to restore, and replaced gets those that the steps replace.
	earlier  *journal.Packs
	replaced *journal.Pack

	plan *Plan
	lost lost
	// stages holds what the steps so far will have done.
	stages []stage
}

// stage is a rename, or else the states that the steps between two renames leave.
type stage struct {
	from, to journal.Path
	states   map[journal.Path]filestate.State
}

// NewPlanner returns a planner for the project at root.
func NewPlanner(root string, earlier *journal.Packs, replaced *journal.Pack) *Planner {
	return &Planner{project: view.New(root), earlier: earlier, replaced: replaced}
}

// Prepare plans how to take changes back. With overwrite, the conflicts are restored like the rest.
func (p *Planner) Prepare(ctx context.Context, changes []journal.Change, overwrite bool) (*Plan, error) {
	p.plan = &Plan{}
	p.stages = []stage{{states: map[journal.Path]filestate.State{}}}
	p.project.ForgetFolders()
	net := journal.Net(changes)
	renamed := caseRenames(net)
	p.lost = findLost(net)
	made := newRepositories(net)
	for _, c := range slices.Backward(net) {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		if p.staysWithRepository(c, made) {
			continue
		}
		now, err := p.look(c.Path)
		if twin, found := renamed[c.Path]; found && !c.After.Exists() && now.Is(twin) && now.Inode == twin.Inode {
			now = filestate.File{}
		}
		switch {
		case errors.As(err, new(*keepError)):
			return nil, err
		case err != nil:
			p.problem(c.Path, err)
		case c.IsMove():
			p.planMove(c, now)
		default:
			p.planChange(c, now, overwrite)
			p.removeDraft(c)
		}
	}
	slices.SortFunc(p.plan.Conflicts, func(a, b Conflict) int { return strings.Compare(string(a.Path), string(b.Path)) })
	return p.plan, nil
}

// caseRenames maps each removed path to the new file whose name differs only in letter case. Where the file
// system ignores case, that file also answers to the old name.
func caseRenames(changes []journal.Change) map[journal.Path]filestate.State {
	created := map[string]journal.Change{}
	for _, c := range changes {
		if !c.Before.Exists() && !c.IsMove() {
			created[strings.ToLower(string(c.Path))] = c
		}
	}
	renamed := map[journal.Path]filestate.State{}
	for _, c := range changes {
		twin, found := created[strings.ToLower(string(c.Path))]
		if found && twin.Path != c.Path && c.Before.Exists() && !c.After.Exists() {
			renamed[c.Path] = twin.After
		}
	}
	return renamed
}

// keepError is a failure to keep a copy, after which nothing may be replaced.
type keepError struct{ error }

func (e *keepError) Unwrap() error { return e.error }

// look returns what will be at a path once the steps so far are taken. It keeps a copy of a file that it reads.
func (p *Planner) look(path journal.Path) (filestate.File, error) {
	for _, s := range slices.Backward(p.stages) {
		if state, planned := s.states[path]; planned {
			return filestate.File{State: state}, nil
		}
		if s.states != nil {
			continue
		}
		if path.Within(s.from) {
			return filestate.File{}, nil
		}
		path = path.Moved(s.to, s.from)
	}
	f, content, err := p.project.Inspect(path)
	if err == nil && f.IsHashed() && content != nil {
		if err := p.replaced.Put(f.Content, content); err != nil {
			return f, &keepError{err}
		}
	}
	return f, err
}

func (p *Planner) problem(path journal.Path, err error) {
	p.plan.Problems = append(p.plan.Problems, Problem{path, err})
}

func (p *Planner) conflict(c journal.Change, now filestate.File, doubt journal.Doubt) {
	if c.Before.Output && doubt == journal.Overwritten {
		if !p.Force && !c.Before.IsFolder() && !now.Is(c.Before) {
			p.plan.Rebuilt = append(p.plan.Rebuilt, c.Path)
		}
		return
	}
	isFolder := (now.IsFolder() || !now.Exists()) && (c.Before.IsFolder() || !c.Before.Exists()) && now.IsFolder() != c.Before.IsFolder()
	p.plan.Conflicts = append(p.plan.Conflicts, Conflict{c.Path, doubt, isFolder})
}

func (p *Planner) planMove(c journal.Change, now filestate.File) {
	atOrigin, err := p.look(c.MovedFrom)
	switch {
	case err != nil:
		p.problem(c.MovedFrom, err)
	case atOrigin.Exists() && (!now.Exists() || atOrigin.Inode != 0 && atOrigin.Inode == c.After.Inode):
		// The rename failed, or has been taken back.
	case atOrigin.Exists():
		p.problem(c.MovedFrom, view.ErrInTheWay)
	case !now.Exists():
		p.problem(c.MovedFrom, errGone)
	default:
		p.plan.Steps = append(p.plan.Steps, journal.Change{Path: c.MovedFrom, MovedFrom: c.Path, After: c.After})
		p.stages = append(p.stages, stage{from: c.Path, to: c.MovedFrom}, stage{states: map[journal.Path]filestate.State{}})
	}
}

func (p *Planner) planChange(c journal.Change, now filestate.File, overwrite bool) {
	if c.Before.Output && (c.Doubt == "" || c.Doubt == journal.Overwritten) {
		overwrite = p.Force
	}
	if c.Since != nil && !c.IsGitIndex() && (!overwrite || now.Is(c.Before)) {
		// What the other party left stays, and only what the agent made of that goes.
		p.conflict(c, now, c.Doubt)
		if !overwrite {
			p.planChange(*c.Since, now, false)
		}
		return
	}
	if now.Is(c.Before) || !p.covers(c, now) {
		return
	}
	doubt := c.Doubt
	bothFolders := now.IsFolder() && c.After.IsFolder()
	if doubt == "" && !now.Is(c.After) && !bothFolders {
		doubt = journal.Overwritten
	}
	if doubt != "" {
		p.conflict(c, now, doubt)
		if !overwrite {
			return
		}
	}
	target := c.Before
	if target.IsUnread() && now.IsHashed() && now.Unread().Content == target.Content {
		target.Content = now.Content // only its mode was changed
	}
	switch {
	case now.Content == target.Content:
	case now.IsUnread() || target.IsUnread():
		p.problem(c.Path, errTooLarge)
		return
	case target.IsHashed() && !p.replaced.Has(target.Content) && p.earlier.Lacks(target.Content):
		p.problem(c.Path, journal.ErrNotKept)
		return
	}
	now.Output = target.Output
	if target.Written != 0 {
		now.Written = now.ModTime
	}
	p.plan.Steps = append(p.plan.Steps, journal.Change{Path: c.Path, Before: now.State, After: target})
	p.stages[len(p.stages)-1].states[c.Path] = target
}

// removeDraft plans to remove what a file tool leaves beside a file when it is killed while writing.
func (p *Planner) removeDraft(c journal.Change) {
	if c.Doubt != journal.Killed || c.Compared {
		return
	}
	draft := journal.Path(filepath.ToSlash(rewrite.DraftOf(string(c.Path))))
	if f, err := p.look(draft); err == nil && f.IsHashed() {
		p.plan.Steps = append(p.plan.Steps, journal.Change{Path: draft, Before: f.State})
		p.stages[len(p.stages)-1].states[draft] = filestate.State{}
	}
}

// covers reports whether undo takes such a change back at all. It notes what the user should hear of the others.
func (p *Planner) covers(c journal.Change, now filestate.File) bool {
	switch {
	case c.IsGitIndex():
		if c.Before.Staged == "" || c.After.Staged == "" {
			return false
		}
		untouched := now.Is(c.After) && c.Doubt == "" && now.Head == c.Before.Head
		p.plan.IndexStays = p.plan.IndexStays || !untouched
		return untouched
	case c.Before.IsIgnored():
		if !now.Exists() && !isBuildOutput(c) {
			p.plan.Ignored = append(p.plan.Ignored, c.Path)
		}
		return false
	case c.Before.IsSpecial(), c.After.IsIgnored() && !c.Before.Exists():
		return false
	case !c.Before.Exists() && (c.Doubt == journal.MovedIn || p.lost.mayLiveOnIn(c, now)):
		p.plan.MovedIn = append(p.plan.MovedIn, c.Path)
		return false
	case c.Before.IsFolder() && now.IsFolder():
		return now.Is(c.After) // otherwise the user has set its mode since
	}
	return true
}
