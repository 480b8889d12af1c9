package core

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/tool"
)

// This file runs several calls as one change, of which the user is asked once.

var errOtherPartFailed = errors.New("not run, as another part of the change failed")

// part is one of the calls. Its dispatch is a coroutine, which pauses for a question and once the call is allowed.
type part struct {
	pause func(struct{}) bool
	// resume reports false once the dispatch has ended.
	resume func() (struct{}, bool)
	// question is set while the call waits for verdict.
	question *Approval
	recheck  func() (Verdict, bool)
	verdict  Verdict
	// abandoned says that another part has failed.
	abandoned bool
}

// ask takes the place of [Host.Approve].
func (p *part) ask(_ context.Context, a Approval, recheck func() (Verdict, bool)) Verdict {
	p.question, p.recheck = &a, recheck
	p.pause(struct{}{})
	p.question = nil
	return p.verdict
}

// awaitTurn is called between the approval and the tool.
func (p *part) awaitTurn() error {
	if !p.pause(struct{}{}) || p.abandoned {
		return errOtherPartFailed
	}
	return nil
}

// callTogether takes each call through the gates and the permission engine before it runs the first, so
// that either all are allowed or none runs. It stops at a call that fails, and returns that one's index,
// or -1. The model's calls are held to the tools that its agent has.
func (h *Host) callTogether(ctx context.Context, calls []tool.Call) (results []tool.Result, failed int) {
	results, failed = slices.Repeat([]tool.Result{tool.Errorf("not run")}, len(calls)), -1
	var parts []*part
	// advance lets a part go on to its next pause, or to its end.
	advance := func(i int) {
		parts[i].abandoned = failed >= 0
		if _, paused := parts[i].resume(); !paused && failed < 0 && results[i].IsError {
			failed = i
		}
	}
	for i := 0; i < len(calls) && failed < 0; i++ {
		p := &part{}
		opts := dispatchOptions{part: p}
		if calls[i].Caller == tool.ByModel && !SessionFrom(ctx).mayUse(calls[i].Name) {
			opts.fault = fmt.Errorf("that takes the tool %s, which this agent does not have", calls[i].Name)
		}
		resume, stop := iter.Pull(func(pause func(struct{}) bool) {
			p.pause = pause
			results[i] = h.dispatch(ctx, calls[i], opts)
		})
		defer stop()
		p.resume, parts = resume, append(parts, p)
		advance(i)
	}
	verdict := Refuse
	asking := slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return p.question == nil })
	if failed < 0 && len(asking) > 0 {
		verdict = h.approveTogether(ctx, asking)
	}
	for i, p := range parts {
		if p.question != nil {
			p.verdict = verdict
			advance(i)
		}
	}
	for i := range parts {
		advance(i)
	}
	return results, failed
}

// approveTogether puts the parts' questions as one, about the call that they are parts of.
func (h *Host) approveTogether(ctx context.Context, asking []*part) Verdict {
	whole := scopeOf(ctx).call
	if len(asking) == 1 || whole == nil {
		whole = &asking[0].question.Call
	}
	all := Approval{Call: *whole}
	all.Call.Effects = nil
	var subjects, reasons []string
	for _, p := range asking {
		a := p.question
		all.Call.Effects = append(all.Call.Effects, a.Call.Effects...)
		all.Diff += a.Diff
		all.Rules = append(all.Rules, a.Rules...)
		subjects = append(subjects, a.Subject)
		switch {
		case len(asking) == 1:
			reasons = []string{a.Reason}
		case a.Reason != "":
			reasons = append(reasons, a.Subject+": "+a.Reason)
		}
	}
	all.Subject, all.Reason = strings.Join(subjects, ", "), strings.Join(reasons, "\n")
	if slices.ContainsFunc(asking, func(p *part) bool { return len(p.question.Rules) == 0 }) {
		all.Rules = nil // no rules would spare this question
	}
	return h.Approve(ctx, all, func() (Verdict, bool) {
		allDecided := true
		for _, p := range asking {
			verdict, decided := p.recheck()
			if decided && !verdict.Allows() {
				return verdict, true
			}
			allDecided = allDecided && decided
		}
		return Once, allDecided
	})
}
