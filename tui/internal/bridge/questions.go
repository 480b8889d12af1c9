package bridge

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
)

// frontEnd implements [core.UI]. It only hands keys on to the dialogs that it makes, which read them on
// Bubble Tea's goroutine.
type frontEnd struct {
	loop *loop.Loop
	keys *keymap.Map
}

func (f frontEnd) Approve(ctx context.Context, a core.Approval) (core.Verdict, error) {
	session := core.SessionFrom(ctx)
	var subagent string
	if session != nil {
		if status := session.Status(); status.Parent != "" {
			subagent = status.Title
		}
	}
	approval := dialog.NewApproval(f.keys, a, subagent)
	result, err := f.ask(ctx, message.Ask{Dialog: approval, Summary: approval.Title + ": " + a.Subject, Stops: true})
	switch result.Answer {
	case keymap.Yes:
		return core.Once, err
	case keymap.ForSession:
		return core.ForSession, err
	case keymap.Always:
		return core.Always, err
	case keymap.Instead:
		f.redirect(ctx, session, result)
		return core.Redirect, err
	}
	if result.Cancelled && err == nil && session != nil {
		session.Interrupt() // before the answer is out, or the next call of the reply could start
	}
	return core.Refuse, err
}

// redirect gives the user's words to the turn that asked, so that they are there when its next round starts.
func (f frontEnd) redirect(ctx context.Context, session *core.Session, result dialog.Result) {
	if session == nil || !session.Busy() {
		f.loop.Post(message.Submit{Text: result.Text, Typed: result.Typed})
		return
	}
	// The files are attached as the user's own, and not as a part of the call that was refused.
	attaching, cancel := context.WithCancel(f.loop.Context())
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	in := core.Input{Text: result.Typed}
	session.Attach(attaching, &in)
	in.Text = result.Text
	if !session.Steer(in) {
		f.loop.Post(message.StartDraft{Text: result.Text})
	}
}

func (f frontEnd) Ask(ctx context.Context, d core.Dialog) (core.Answer, error) {
	var result dialog.Result
	var err error
	if d.Kind == core.Editor && d.External {
		reply := make(chan dialog.Result, 1)
		result, err = f.await(ctx, message.Edit{Text: d.Text, Reply: reply}, reply)
	} else {
		result, err = f.ask(ctx, message.Ask{
			Dialog: dialog.New(f.keys, d), Summary: d.Title, Secret: d.Kind == core.Secret, Optional: d.Optional, Preview: d.Preview,
		})
	}
	if err == nil && (result.Cancelled || result.Answer == keymap.No) {
		err = core.ErrCancelled
	}
	return core.Answer{Index: result.Index, Indexes: result.Indexes, Text: result.Text}, err
}

// ask puts a question in line, and takes it away again if ctx ends first.
func (f frontEnd) ask(ctx context.Context, question message.Ask) (dialog.Result, error) {
	reply := make(chan dialog.Result, 1)
	question.Reply = reply
	if s := core.SessionFrom(ctx); s != nil {
		question.Session = s.ID()
	}
	result, err := f.await(ctx, Question(question), reply)
	if err != nil {
		f.loop.Post(message.Withdraw{Dialog: question.Dialog})
	}
	return result, err
}

// Question is a [message.Ask] whose Session is still the one that asks, which may be a subagent's and have no tab.
type Question message.Ask

func (f frontEnd) await(ctx context.Context, msg tea.Msg, reply <-chan dialog.Result) (dialog.Result, error) {
	f.loop.Post(msg)
	select {
	case result := <-reply:
		return result, nil
	case <-f.loop.Context().Done():
		return dialog.Result{}, core.ErrCancelled
	case <-ctx.Done():
		return dialog.Result{}, context.Cause(ctx)
	}
}
