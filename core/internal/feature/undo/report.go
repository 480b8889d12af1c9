package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/restore"
	"kcode.invalid/kcode.git/core/support/plain"
)

// maxListed is how many files a sentence names.
const maxListed = 8

// printable quotes a path that a terminal would not show as it is.
func printable[Path ~string](path Path) string {
	name := string(path)
	if !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) || r == '"' || r == '\\' }) {
		return strconv.Quote(name)
	}
	return name
}

func asCode(path journal.Path) string { return plain.Code(printable(path)) }

func shortList[T any](items []T, show func(T) string) string {
	var shown []string
	for _, item := range items[:min(len(items), maxListed)] {
		shown = append(shown, show(item))
	}
	if len(items) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(items)-maxListed)
	}
	return strings.Join(shown, ", ")
}

// addSentence adds format, with the paths in it, if there are any.
func addSentence(sentences []string, format string, paths []journal.Path) []string {
	if len(paths) == 0 {
		return sentences
	}
	slices.Sort(paths)
	return append(sentences, fmt.Sprintf(format, shortList(slices.Compact(paths), asCode)))
}

// conflictPaths names folders only if there is no file to name.
func conflictPaths(conflicts []restore.Conflict) []journal.Path {
	var files, folders []journal.Path
	for _, c := range conflicts {
		if c.IsFolder {
			folders = append(folders, c.Path)
		} else {
			files = append(files, c.Path)
		}
	}
	if len(files) == 0 {
		return slices.Compact(folders)
	}
	return slices.Compact(files)
}

// whyInDoubt ends a sentence that begins with the files' names.
func whyInDoubt(conflicts []restore.Conflict) string {
	has := func(doubt journal.Doubt) bool {
		return slices.ContainsFunc(conflicts, func(c restore.Conflict) bool { return c.Doubt == doubt })
	}
	switch {
	case has(journal.Killed):
		return "changed in a turn that was killed, or since"
	case has(journal.Shared):
		return "changed while another session was working, or since"
	case has(journal.DuringJob):
		return "changed while only a background job was running, or since"
	case has(journal.MovedIn):
		return "came from a place that undo does not cover, or changed since"
	}
	return "changed since that turn"
}

// ask fails if there is nobody to ask.
func (a *attempt) ask(ctx context.Context, conflicts []restore.Conflict) (choice, error) {
	host := a.service.host
	names, why := shortList(conflictPaths(conflicts), printable), whyInDoubt(conflicts)
	if !host.Attended(ctx) {
		return askFirst, fmt.Errorf("%s %s, so nothing was done; add keep to leave that as it is, or force to overwrite it", names, why)
	}
	answer, err := host.Ask(ctx, core.Dialog{
		Kind: core.Select, Title: strings.ToUpper(why[:1]) + why[1:], Message: names,
		Items: []core.Item{
			{Label: "Keep what is not the agent's", Detail: "and restore the rest"},
			{Label: "Overwrite them", Detail: "/recover can bring them back"},
		},
	})
	return []choice{keepThem, overwrite}[answer.Index], err
}

// planNotes says what a plan leaves as it is.
func planNotes(plan *restore.Plan, chosen choice) (notes []string) {
	if chosen == keepThem {
		notes = addSentence(notes, "Left your changes in %s.", conflictPaths(plan.Conflicts))
	}
	notes = addSentence(notes, "Left %s, as that may be the only copy of something that undo does not cover.", plan.MovedIn)
	notes = addSentence(notes, "A command removed %s, of which no copy is kept, as git ignores it.", plan.Ignored)
	notes = addSentence(notes, "Left the build output %s, which has changed since; /redo and then /undo force would restore it.", plan.Rebuilt)
	notes = addSentence(notes, "Left the new repository %s, as undo does not remove git's history.", plan.Repositories)
	if plan.IndexStays {
		notes = append(notes, "What git has staged stays as it is, since there has been a commit or another change to it.")
	}
	return notes
}

func describeProblems(problems []restore.Problem) (descriptions []string) {
	for _, p := range problems[:min(len(problems), maxListed)] {
		descriptions = append(descriptions, fmt.Sprintf("%s (%v)", printable(p.Path), p.Err))
	}
	if more := len(problems) - maxListed; more > 0 {
		descriptions = append(descriptions, fmt.Sprintf("%d more", more))
	}
	return descriptions
}

// report says what a finished transaction did. The files that it could not restore make an error beside that.
func (t *transaction) report(s *core.Session, steps []journal.Change, problems []restore.Problem) (core.Output, error) {
	failed := map[journal.Path]bool{}
	for _, p := range problems {
		failed[p.Path] = true
	}
	sentences := describeSteps(slices.DeleteFunc(slices.Clone(steps), func(c journal.Change) bool { return failed[c.Path] }))
	var err error
	if all := append(t.Problems, describeProblems(problems)...); len(all) > 0 {
		err = errors.New("could not restore " + strings.Join(all, ", "))
	}
	text := cmp.Or(strings.Join(append(sentences, t.Notes...), " "), "No files were changed.")
	switch t.Action {
	case undoAction:
		prompt, _ := s.Entry(t.Prompt)
		text = "Went back to before " + plain.Code(plain.Clip(prompt.Text, 60)) + ". " + text + "\n\n/redo brings it back."
		return core.Output{Text: text, Draft: prompt.Text}, err
	case redoAction:
		return core.Output{Text: "Brought the conversation back. " + text}, err
	case recoverAction:
	}
	return core.Output{Text: text}, err
}

func describeSteps(steps []journal.Change) (sentences []string) {
	var restored, removed []journal.Path
	var moved []File
	for _, f := range classify(trace(steps)) {
		switch {
		case f.whole:
			moved = append(moved, f)
		case f.Status == Removed:
			removed = append(removed, journal.Path(f.Path))
		default:
			restored = append(restored, journal.Path(f.Path))
		}
	}
	sentences = addSentence(sentences, "Restored %s.", restored)
	sentences = addSentence(sentences, "Removed %s.", removed)
	if len(moved) > 0 {
		describe := func(f File) string { return asCode(journal.Path(f.OldPath)) + " to " + asCode(journal.Path(f.Path)) }
		sentences = append(sentences, "Moved "+shortList(moved, describe)+".")
	}
	if slices.ContainsFunc(steps, journal.Change.IsGitIndex) {
		sentences = append(sentences, "Restored what git had staged.")
	}
	if len(sentences) == 0 && len(steps) > 0 {
		return []string{"Only folders were changed."}
	}
	return sentences
}
