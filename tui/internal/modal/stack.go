// Package modal keeps the open dialogs, shows one at a time, and keeps typing from answering it.
package modal

import (
	"image"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Focus is what a [Stack] must know of the rest of the screen.
type Focus struct {
	// Session is the one that is shown. While none is, as in mission control, the host's questions wait.
	Session string
	// Drafting says that the draft has text, and Searching that the search field is open.
	Drafting, Searching bool
	// Scrolled says that the transcript has left its end.
	Scrolled bool
	// KeysPending says that keys have been pressed which plugins are still looking at.
	KeysPending bool
}

// Stack is the open dialogs. The interface's own come first, the newest on top, and then the host's
// questions in the order asked.
type Stack struct {
	loop  *loop.Loop
	focus Focus
	open  []*entry
	top   *entry
	guard guard
	// lastTyped is when a key last went to something other than a dialog.
	lastTyped time.Time
}

// entry is an open dialog: a question of the host's, or else one of the interface's own.
type entry struct {
	dialog   dialog.Dialog
	question message.Ask
	own      message.Open
	// previewing says that a preview is being made.
	previewing bool
	// tall gives a dangerous dialog all the room, in which the transcript is otherwise kept readable.
	tall bool
}

// previewed is a picker's preview of an item.
type previewed struct {
	entry *entry
	index int
	text  string
}

// New returns an empty stack.
func New(l *loop.Loop) *Stack { return &Stack{loop: l} }

func (e *entry) fromHost() bool { return e.question.Reply != nil }

// dangerous returns the dialog if it decides what may run, and otherwise nil.
func (e *entry) dangerous() *dialog.Choice {
	if c, ok := e.dialog.(*dialog.Choice); ok && c.Dangerous {
		return c
	}
	return nil
}

// Update handles a message.
func (s *Stack) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case message.Open:
		s.open = slices.Insert(s.open, 0, &entry{dialog: msg.Dialog, own: msg})
	case message.Ask:
		s.open = append(s.open, &entry{dialog: msg.Dialog, question: msg})
	case message.Withdraw:
		s.cancel(func(e *entry) bool { return e.dialog == msg.Dialog })
	case message.Closed:
		s.cancel(func(e *entry) bool { return e.question.Session == msg.Session })
	case previewed:
		msg.entry.previewing = false
		msg.entry.dialog.(*dialog.Picker).SetPreview(msg.index, msg.text)
	case timeout:
		s.onTimeout(msg)
	}
}

func (s *Stack) cancel(match func(*entry) bool) {
	for _, e := range slices.Clone(s.open) {
		if match(e) {
			s.finish(e, dialog.Result{Cancelled: true})
		}
	}
}

func (s *Stack) finish(e *entry, result dialog.Result) {
	s.open = slices.DeleteFunc(s.open, func(other *entry) bool { return other == e })
	if e.fromHost() {
		e.question.Reply <- result
	}
	s.loop.Send(e.own.Ended)
	if !result.Cancelled && result.Answer != keymap.No && result.Index >= 0 && result.Index < len(e.own.Chosen) {
		s.loop.Send(e.own.Chosen[result.Index])
	}
	s.SetFocus(s.focus)
}

// SetFocus chooses the dialog to show. The root calls it before each key, and before each frame.
func (s *Stack) SetFocus(focus Focus) {
	s.focus = focus
	var top *entry
	if i := slices.IndexFunc(s.open, s.visible); i >= 0 {
		top = s.open[i]
	}
	if top != s.top {
		s.giveBack()
		s.top = top
		s.startGuard()
	}
	s.requestPreview()
}

func (s *Stack) visible(e *entry) bool {
	return !e.fromHost() || s.focus.Session != "" && (e.question.Session == "" || e.question.Session == s.focus.Session)
}

func (s *Stack) requestPreview() {
	e := s.top
	if e == nil || e.question.Preview == nil || e.previewing {
		return
	}
	picker, ok := e.dialog.(*dialog.Picker)
	if !ok || !picker.LacksPreview() {
		return
	}
	e.previewing = true
	index, preview := picker.Selected(), e.question.Preview
	s.loop.Go(func() tea.Msg { return previewed{e, index, preview(index)} })
}

// Showing reports whether a dialog is on the screen.
func (s *Stack) Showing() bool { return s.top != nil }

// Asking reports whether a question waits in a session's tab.
func (s *Stack) Asking(session string) bool {
	return slices.ContainsFunc(s.open, func(e *entry) bool { return e.question.Session == session })
}

// Secret reports whether what is typed may be a secret.
func (s *Stack) Secret() bool {
	return slices.ContainsFunc(s.open, func(e *entry) bool { return e.question.Secret })
}

// Key offers a key to the dialog that is shown, and reports whether that is the end of it.
func (s *Stack) Key(key keymap.Key) (taken bool) {
	e := s.top
	switch {
	case e == nil:
	case e.dangerous() != nil:
		return s.guardedKey(key)
	case e.fromHost() && passesThrough(key.Action), e.leavesToTranscript(key.Action):
		return false
	case s.guard.fresh && key.Action == keymap.Submit && !s.focus.Drafting:
		return true // it was pressed before the question could be seen
	case e.question.Optional && !s.navigates(key):
		s.finish(e, dialog.Result{Cancelled: true})
	case !s.guard.waiting:
		s.deliver(key)
		return true
	}
	s.typed()
	return false
}

// leavesToTranscript reports whether a key is for reading what a question is about, such as a long plan.
func (e *entry) leavesToTranscript(action keymap.Action) bool {
	q, ok := e.dialog.(*dialog.Question)
	return ok && (action == keymap.ToggleDetails || isScrolling(action) && (e.question.Optional || !q.Overflows()))
}

// navigates reports whether a key is meant for an optional question, and not for the draft.
func (s *Stack) navigates(key keymap.Key) bool {
	moves := key.Action == keymap.Up || key.Action == keymap.Down || key.Action == keymap.Submit
	return dialog.Cancels(key) || moves && !s.focus.Drafting
}

// passesThrough reports whether an action works behind a question of the host's, which then goes on waiting.
func passesThrough(action keymap.Action) bool {
	switch action {
	case keymap.NewSession, keymap.NextSession, keymap.PreviousSession, keymap.MissionControl, keymap.CycleMode, keymap.Suspend:
		return true
	}
	return action.Jump() > 0
}

// deliver gives a key to the dialog that is shown.
func (s *Stack) deliver(key keymap.Key) {
	e := s.top
	result := e.dialog.Update(key)
	if result != nil {
		if result.Cancelled && e.question.Stops {
			s.loop.Send(message.Interrupt{Session: e.question.Session})
		}
		s.finish(e, *result)
		return
	}
	if picker, ok := e.dialog.(*dialog.Picker); ok && e.own.Reached != nil && picker.Selected() >= 0 {
		s.loop.Send(e.own.Reached[picker.Selected()])
	}
}

// Paste offers pasted text to the dialog that is shown, and reports whether it took it.
func (s *Stack) Paste(text string) (taken bool) {
	switch e := s.top; {
	case e == nil:
	case e.question.Optional:
		s.finish(e, dialog.Result{Cancelled: true})
	case e.dangerous() == nil && !s.guard.waiting:
		e.dialog.Paste(text)
		return true
	}
	s.typed()
	return false
}

// Scroll moves the text of the dialog that is shown.
func (s *Stack) Scroll(action keymap.Action) {
	if s.top != nil {
		s.deliver(keymap.Key{Action: action})
	}
}

// SharesScreen reports whether the draft or the search field is drawn below the dialog, and whether keys go there.
func (s *Stack) SharesScreen() (shown, focused bool) {
	if s.top.dangerous() == nil && !s.guard.waiting {
		return false, false
	}
	focused = s.guard.waiting || s.guard.redirecting || s.focus.Searching
	return s.focus.Drafting || s.focus.Searching || s.guard.redirecting, focused
}

// View draws the dialog that is shown in at most height rows, of which it leaves some to the transcript.
func (s *Stack) View(width, height int) ([]styled.Line, *image.Point) {
	// What the model said before a call is half of what the user decides by.
	const leastDangerous = 8
	room := height - height/6
	if c := s.top.dangerous(); c != nil {
		c.Waiting = s.guard.waiting || s.focus.Searching
		c.Held = s.guard.held.Answer
		if s.guard.redirecting {
			c.Held = keymap.Instead
		}
		if s.top.question.Stops && !s.top.tall {
			room = min(max(height*11/20, leastDangerous), height)
		}
	}
	return s.top.dialog.View(width, max(room, 4))
}
