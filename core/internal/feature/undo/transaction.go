package undo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/oklog/ulid/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/restore"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// action is the command that a transaction is for. /rewind is an undo.
type action string

const (
	undoAction    action = "undo"
	redoAction    action = "redo"
	recoverAction action = "recover"
)

// transaction is stored twice: with Pending before any file changes, and without once all is done.
type transaction struct {
	Version int `json:"version"`
	// Journal holds the steps, and what they replace.
	Journal string `json:"journal"`
	// Action is empty in the first format, which stored only undos.
	Action  action `json:"action,omitempty"`
	Pending bool   `json:"pending,omitempty"`
	// Left is where the conversation ended before, and Target where it is to end, if it is to move.
	Left   string `json:"left,omitempty"`
	Target string `json:"target,omitempty"`
	// Prompt is the earliest one that an undo takes back.
	Prompt string `json:"prompt,omitempty"`
	// Notes and Problems are what planning found, for whichever attempt gets to report.
	Notes    []string `json:"notes,omitempty"`
	Problems []string `json:"problems,omitempty"`
}

func readTransaction(e sessionlog.Entry) (*transaction, error) {
	if _, err := readHead(e); err != nil {
		return nil, err
	}
	t := &transaction{Action: undoAction}
	return t, json.Unmarshal(e.Data, t)
}

// unfinished returns the transaction that was cut off, or nil. One that the conversation has gone on from is given up.
func unfinished(s *core.Session) (*transaction, error) {
	all := s.Custom(transactionKind)
	if len(all) == 0 {
		return nil, nil
	}
	last := all[len(all)-1]
	t, err := readTransaction(last)
	if err != nil || !t.Pending {
		return nil, err
	}
	if slices.ContainsFunc(s.Entries(), func(e sessionlog.Entry) bool { return e.IsPrompt() && e.ID > last.ID }) {
		return nil, nil
	}
	return t, nil
}

func (t *transaction) unfinishedNotice() string {
	return fmt.Sprintf("An earlier /%s was cut off, so some files may be changed and others not; /%[1]s finishes it.", t.Action)
}

// choice is what the user has said about files that may hold somebody else's work.
type choice string

const (
	askFirst  choice = ""
	keepThem  choice = "keep"
	overwrite choice = "force"
)

// attempt is one run of a command that changes files. It holds the session's turn lock.
type attempt struct {
	*recorder
	branch func(entryID string) error
	choice choice
}

// run plans how to take a history's changes back, and does it.
func (a *attempt) run(ctx context.Context, t *transaction, h *history) (core.Output, error) {
	t.Version, t.Journal, t.Pending = formatVersion, ulid.Make().String(), true
	entries := a.session.Entries()
	t.Left = entries[len(entries)-1].ID
	w := journal.NewWriter(a.dir, t.Journal)
	planner, steps, err := a.prepare(ctx, t, h, w)
	if err != nil {
		w.Discard()
		if errors.Is(err, core.ErrCancelled) {
			return core.Output{Text: "Nothing was changed."}, nil
		}
		return core.Output{}, err
	}
	defer w.Close()
	a.service.countStored(w.Size())
	if err := appendEntry(a.session, transactionKind, t); err != nil {
		return core.Output{}, t.cutOff(err)
	}
	return a.commit(ctx, t, restore.Job{Steps: steps, Progress: w.Done, Planner: planner})
}

// prepare writes the steps and the copies to disk, and changes nothing else.
func (a *attempt) prepare(ctx context.Context, t *transaction, h *history, w *journal.Writer) (*restore.Planner, []journal.Change, error) {
	earlier, err := a.contents(ctx, h)
	if err != nil {
		return nil, nil, nothingChanged(err)
	}
	defer earlier.Close()
	planner := restore.NewPlanner(a.root, earlier, w.Pack)
	planner.Force = a.choice == overwrite
	plan, err := planner.Prepare(ctx, h.changes, a.choice != keepThem)
	if err != nil {
		return nil, nil, nothingChanged(err)
	}
	chosen := a.choice
	if len(plan.Conflicts) > 0 && chosen == askFirst {
		if chosen, err = a.ask(ctx, plan.Conflicts); err != nil {
			return nil, nil, err
		}
		// The question may have been open for long.
		if plan, err = planner.Prepare(ctx, h.changes, chosen == overwrite); err != nil {
			return nil, nil, nothingChanged(err)
		}
	}
	t.Notes = append(planNotes(plan, chosen), h.gaps...)
	t.Problems = describeProblems(plan.Problems)
	if err := w.Add(plan.Steps...); err != nil {
		return nil, nil, nothingChanged(err)
	}
	// The copies may be the only ones from here on, so they must outlast a power cut.
	if w.Pack.Size() > 0 {
		if err := w.Sync(); err != nil {
			return nil, nil, nothingChanged(err)
		}
	}
	return planner, plan.Steps, nil
}

func nothingChanged(err error) error { return fmt.Errorf("nothing was changed: %w", err) }

// resume finishes a transaction that was cut off.
func (a *attempt) resume(ctx context.Context, t *transaction) (core.Output, error) {
	j, err := journal.Read(a.dir, t.Journal)
	if err != nil {
		return core.Output{}, fmt.Errorf("the earlier /%s cannot be finished: %w; send a prompt to give it up", t.Action, err)
	}
	w := journal.NewWriter(a.dir, t.Journal)
	defer w.Close()
	out, err := a.commit(ctx, t, restore.Job{Steps: j.Changes, Done: j.Done, Resumed: true, Progress: w.Done, GiveUp: a.choice == keepThem})
	if out.Text != "" {
		out.Text = fmt.Sprintf("Finished the /%s that was cut off. %s", t.Action, out.Text)
	}
	return out, err
}

// commit takes the steps, and only then moves the conversation.
func (a *attempt) commit(ctx context.Context, t *transaction, job restore.Job) (core.Output, error) {
	job.Root, job.Contents = a.root, journal.OpenPacks(a.dir)
	defer job.Contents.Close()
	problems, err := restore.Apply(ctx, job)
	if err == nil && t.Target != "" {
		err = a.branch(t.Target)
	}
	if err == nil {
		done := transaction{Version: formatVersion, Journal: t.Journal, Action: t.Action, Left: t.Left}
		err = appendEntry(a.session, transactionKind, done)
	}
	if err != nil {
		return core.Output{}, t.cutOff(err)
	}
	return t.report(a.session, job.Steps, problems)
}

func (t *transaction) cutOff(cause error) error {
	advice := "run it again to finish"
	if _, ok := errors.AsType[*restore.FileError](cause); ok {
		advice = "mend that and run it again to finish, or add keep to leave such files as they are"
	}
	return fmt.Errorf("/%s is unfinished, so some files may be changed and others not: %w; %s", t.Action, cause, advice)
}
