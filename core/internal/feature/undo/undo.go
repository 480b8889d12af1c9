package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/sessionlog"
)

const noFiles, changedSince = "No files were changed.", "changed since that turn"

// prompts returns the indexes of the entries that began turns, the latest first.
func prompts(entries []sessionlog.Entry) []int {
	var found []int
	for i, e := range slices.Backward(entries) {
		if e.IsPrompt() {
			found = append(found, i)
		}
	}
	return found
}

func (k *keeper) undo(ctx context.Context, s *core.Session, choice string) (core.Output, error) {
	return k.rewind(ctx, s, "1 "+choice)
}

func (k *keeper) rewind(ctx context.Context, s *core.Session, args string) (core.Output, error) {
	entries := s.Entries()
	starts := prompts(entries)
	if len(starts) == 0 {
		return core.Output{Text: "There is nothing to undo."}, nil
	}
	count, choice, _ := strings.Cut(args, " ")
	n, err := strconv.Atoi(count)
	if args == "" && k.host.Attended(ctx) {
		items := make([]core.Item, len(starts))
		for i, at := range starts {
			items[i] = core.Item{Label: plain.Clip(entries[at].Text, 200), Detail: entries[at].Time.Local().Format("Jan 2 15:04")}
		}
		answer, err := k.host.Ask(ctx, core.Dialog{Kind: core.Select, Title: "Go back to before which prompt?", Items: items})
		n = answer.Index + 1
		if err != nil {
			return outcome(core.Output{}, err)
		}
	} else if err != nil || n < 1 || n > len(starts) {
		return core.Output{}, fmt.Errorf("say how many exchanges to take back, from 1 to %d, as in /rewind 1", len(starts))
	}
	return outcome(k.goBack(ctx, s, entries, starts[n-1], choice))
}

func outcome(out core.Output, err error) (core.Output, error) {
	if errors.Is(err, core.ErrCancelled) {
		return core.Output{Text: "Nothing was changed."}, nil
	}
	return out, err
}

func (k *keeper) goBack(ctx context.Context, s *core.Session, entries []sessionlog.Entry, at int, choice string) (core.Output, error) {
	changes, interleaved, gap, err := k.toUndo(ctx, s, entries[at:])
	if err != nil {
		return core.Output{}, err
	}
	why := changedSince
	for _, path := range shared(entries[at:]) {
		interleaved[path], why = true, "changed while another session was working, or since"
	}
	if i, _ := killed(entries[at:]); i >= 0 && gap == "" {
		why = "changed in a turn that was killed, or since"
	}
	r, err := k.plan(ctx, s, changes, interleaved, choice, why)
	if err == nil {
		err = s.Branch(entries[at].Parent)
	}
	if err != nil {
		return core.Output{}, err
	}
	done, report := r.apply(ctx)
	err = store(s, undoKind, record{Changes: done, Left: entries[len(entries)-1].ID})
	prompt := entries[at].Text
	report = cmp.Or(strings.TrimSpace(report+gap), noFiles)
	return core.Output{Text: "Went back to before " + plain.Code(plain.Clip(prompt, 60)) + ". " + report + "\n\n/redo brings it back.", Draft: prompt}, err
}

func (k *keeper) redo(ctx context.Context, s *core.Session, choice string) (core.Output, error) {
	for _, e := range slices.Backward(s.Entries()) {
		if e.Type == sessionlog.MessageEntry {
			break
		}
		if e.Type != sessionlog.CustomEntry || e.Kind != undoKind {
			continue
		}
		undone, err := read(e)
		if err != nil {
			return core.Output{}, err
		}
		r, err := k.plan(ctx, s, undone.Changes, nil, choice, changedSince)
		if err == nil {
			err = s.Branch(undone.Left)
		}
		if err != nil {
			return outcome(core.Output{}, err)
		}
		_, report := r.apply(ctx)
		return core.Output{Text: "Brought the conversation back. " + cmp.Or(strings.TrimSpace(report), noFiles)}, nil
	}
	return core.Output{Text: "There is nothing to redo."}, nil
}

// plan works out how to reverse changes, and asks before it would overwrite somebody else's.
// why ends the sentence that says so of some files.
func (k *keeper) plan(ctx context.Context, s *core.Session, changes []change, interleaved map[string]bool, choice, why string) (*reversal, error) {
	if choice = strings.ToLower(strings.TrimSpace(choice)); !slices.Contains([]string{"", "keep", "force"}, choice) {
		return nil, fmt.Errorf("%q is neither keep nor force, which say what to do with files that you have changed since", choice)
	}
	r := &reversal{tracker: k.tracker(s.Status().Root)}
	now, err := r.current(ctx, changes)
	if err != nil {
		return nil, err
	}
	var theirs []string
	for _, c := range changes {
		if is := now[c.Path].version(); is != c.Before {
			r.steps = append(r.steps, change{Path: c.Path, Before: is, After: c.Before})
			if is != c.After || interleaved[c.Path] {
				theirs = append(theirs, c.Path)
			}
		}
	}
	if len(theirs) > 0 && choice == "" {
		if choice, err = k.askAbout(ctx, theirs, why); err != nil {
			return nil, err
		}
	}
	if choice == "keep" {
		slices.Sort(theirs)
		r.kept = theirs
		r.steps = slices.DeleteFunc(r.steps, func(c change) bool { _, found := slices.BinarySearch(theirs, c.Path); return found })
	}
	return r, nil
}

func (k *keeper) askAbout(ctx context.Context, paths []string, why string) (string, error) {
	names := shortList(paths, plain.Line)
	if !k.host.Attended(ctx) {
		return "", fmt.Errorf("%s %s, so nothing was done; add keep to leave that as it is, or force to overwrite it", names, why)
	}
	answer, err := k.host.Ask(ctx, core.Dialog{Kind: core.Select, Title: strings.ToUpper(why[:1]) + why[1:], Message: names, Items: []core.Item{
		{Label: "Keep these as they are", Detail: "and restore the rest"},
		{Label: "Overwrite them"},
	}})
	return []string{"keep", "force"}[answer.Index], err
}

func shortList(paths []string, show func(string) string) string {
	const most = 8
	var shown []string
	for _, path := range paths[:min(len(paths), most)] {
		shown = append(shown, show(path))
	}
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(paths)-most)
	}
	return strings.Join(shown, ", ")
}
