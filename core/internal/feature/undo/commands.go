package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
)

func (u *Service) commands() []core.Command {
	return []core.Command{
		{
			Name: "undo", Hint: "[keep|force]", Description: "Take back the last exchange and its changes to files",
			Replaceable: true, Run: u.changing((*attempt).undo),
		},
		{
			Name: "redo", Hint: "[keep|force]", Description: "Bring back what /undo or /rewind took",
			Replaceable: true, Run: u.changing((*attempt).redo),
		},
		{
			Name: "rewind", Hint: "[N] [keep|force]", Description: "Go back to before an earlier prompt",
			Replaceable: true, Run: u.changing((*attempt).rewind),
		},
		{
			Name: "recover", Hint: "[N] [PATH]", Description: "Get back a file that an undo replaced or removed",
			Replaceable: true, Run: u.changing((*attempt).recoverFiles),
		},
		{Name: "diff", Description: "Show what this session has changed", Instant: true, Run: u.diffCommand},
	}
}

type (
	commandFunc = func(ctx context.Context, s *core.Session, args string) (core.Output, error)
	attemptFunc = func(a *attempt, ctx context.Context, args string) (core.Output, error)
)

// changing makes a command that changes files. If a transaction was cut off, it finishes that one in place of its own.
func (u *Service) changing(run attemptFunc) commandFunc {
	return func(ctx context.Context, s *core.Session, args string) (out core.Output, err error) {
		defer u.sweepIfDue()
		err = s.Exclusively(ctx, func(ctx context.Context, branch func(string) error) error {
			a := &attempt{recorder: u.recorder(s), branch: branch}
			args, a.choice = cutChoice(args)
			if u.subagentRuns(s) {
				return errors.New("a subagent is still working here; wait for it, or stop it with /agents stop NAME")
			}
			if err := errors.Join(a.finishKilledComparison(ctx), a.endTurn(ctx)); err != nil {
				return nothingChanged(err)
			}
			t, err := unfinished(s)
			switch {
			case err != nil:
			case t != nil:
				out, err = a.resume(ctx, t)
			default:
				out, err = run(a, ctx, args)
			}
			return err
		})
		return out, err
	}
}

// cutChoice takes keep or force off the end of a command's arguments.
func cutChoice(args string) (rest string, _ choice) {
	at := strings.LastIndexAny(args, " \t") + 1
	if last := choice(strings.ToLower(args[at:])); last == keepThem || last == overwrite {
		return strings.TrimSpace(args[:at]), last
	}
	return args, askFirst
}

func notAChoice(word string) error {
	return fmt.Errorf("%q is neither keep nor force, which say what to do with files that you have changed since", word)
}

// subagentRuns reports whether a subagent could change the session's files while they are being restored.
func (u *Service) subagentRuns(s *core.Session) bool {
	r := u.recorder(s)
	return slices.ContainsFunc(u.host.Live(), func(other *core.Session) bool {
		root, _ := other.Folders()
		return other != s && root == r.root && other.Lineage().Parent != nil && u.recorder(other) == r
	})
}

// prompts returns the indexes of the entries that began turns, the latest first.
func prompts(entries []sessionlog.Entry) (found []int) {
	for i, e := range slices.Backward(entries) {
		if e.IsPrompt() {
			found = append(found, i)
		}
	}
	return found
}

func (a *attempt) undo(ctx context.Context, args string) (core.Output, error) {
	if args != "" {
		return core.Output{}, notAChoice(args)
	}
	return a.rewind(ctx, "1")
}

func (a *attempt) rewind(ctx context.Context, args string) (core.Output, error) {
	entries := a.session.Entries()
	starts := prompts(entries)
	if len(starts) == 0 {
		return a.nothingTo(ctx, "undo"), nil
	}
	number, rest, _ := strings.Cut(args, " ")
	count, err := strconv.Atoi(number)
	switch {
	case args == "" && a.service.host.Attended(ctx):
		count, err = a.pickPrompt(ctx, entries, starts)
		if errors.Is(err, core.ErrCancelled) {
			return core.Output{Text: "Nothing was changed."}, nil
		}
		if err != nil {
			return core.Output{}, err
		}
	case err != nil || count < 1 || count > len(starts):
		return core.Output{}, fmt.Errorf("say how many exchanges to take back, from 1 to %d, as in /rewind 1", len(starts))
	case rest != "":
		return core.Output{}, notAChoice(rest)
	}
	at := starts[count-1]
	h, err := a.history(entries[at:])
	if err != nil {
		return core.Output{}, err
	}
	return a.run(ctx, &transaction{Action: undoAction, Target: entries[at].Parent, Prompt: entries[at].ID}, h)
}

// pickPrompt asks how many exchanges to take back. Each choice shows its own turn's files, and its preview all that would go back.
func (a *attempt) pickPrompt(ctx context.Context, entries []sessionlog.Entry, starts []int) (int, error) {
	items := make([]core.Item, len(starts))
	end := len(entries)
	for i, at := range starts {
		items[i] = core.Item{Label: plain.Clip(entries[at].Text, 200), Detail: entries[at].Time.Local().Format("Jan 2 15:04")}
		// The preview reports what cannot be read.
		if files, _ := a.service.ChangedFiles(a.session, entries[at:end]); len(files) > 0 {
			items[i].Detail += " · " + summarise(files)
		}
		end = at
	}
	answer, err := a.service.host.Ask(ctx, core.Dialog{
		Kind: core.Select, Title: "Go back to before which prompt?", Items: items,
		Preview: func(i int) string { return previewFiles(a.service.ChangedFiles(a.session, entries[starts[i]:])) },
	})
	return answer.Index + 1, err
}

func (a *attempt) redo(ctx context.Context, args string) (core.Output, error) {
	if args != "" {
		return core.Output{}, notAChoice(args)
	}
	for _, e := range slices.Backward(a.session.Entries()) {
		if e.Type == sessionlog.MessageEntry {
			break
		}
		if !isCustom(e, transactionKind) {
			continue
		}
		t, err := readTransaction(e)
		if err != nil {
			return core.Output{}, err
		}
		if t.Action != undoAction || t.Pending {
			continue
		}
		h := &history{}
		if err := a.addEntry(h, e); err != nil {
			return core.Output{}, err
		}
		return a.run(ctx, &transaction{Action: redoAction, Target: t.Left}, h)
	}
	if len(a.session.Custom(transactionKind)) > 0 {
		return core.Output{Text: "There is nothing to redo. /recover lists the files that earlier undos replaced."}, nil
	}
	return a.nothingTo(ctx, "redo"), nil
}

// nothingTo also tells a run with no terminal, which starts a session of its own, how to reach an earlier one.
func (a *attempt) nothingTo(ctx context.Context, verb string) core.Output {
	if a.service.host.Attended(ctx) || len(prompts(a.session.Entries())) > 0 {
		return core.Output{Text: "There is nothing to " + verb + "."}
	}
	return core.Output{Text: fmt.Sprintf("There is nothing to %s in this session. For the latest one, add -c: kcode -c -p /%[1]s", verb)}
}
