package undo

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/support/plain"
)

// replacement is the files that one transaction replaced or removed.
type replacement struct {
	action action
	time   time.Time
	*history
}

// replacements returns those of every branch, the oldest first, so that each keeps its number.
func (r *recorder) replacements() (found []replacement, _ error) {
	seen := map[string]bool{}
	for _, e := range r.session.Custom(transactionKind) {
		t, err := readTransaction(e)
		if err != nil {
			return nil, err
		}
		if t.Journal != "" && seen[t.Journal] {
			continue
		}
		seen[t.Journal] = true
		h := &history{}
		if err := r.addEntry(h, e); err != nil {
			return nil, err
		}
		h.changes = slices.DeleteFunc(h.changes, func(c journal.Change) bool { return !c.Before.IsHashed() || c.IsGitIndex() })
		if len(h.changes) > 0 {
			found = append(found, replacement{t.Action, e.Time, h})
		}
	}
	return found, nil
}

// recoverFiles puts files back as they were before an undo, and leaves the conversation alone. What it
// replaces is kept in turn, so it need not ask.
func (a *attempt) recoverFiles(ctx context.Context, args string) (core.Output, error) {
	all, err := a.replacements()
	switch {
	case err != nil:
		return core.Output{}, err
	case len(all) == 0 && args != "":
		return core.Output{}, errors.New("there is nothing to put back: no undo has replaced a file in this session")
	case len(all) == 0:
		return core.Output{Text: "No undo has replaced a file in this session."}, nil
	case args == "":
		return core.Output{Text: listReplacements(all)}, nil
	}
	first, name, _ := strings.Cut(args, " ")
	number, err := strconv.Atoi(first)
	switch {
	case err != nil:
		name = args
	case number < 1 || number > len(all):
		return core.Output{}, fmt.Errorf("there is no number %d; /recover lists them, and ./%[1]d names a file", number)
	default:
		all = all[number-1 : number]
	}
	for _, r := range slices.Backward(all) {
		r.changes = a.named(r.changes, strings.TrimSpace(name))
		if len(r.changes) > 0 {
			a.choice = overwrite
			return a.run(ctx, &transaction{Action: recoverAction}, r.history)
		}
	}
	return core.Output{}, errors.New("no copy of " + printable(name) + " is kept; /recover lists what is")
}

// named returns the changes at or below a path, which may be written as /recover lists it, or from the working directory.
func (a *attempt) named(changes []journal.Change, name string) []journal.Change {
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	_, dir := a.session.Folders()
	for _, from := range []string{a.root, dir} {
		wanted := journal.PathOf(a.root, filepath.Clean(paths.Abs(from, a.service.host.Project().UserHome, name)))
		found := slices.DeleteFunc(slices.Clone(changes), func(c journal.Change) bool { return wanted != "." && !c.Path.Within(wanted) })
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

func listReplacements(all []replacement) string {
	rows := [][]string{{"N", "Replaced by", "Files"}}
	for i, r := range all {
		slices.SortFunc(r.changes, func(a, b journal.Change) int { return strings.Compare(string(a.Path), string(b.Path)) })
		files := shortList(r.changes, func(c journal.Change) string { return asCode(c.Path) })
		rows = append(rows, []string{strconv.Itoa(i + 1), fmt.Sprintf("/%s, %s", r.action, r.time.Local().Format("Jan 2 15:04")), files})
	}
	return plain.Table(rows...) + "\n`/recover PATH` puts back the latest copy of a file or folder, and `/recover N [PATH]` that of one row."
}
