// Package pane is one session's tab: its transcript, its draft, and the work that the user has started in it.
package pane

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/git"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/tui/internal/bars"
	"kcode.invalid/kcode.git/tui/internal/editor"
	"kcode.invalid/kcode.git/tui/internal/feed"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
	"kcode.invalid/kcode.git/tui/internal/styled"
	"kcode.invalid/kcode.git/tui/internal/transcript"
)

// Pane is a live session with its own transcript and draft.
type Pane struct {
	Session *core.Session
	Feed    feed.Feed
	Draft   editor.Editor
	// Status and Branch are as they were last read.
	Status core.Status
	Branch string
	// Outcome is how a turn ended while another pane was shown.
	Outcome bars.State

	loop   *loop.Loop
	keys   *keymap.Map
	recall editor.Recall
	// search is the transcript's search field, while it is open.
	search *editor.Editor

	statusStale, readingStatus bool
	// mayBypass puts the bypass mode among those that the key switches through.
	mayBypass bool
	// turns counts those that run. It can be two, as a turn may start before the last one's end is announced.
	turns int
	// began is when the session last went from idle to working.
	began time.Time
	tasks []*task
	// replied says that a task has ended with a reply, which may be a plan that is yet to be offered.
	replied bool
}

// Msg is a message for one pane, which need not be the active one.
type Msg interface{ To() *Pane }

// to makes the message that embeds it a [Msg].
type to struct{ pane *Pane }

func (t to) To() *Pane { return t.pane }

type (
	statusRead struct {
		to
		status core.Status
	}
	branchRead struct {
		to
		branch string
	}
)

// TurnEnded tells the parent that a turn has ended, other than by an interrupt.
type TurnEnded struct {
	Pane *Pane
	// Failure is empty if it ended well.
	Failure string
	Took    time.Duration
}

// New returns a pane that shows the entries of a session.
func New(l *loop.Loop, keys *keymap.Map, s *core.Session, entries []sessionlog.Entry) *Pane {
	p := &Pane{Session: s, Status: s.Status(), loop: l, keys: keys, began: time.Now()}
	p.Feed.Tools = &transcript.Tools{Root: p.Status.Root, Dir: p.Status.Dir}
	p.ReadTools()
	p.Feed.Load(entries)
	return p
}

// ID returns the session's.
func (p *Pane) ID() string { return p.Session.ID() }

// Title returns the session's, or one for a session that has none.
func (p *Pane) Title() string { return cmp.Or(p.Status.Title, "New session") }

// InTurn reports whether the model is at work.
func (p *Pane) InTurn() bool { return p.turns > 0 }

// Working reports whether a turn runs, or anything else that the user started.
func (p *Pane) Working() bool { return p.InTurn() || len(p.tasks) > 0 }

// Busy is [Pane.Working], with the subagents in the background.
func (p *Pane) Busy() bool { return p.Working() || len(p.Feed.Agents) > 0 }

// Empty reports whether closing the pane would end nothing and hide no prompt.
func (p *Pane) Empty() bool { return !p.Busy() && p.Feed.Last(transcript.User) == nil }

// Update handles a [Msg], or one of the messages for the session that is shown.
func (p *Pane) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case statusRead:
		p.Status, p.readingStatus = msg.status, false
	case branchRead:
		p.Branch = msg.branch
	case taskEnded:
		p.endTask(msg)
	case message.Submit:
		p.submit(&task{text: msg.Text, typed: cmp.Or(msg.Typed, msg.Text)})
	case message.RunKey:
		p.add(&task{kind: keyTask, text: msg.Label, binding: msg.Binding})
	case message.SetDraft:
		p.Draft.Set(msg.Text)
	case message.DraftEdited:
		// A turn that ended while the editor was open may have put its queued messages back.
		added := strings.Replace(p.Draft.Value(), msg.Was, "", 1)
		p.Draft.Set(msg.Text)
		p.Restore(strings.TrimSpace(added))
	case message.StartDraft:
		p.Draft.Replace(0, 0, msg.Text)
	case message.Mention:
		p.mention(msg.Path)
	case message.Note:
		p.Feed.Note(msg.Color, msg.From, msg.Text)
	case message.Failure:
		p.Fail(msg.Err)
	}
}

// Fail shows an error, unless it is nil or the user's own Esc caused it.
func (p *Pane) Fail(err error) {
	if err != nil && !errors.Is(err, core.ErrCancelled) && !errors.Is(err, core.ErrInterrupted) && !errors.Is(err, context.Canceled) {
		p.Feed.Fail(err.Error())
	}
}

// Apply handles an event of the pane's own session.
func (p *Pane) Apply(e message.Event) {
	p.Feed.Apply(e.Event)
	switch d := e.Data.(type) {
	case event.EntryAddedData:
		if entry, ok := p.Session.Entry(d.ID); ok {
			p.onEntry(entry)
		}
	case event.SessionChangedData:
		p.statusStale = true
		switch d.Field {
		case "rules":
			p.Feed.Note(styled.Muted, "", "Allowed from now on: "+d.To+" (see /permissions)")
		case "session_rules":
			p.Feed.Note(styled.Muted, "", "Allowed for this session: "+d.To)
		}
	case event.SessionBranchedData:
		p.Feed.Load(e.Entries)
		p.statusStale = true
	case event.TurnStartedData:
		p.startClock()
		p.turns++
	case event.MessageStartData:
		p.turns = max(p.turns, 1) // it may have started before the interface did
	case event.TurnFinishedData:
		p.endTurn(event.TurnErrorData{})
	case event.TurnErrorData:
		p.takeBack()
		p.endTurn(d)
	}
}

func (p *Pane) onEntry(entry sessionlog.Entry) {
	p.Feed.Stored(entry)
	p.statusStale = p.statusStale || entry.Message == nil || entry.IsPrompt()
	if !feed.FromUser(entry) {
		return
	}
	// The history takes the entry and not the draft, so that it lacks what a plugin took out of the prompt.
	p.loop.Send(message.Remember{Text: entry.Text})
	if t := p.sending(); t != nil && entry.IsPrompt() {
		t.stored = true
		p.startReady()
	}
}

func (p *Pane) startClock() {
	if !p.Working() {
		p.began = time.Now()
	}
}

func (p *Pane) endTurn(failure event.TurnErrorData) {
	p.turns, p.statusStale = max(p.turns-1, 0), true
	p.ReadBranch()
	p.replied = p.replied && failure.Message == "" && !failure.Interrupted
	p.offerPlan()
	p.startReady()
	if !failure.Interrupted {
		p.loop.Send(TurnEnded{p, failure.Message, time.Since(p.began)})
	}
}

// ReadTools follows a change in the host's tools.
func (p *Pane) ReadTools() {
	byName := map[string]tool.Tool{}
	for _, t := range p.Session.Host().Tools() {
		byName[t.Name] = t
	}
	p.Feed.Tools.ByName = byName
}

// ForgetStatus has the status read again.
func (p *Pane) ForgetStatus() { p.statusStale = true }

// Refresh reads the status if it is stale. That is done on another goroutine, since it costs more in a longer session.
func (p *Pane) Refresh() {
	if !p.statusStale || p.readingStatus {
		return
	}
	p.statusStale, p.readingStatus = false, true
	p.loop.Do(func() tea.Msg { return statusRead{to{p}, p.Session.Status()} })
}

// Current reports whether the status is up to date.
func (p *Pane) Current() bool { return !p.statusStale && !p.readingStatus }

// ReadBranch asks git which branch the session's folder is on.
func (p *Pane) ReadBranch() {
	dir := p.Status.Dir
	p.loop.Go(func() tea.Msg {
		// Outside a repository there is no branch to show.
		out, _ := git.Output(p.loop.Context(), dir, p.Session.Host().Environ(), "branch", "--show-current")
		return branchRead{to{p}, strings.TrimSpace(string(out))}
	})
}

// cycleMode never passes through bypass unless the session has been in it: calls would run on the way.
func (p *Pane) cycleMode() {
	mode := p.Session.Host().Mode(p.Session.Context(p.loop.Context()))
	modes := []permission.Mode{permission.Default, permission.AcceptEdits, permission.Plan}
	p.mayBypass = p.mayBypass || mode == permission.Bypass
	if p.mayBypass {
		modes = append(modes, permission.Bypass)
	}
	p.Fail(p.Session.SetMode(modes[(slices.Index(modes, mode)+1)%len(modes)]))
}

// Leave ends what the user started here, and keeps what was not sent in the history.
func (p *Pane) Leave() {
	for _, t := range p.tasks {
		if t.started() {
			t.cancel(core.ErrInterrupted)
		} else {
			p.loop.Send(message.Remember{Text: t.text, Unscreened: true})
		}
	}
	p.tasks = nil
	p.endRecall()
	p.loop.Send(message.Remember{Text: p.Draft.Take(), Unscreened: true})
}
