package modal

import (
	"time"

	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/keymap"
)

// A question from the host can appear in the middle of a sentence, and a user who disagrees with one may just
// start typing. So a letter answers a dangerous dialog only if it stands alone: with a pause before it, and a
// pause or Enter after it. Until that is clear the letter is held, and if more typing follows it goes to the draft.
const (
	pause = 500 * time.Millisecond
	// reaction is the least time in which a person can see a dialog and press a key. An earlier key was meant
	// for something else, such as the dialog before.
	reaction = 200 * time.Millisecond
)

// guard is the state of that wait, for the dialog that is shown.
type guard struct {
	// waiting says that the user is typing, and fresh that the dialog has only just appeared.
	waiting, fresh bool
	// held is an answer that waits for its pause, and early says that it was pressed while the dialog was fresh.
	held  keymap.Key
	early bool
	// opener is the letter that led to a second question. It is typing after all if typing follows it there.
	opener string
	// redirecting says that the draft is being written as the answer "No, do this instead".
	redirecting bool
	// pauses and dialogs number the timers of each kind, of which only the latest counts.
	pauses, dialogs int
}

// timeout says that a pause, or else the reaction time, has passed.
type timeout struct{ pause, dialog int }

// Typed hands back letters that were held as a possible answer, and belong in the draft.
type Typed struct{ Text string }

// RedirectWritten asks the root to pass the draft to [Stack.Redirect].
type RedirectWritten struct{}

// Ready reports whether a dialog is shown, and would take the next key.
func (s *Stack) Ready() bool {
	return s.top != nil && !s.guard.waiting && !s.guard.fresh && s.guard.held.Answer == ""
}

// startGuard follows a change of the dialog that is shown.
func (s *Stack) startGuard() {
	s.guard = guard{pauses: s.guard.pauses + 1, dialogs: s.guard.dialogs}
	if s.top == nil {
		return
	}
	dangerous := s.top.dangerous() != nil
	midSentence := s.top.fromHost() && !s.top.question.Optional && (s.focus.Drafting || s.focus.Searching)
	if rest := pause - time.Since(s.lastTyped); rest > 0 && (dangerous || midSentence) {
		s.guard.waiting = true
		s.awaitPause(rest)
	}
	if _, unexpected := s.top.dialog.(*dialog.Question); dangerous || unexpected {
		s.awaitReaction()
	}
}

func (s *Stack) awaitPause(length time.Duration) {
	s.guard.pauses++
	s.loop.After(length, timeout{pause: s.guard.pauses})
}

func (s *Stack) awaitReaction() {
	s.guard.fresh = true
	s.guard.dialogs++
	s.loop.After(reaction, timeout{dialog: s.guard.dialogs})
}

func (s *Stack) onTimeout(t timeout) {
	g := &s.guard
	switch {
	case t.dialog != 0:
		g.fresh = g.fresh && t.dialog != g.dialogs
	case t.pause != g.pauses:
	case s.focus.KeysPending:
		s.awaitPause(pause)
	case g.held.Answer != "":
		s.release()
	default:
		g.waiting = false
	}
}

// typed follows a key or a paste that is not for the dialog.
func (s *Stack) typed() {
	s.lastTyped = time.Now()
	if s.top == nil || s.top.dangerous() == nil && !s.guard.waiting || s.guard.redirecting {
		return
	}
	s.giveBack()
	s.guard.waiting = true
	s.awaitPause(pause)
}

// giveBack turns the letters that might have been answers into typing.
func (s *Stack) giveBack() {
	if text := s.guard.opener + s.guard.held.Text; text != "" {
		s.loop.Send(Typed{text})
	}
	s.guard.opener, s.guard.held = "", keymap.Key{}
	if s.top != nil && s.top.dangerous() != nil {
		s.top.dangerous().Back()
	}
}

// guardedKey is [Stack.Key] for a dangerous dialog.
func (s *Stack) guardedKey(key keymap.Key) (taken bool) {
	g, choice := &s.guard, s.top.dangerous()
	holding := g.held.Answer != ""
	switch {
	case s.focus.Searching:
	case passesThrough(key.Action):
		return false
	case g.redirecting:
		return s.redirectKey(key)
	case holding && key.Action == keymap.Submit && !s.focus.Drafting:
		s.release()
		return true
	case key.Action == keymap.Interrupt, key.Action == keymap.Cancel && !s.focus.Drafting:
		g.held = keymap.Key{}
		s.answer(key)
		return true
	case key.Answer == keymap.Instead && choice.Offers(key.Answer) && !g.fresh && (key.Text == "" || !g.waiting):
		s.giveBack()
		g.redirecting, g.waiting = true, false
		return true
	case holding, g.waiting:
	case choice.Offers(key.Answer), key.Action == keymap.Submit && choice.Confirming():
		s.hold(key)
		return true
	case s.readingKey(key.Action):
		return true
	case isScrolling(key.Action):
		return false
	}
	s.typed()
	return false
}

// hold keeps a letter until its pause has passed. A key that types nothing cannot begin a word, and answers at once.
func (s *Stack) hold(key keymap.Key) {
	if key.Text != "" {
		s.guard.held, s.guard.early = key, s.guard.fresh
		s.awaitPause(pause)
	} else if !s.guard.fresh {
		s.answer(key)
	}
}

// release acts on the held letter, which has turned out to stand alone.
func (s *Stack) release() {
	key := s.guard.held
	s.guard.held = keymap.Key{}
	switch {
	case !s.guard.early:
		s.answer(key)
	case s.focus.Drafting:
		s.loop.Send(Typed{key.Text})
	}
}

func (s *Stack) answer(key keymap.Key) {
	e := s.top
	s.guard.opener = ""
	s.deliver(key)
	if s.top != e {
		return
	}
	if e.dangerous().Confirming() {
		s.guard.opener = key.Text
	}
	s.awaitReaction()
}

// readingKey applies a key that shows more of a dangerous dialog, and reports whether it is one.
func (s *Stack) readingKey(action keymap.Action) bool {
	switch {
	case action == keymap.ToggleDetails:
		s.top.tall = !s.top.tall
	case action == keymap.PageDown && s.focus.Scrolled:
		return false // the transcript returns to its end first
	case s.top.dangerous().Scrolls(action):
		s.Scroll(action)
	default:
		// Up and Down stay here, lest one press too many recall a prompt.
		return (action == keymap.Up || action == keymap.Down) && !s.focus.Drafting
	}
	return true
}

func isScrolling(action keymap.Action) bool {
	switch action {
	case keymap.PageUp, keymap.PageDown, keymap.ScrollUp, keymap.ScrollDown, keymap.ScrollTop, keymap.ScrollBottom:
		return true
	}
	return false
}

func (s *Stack) redirectKey(key keymap.Key) (taken bool) {
	switch {
	case dialog.Cancels(key):
		s.guard.redirecting = false
		s.awaitReaction()
	case key.Action == keymap.Submit && s.focus.Drafting:
		s.loop.Send(RedirectWritten{})
	case key.Action == keymap.Submit:
	default:
		s.typed()
		return false
	}
	return true
}

// Redirecting reports whether the draft is being written as an answer.
func (s *Stack) Redirecting() bool { return s.guard.redirecting }

// Redirect answers "No, do this instead". typed is text with a token for each long paste.
func (s *Stack) Redirect(text, typed string) {
	s.finish(s.top, dialog.Result{Answer: keymap.Instead, Text: text, Typed: typed})
}
