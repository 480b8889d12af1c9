package pane

import (
	"context"
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/provider"
	"kcode.invalid/kcode.git/tui/internal/feed"
	"kcode.invalid/kcode.git/tui/internal/message"
	"kcode.invalid/kcode.git/tui/internal/transcript"
)

type taskKind int

const (
	promptTask  taskKind = iota
	commandTask          // a slash command
	shellTask            // a command after "!"
	keyTask              // a plugin's keybinding
	madeTask             // a prompt that a command or a key made
	setupTask            // the wait for the hooks that set a new worktree up
)

// task is something that the user asked for and that has not ended. Most start at once, and a message for a running
// turn goes straight to the session's queue. A task waits here only while an earlier prompt is on its way to the
// session, which keeps the order, or if it is meant for after the turn.
type task struct {
	kind taskKind
	// typed is text as the user saw it, with a token for each long paste.
	text, typed string
	binding     core.Keybinding
	made        core.Input
	afterTurn   bool
	// fromDraft says that the user wrote it, so that it belongs in the history.
	fromDraft bool

	// cancel is set once it has started, and stored once its prompt is in the session's log.
	cancel context.CancelCauseFunc
	stored bool
}

func (t *task) started() bool { return t.cancel != nil }

// taskEnded is a task's outcome.
type taskEnded struct {
	to
	task   *task
	result core.Result
	err    error
}

// Switch asks the parent to show the session that a command chose, and to give it the rest of the output.
type Switch struct {
	From   *Pane
	Label  string
	Output core.Output
	// waiting holds the tasks that were queued after the command, and so are meant for that session.
	waiting []*task
}

// Start sends the first prompt of a run, after the hooks that set a new worktree up.
func (p *Pane) Start(prompt string) {
	first := &task{text: prompt, typed: prompt}
	if p.Status.Root != p.Session.Host().Project().Root {
		p.add(&task{kind: setupTask, afterTurn: true})
		first.afterTurn = true
	}
	p.submit(first)
}

// submit takes a shell command, a slash command or a prompt.
func (p *Pane) submit(t *task) {
	p.Feed.Follow()
	switch {
	case feed.IsShell(t.text):
		t.kind = shellTask
	case core.IsCommand(t.text):
		t.kind = commandTask
		command, _ := p.Session.Host().Command(t.text)
		t.afterTurn = t.afterTurn || !command.Instant && command.Run != nil && p.turnAhead(p.tasks)
	}
	p.add(t)
}

func (p *Pane) add(t *task) {
	p.Feed.ForgetNote()
	p.startClock()
	p.tasks = append(p.tasks, t)
	p.startReady()
}

// sending returns the prompt that is on its way to the session, or nil.
func (p *Pane) sending() *task {
	if i := slices.IndexFunc(p.tasks, func(t *task) bool { return t.kind == promptTask && t.started() && !t.stored }); i >= 0 {
		return p.tasks[i]
	}
	return nil
}

// turnAhead reports whether a turn runs, or one of the tasks must end before one that is meant for after the turn.
func (p *Pane) turnAhead(tasks []*task) bool {
	return p.InTurn() || slices.ContainsFunc(tasks, func(t *task) bool { return t.kind == promptTask || t.kind == madeTask || t.afterTurn })
}

// startReady starts each task that need not wait any longer.
func (p *Pane) startReady() {
	for i, t := range p.tasks {
		waits := t.afterTurn && p.turnAhead(p.tasks[:i]) || t.kind == promptTask && p.sending() != nil
		if !t.started() && !waits {
			p.start(t)
		}
	}
}

func (p *Pane) start(t *task) {
	ctx, cancel := context.WithCancelCause(p.Session.Context(p.loop.Context()))
	t.cancel = cancel
	if t.kind == promptTask && !p.InTurn() {
		p.Feed.Expect(t.text)
	}
	p.loop.Go(func() tea.Msg {
		defer cancel(nil)
		result, err := t.run(ctx, p.Session)
		return taskEnded{to{p}, t, *result, err}
	})
}

// run does the work, on another goroutine.
func (t *task) run(ctx context.Context, s *core.Session) (*core.Result, error) {
	switch t.kind {
	case commandTask:
		result, err := s.Submit(ctx, core.Input{Text: t.text, Typed: t.typed})
		if result.Output.Switch == nil {
			result.Output.Prompt = nil // Submit has run it
		}
		return result, err
	case shellTask:
		_, err := s.Shell(ctx, strings.TrimSpace(t.text[1:]))
		return &core.Result{}, err
	case keyTask:
		output, err := t.binding.Run(ctx, s)
		return &core.Result{Output: output}, err
	case madeTask:
		return s.Prompt(ctx, t.made)
	case setupTask:
		return &core.Result{}, s.Host().Wait(ctx)
	}
	in := core.Input{Text: t.typed} // a mention needs no approval, so one that hides in a paste attaches nothing
	s.Attach(ctx, &in)
	in.Text = t.text
	if err := context.Cause(ctx); err != nil || s.Steer(in) {
		return &core.Result{}, err
	}
	return s.Prompt(ctx, in)
}

func (p *Pane) endTask(end taskEnded) {
	t := end.task
	p.tasks = slices.DeleteFunc(p.tasks, func(other *task) bool { return other == t })
	p.statusStale = true
	if !p.InTurn() {
		p.Feed.Doing = ""
	}
	if t.kind == promptTask {
		p.endPrompt(t, end.err)
	} else {
		p.Fail(end.err)
		p.remember(t, end)
		p.ShowOutput(t.text, end.result.Output)
	}
	if t.kind == shellTask {
		p.ReadBranch()
	}
	if end.err != nil || end.result.Rounds > 0 {
		p.replied = end.err == nil
	}
	p.offerPlan()
	p.startReady()
}

// remember puts a command in the history. One that made a prompt gets there by that prompt's entry.
func (p *Pane) remember(t *task, end taskEnded) {
	if t.fromDraft && end.result.Rounds == 0 {
		p.loop.Send(message.Remember{Text: t.text, Unscreened: t.kind == commandTask && end.err != nil})
	}
}

// endPrompt follows the end of a prompt's turn or, for a prompt that steers, its place in the session's queue.
func (p *Pane) endPrompt(t *task, err error) {
	noKey := errors.Is(err, provider.ErrNoKey)
	if noKey && strings.Contains(err.Error(), "\n") { // a list of things to do in a shell
		p.Feed.Fail("no API key was found; /login stores one, and /model ollama/NAME needs none")
	} else {
		p.Fail(err)
	}
	if t.stored {
		return
	}
	_, vetoed := errors.AsType[*core.Veto](err)
	p.Feed.Retract(vetoed)
	if vetoed {
		p.loop.Send(message.Remember{Text: t.text, Unscreened: true})
	} else if err != nil {
		p.Restore(append([]string{t.text}, p.takeWaiting()...)...)
	}
	if noKey {
		p.RunIfKnown("/login")
	}
}

// RunIfKnown runs a slash command that a host need not have.
func (p *Pane) RunIfKnown(command string) {
	if _, ok := p.Session.Host().Command(command); ok {
		p.submit(&task{text: command})
	}
}

// offerPlan asks what to do with a plan, unless the user has already begun to say. The ends of tasks and of
// turns arrive in any order, so each calls it, and the last one asks.
func (p *Pane) offerPlan() {
	if !p.replied || p.Working() {
		return
	}
	p.replied = false
	if command, _ := p.Session.Host().Command("/plan"); command.Source != "plan" || p.Draft.Text() != "" {
		return // a /plan of the user's own is something else
	}
	if p.Session.Host().Mode(p.Session.Context(p.loop.Context())) == permission.Plan {
		p.add(&task{kind: commandTask, text: "/plan"})
	}
}

// ShowOutput shows what a command or a plugin's key gave back.
func (p *Pane) ShowOutput(label string, out core.Output) {
	if out.Switch != nil {
		p.loop.Send(Switch{p, label, out, p.takeWaitingTasks()})
		return
	}
	if out.Text != "" {
		p.Feed.Add(&transcript.Block{Kind: transcript.Output, From: label, Text: out.Text})
		p.Feed.Reveal()
	}
	p.Restore(out.Draft)
	if out.Prompt != nil {
		p.add(&task{kind: madeTask, text: label, made: *out.Prompt})
	}
}

// Arrive ends a switch to this pane: it shows the rest of the command's output, and goes on with what was queued.
func (p *Pane) Arrive(msg Switch) {
	msg.Output.Switch = nil
	p.ShowOutput(msg.Label, msg.Output)
	for _, t := range msg.waiting {
		p.add(t)
	}
}

// Restore puts texts in the draft, before whatever has been typed since.
func (p *Pane) Restore(texts ...string) {
	texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
	if len(texts) > 0 {
		p.loop.Send(DraftReplaced{})
		p.Draft.Set(strings.TrimSuffix(strings.Join(append(texts, p.Draft.Text()), "\n"), "\n"))
	}
}

// takeWaitingTasks removes the tasks that have not started, and returns them.
func (p *Pane) takeWaitingTasks() []*task {
	waiting := slices.DeleteFunc(slices.Clone(p.tasks), (*task).started)
	p.tasks = slices.DeleteFunc(p.tasks, func(t *task) bool { return !t.started() })
	return waiting
}

// takeWaiting is [Pane.takeWaitingTasks] for their texts.
func (p *Pane) takeWaiting() (texts []string) {
	for _, t := range p.takeWaitingTasks() {
		texts = append(texts, t.text)
	}
	return texts
}

// takeBack moves all that the model has not seen into the draft, and reports whether there was anything.
func (p *Pane) takeBack() bool {
	texts := append(p.Session.Unqueue(), p.takeWaiting()...)
	p.Restore(texts...)
	return len(texts) > 0
}

// Interrupt ends the turn and every task. What was queued returns to the draft, and does not start.
func (p *Pane) Interrupt() {
	p.takeBack()
	for _, t := range p.tasks {
		t.cancel(core.ErrInterrupted)
	}
	p.Session.Interrupt()
}

// TakeOver moves the draft of a pane that this one replaces to this one.
func (p *Pane) TakeOver(from *Pane) {
	p.Restore(from.Draft.Take())
	p.mayBypass = from.mayBypass
}
