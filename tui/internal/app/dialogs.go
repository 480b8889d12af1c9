package app

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/keymap"
)

// pause is how long the user must have stopped typing before a key answers a guarded dialog.
const pause = 500 * time.Millisecond

// modal is an open dialog.
type modal struct {
	dialog.Dialog
	// pane is the session that asks, which must be shown for the dialog to be. It may be nil.
	pane *pane
	// asked marks a question from the host, which may appear in the middle of a sentence.
	asked, secret bool
	// stops lets the cancel key interrupt the session that asks.
	stops bool
	done  func(dialog.Result)
	// changed, if set, follows each key that did not end the dialog.
	changed func()
}

// grave returns the dialog if it decides what may run.
func (d *modal) grave() *dialog.Choice {
	if c, ok := d.Dialog.(*dialog.Choice); ok && c.Dangerous {
		return c
	}
	return nil
}

// dialogs shows one dialog at a time, and keeps typing from answering it.
type dialogs struct {
	open []*modal
	top  *modal
	// guarded sends keys to the draft. Each key starts the wait again, under a new number.
	guarded bool
	wait    int
}

// ask opens a dialog of the interface's own, over any other.
func (m *Model) ask(d dialog.Dialog, done func(dialog.Result)) *modal {
	opened := &modal{Dialog: d, done: done}
	m.dialogs.open = slices.Insert(m.dialogs.open, 0, opened)
	return opened
}

// pick is [Model.ask] for a list.
func (m *Model) pick(title string, items []core.Item, chosen func(index int)) {
	m.ask(dialog.NewPicker(dialog.Frame{Keys: m.keys, Title: title}, items, 0), func(r dialog.Result) {
		if !r.Cancelled {
			chosen(r.Index)
		}
	})
}

func (m *Model) finish(d *modal, result dialog.Result) {
	if i := slices.Index(m.dialogs.open, d); i >= 0 {
		m.dialogs.open = slices.Delete(m.dialogs.open, i, i+1)
		d.done(result)
	}
}

func (m *Model) dismissAll(p *pane) {
	for _, d := range slices.Clone(m.dialogs.open) {
		if d.pane == p {
			m.finish(d, dialog.Result{Cancelled: true})
		}
	}
}

func (m *Model) settleDialogs() {
	var top *modal
	visible := func(d *modal) bool { return !d.asked || m.overview == nil && (d.pane == nil || d.pane == m.active) }
	if i := slices.IndexFunc(m.dialogs.open, visible); i >= 0 {
		top = m.dialogs.open[i]
	}
	if top == m.dialogs.top {
		return
	}
	m.dialogs.top, m.dialogs.guarded = top, false
	m.dialogs.wait++
	typing := (m.active.draft.Text() != "" || m.finder != nil) && time.Since(m.lastKey) < pause
	if top != nil && (top.grave() != nil || top.asked && typing) {
		m.guard()
	}
}

// guard starts the wait for a pause. Its clock starts with the next message, which is after the dialog was drawn.
func (m *Model) guard() {
	m.dialogs.guarded = true
	m.dialogs.wait++
	wait := m.dialogs.wait
	m.do(func() tea.Msg {
		return step(func() {
			m.after(pause, func() { m.dialogs.guarded = m.dialogs.guarded && wait != m.dialogs.wait })
		})
	})
}

// dialogKey gives a key to the top dialog, and reports whether that is the end of it.
func (m *Model) dialogKey(key keymap.Key) bool {
	d := m.dialogs.top
	if grave := d.grave(); m.dialogs.guarded || grave != nil && !grave.Takes(key) {
		m.guard()
		return false
	}
	if key.Answer == "" && m.sessionKey(key.Action, d.asked) {
		return true
	}
	if key.Action == keymap.Cancel && d.stops && d.pane != nil {
		m.interrupt(d.pane)
	}
	if result := d.Update(key); result != nil {
		m.finish(d, *result)
	} else if d.changed != nil {
		d.changed()
	}
	return true
}

// frontEnd is the interface as the host sees it. Its methods run on the host's goroutines.
type frontEnd struct{ m *Model }

func (f frontEnd) Approve(ctx context.Context, a core.Approval) (core.Verdict, error) {
	var subagent string
	if s := core.SessionFrom(ctx); s != nil {
		if status := s.Status(); status.Parent != "" {
			subagent = status.Title
		}
	}
	result, err := f.await(ctx, "Approve "+a.Call.Name+" "+a.Subject, func() *modal {
		return &modal{Dialog: dialog.NewApproval(f.m.keys, a, subagent), stops: true}
	})
	switch result.Answer {
	case keymap.Yes:
		return core.Once, err
	case keymap.Always:
		return core.Always, err
	}
	return core.Refuse, err
}

func (f frontEnd) Ask(ctx context.Context, d core.Dialog) (core.Answer, error) {
	result, err := f.await(ctx, d.Title, func() *modal {
		frame := dialog.Frame{Keys: f.m.keys, From: d.From, Title: d.Title, Message: d.Message}
		switch d.Kind {
		case core.Select:
			return &modal{Dialog: dialog.NewPicker(frame, d.Items, d.Selected)}
		case core.Confirm:
			confirm := dialog.NewConfirm(frame)
			confirm.Dangerous = d.Dangerous
			return &modal{Dialog: confirm}
		}
		return &modal{Dialog: dialog.NewPrompt(frame, d.Kind, d.Text, d.Placeholder), secret: d.Kind == core.Secret}
	})
	if err == nil && (result.Cancelled || result.Answer == keymap.No) {
		err = core.ErrCancelled
	}
	return core.Answer{Index: result.Index, Text: result.Text}, err
}

// await puts a question in line, and takes it away again if ctx ends first.
func (f frontEnd) await(ctx context.Context, summary string, build func() *modal) (dialog.Result, error) {
	m, answer := f.m, make(chan dialog.Result, 1)
	var id string
	if s := core.SessionFrom(ctx); s != nil {
		id = s.ID()
	}
	var d *modal
	m.inbox.post(step(func() {
		d = build()
		d.pane, d.asked, d.done = m.owner(id), true, func(r dialog.Result) { answer <- r }
		m.dialogs.open = append(m.dialogs.open, d)
		if d.pane != nil && d.pane != m.active {
			m.notify(d.pane, "Needs you: "+summary)
		}
		if m.away() {
			m.alert(summary)
		}
	}))
	select {
	case result := <-answer:
		return result, nil
	case <-m.ctx.Done():
		return dialog.Result{}, core.ErrCancelled
	case <-ctx.Done():
		m.inbox.post(step(func() { m.finish(d, dialog.Result{Cancelled: true}) }))
		return dialog.Result{}, context.Cause(ctx)
	}
}
