package app

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/provider"
	"kcode.invalid/kcode.git/tui/internal/feed"
	"kcode.invalid/kcode.git/tui/internal/transcript"
)

// send takes what the user typed: a shell command, a slash command or a prompt.
func (m *Model) send(p *pane, text string) { m.sendAs(p, text, text) }

func (m *Model) sendAs(p *pane, text, seen string) {
	p.feed.Follow()
	p.feed.Forget()
	switch name := strings.Fields(text + " .")[0]; {
	case feed.IsShell(text):
		m.run(p, text, func(ctx context.Context) step {
			_, err := p.session.Shell(ctx, strings.TrimSpace(text[1:]))
			return func() {
				m.fail(p, err)
				m.readBranch(p)
			}
		})
	case len(name) > 1 && strings.LastIndexByte(name, '/') == 0 && text[0] == '/':
		command, known := m.host.Command(text)
		j := m.run(p, text, func(ctx context.Context) step {
			result, err := p.session.Submit(ctx, core.Input{Text: text})
			result.Output.Prompt = nil // Submit has run it
			return func() { m.output(p, text, result.Output, err) }
		})
		j.behind = known && !command.Instant && p.inTurn()
	default:
		p.outbox = append(p.outbox, prompt{text, seen})
		m.handOver(p)
	}
}

// run does work as a job of the pane, which Esc can cancel.
func (m *Model) run(p *pane, text string, work func(context.Context) step) *job {
	if !p.working() {
		p.began = time.Now()
	}
	ctx, cancel := context.WithCancel(p.session.Context(m.ctx))
	j := &job{text: text, cancel: cancel}
	p.jobs = append(p.jobs, j)
	m.background(func() step {
		then := work(ctx)
		cancel()
		return func() {
			p.jobs, p.stale = slices.DeleteFunc(p.jobs, func(other *job) bool { return other == j }), true
			if !p.inTurn() {
				p.feed.Doing = ""
			}
			then()
		}
	})
	return j
}

// handOver gives the session the next prompt: to the running turn, or as a new one. Prompts go one at a
// time, each once the last is stored, so that they keep their order.
func (m *Model) handOver(p *pane) {
	if p.handing != nil || len(p.outbox) == 0 {
		return
	}
	text, seen := p.outbox[0].text, p.outbox[0].seen
	p.outbox = p.outbox[1:]
	if !p.inTurn() {
		p.feed.Expect(text)
	}
	var j *job
	j = m.run(p, text, func(ctx context.Context) step {
		in := core.Input{Text: seen} // a mention needs no approval, so one that hides in a paste attaches nothing
		p.session.Attach(ctx, &in)
		var err error
		in.Text = text
		if ctx.Err() != nil || !p.session.Steer(in) {
			_, err = p.session.Prompt(ctx, in)
		}
		return func() { m.prompted(p, j, err) }
	})
	p.handing = j
}

func (m *Model) handed(p *pane) {
	p.handing.stored, p.handing = true, nil
	m.handOver(p)
}

// prompted follows the end of a prompt's turn or, for a prompt that steers, its place in the queue.
func (m *Model) prompted(p *pane, j *job, err error) {
	if errors.Is(err, provider.ErrNoKey) && strings.Contains(err.Error(), "\n") { // a list of things to do in a shell
		p.feed.Fail("no API key was found; /login stores one, and /model ollama/NAME needs none")
	} else {
		m.fail(p, err)
	}
	if j.stored {
		return
	}
	_, vetoed := errors.AsType[*core.Veto](err)
	p.feed.Retract(vetoed)
	if err != nil && !vetoed {
		m.restore(p, append([]string{j.text}, p.unsent()...)...)
		p.outbox = nil
	}
	m.handed(p)
	if errors.Is(err, provider.ErrNoKey) {
		m.login(p)
	}
}

func (m *Model) login(p *pane) {
	if _, ok := m.host.Command("/login"); ok {
		m.send(p, "/login")
	}
}

// output shows what a command or a plugin's key gave back.
func (m *Model) output(p *pane, label string, out core.Output, err error) {
	m.fail(p, err)
	if out.Switch != nil {
		p = m.switchTo(p, out.Switch)
	}
	if out.Text != "" {
		p.feed.Add(&transcript.Block{Kind: transcript.Output, From: label, Text: out.Text})
		p.feed.Reveal()
	}
	m.restore(p, out.Draft)
	if out.Prompt != nil {
		m.run(p, label, func(ctx context.Context) step {
			_, err := p.session.Prompt(ctx, *out.Prompt)
			return func() { m.fail(p, err) }
		})
	}
}

// fail shows an error, unless the user's own Esc caused it.
func (m *Model) fail(p *pane, err error) {
	if err != nil && !errors.Is(err, core.ErrCancelled) && !errors.Is(err, core.ErrInterrupted) && !errors.Is(err, context.Canceled) {
		p.feed.Fail(err.Error())
	}
}

// restore puts texts in the draft, before whatever has been typed since.
func (m *Model) restore(p *pane, texts ...string) {
	texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
	if len(texts) > 0 {
		p.draft.Set(strings.TrimSuffix(strings.Join(append(texts, p.draft.Text()), "\n"), "\n"))
		m.completion.close()
	}
}

// takeBack moves the messages that the model has not seen into the draft, and reports whether there were any.
func (m *Model) takeBack(p *pane) bool {
	texts := append(slices.DeleteFunc(p.session.Unqueue(), feed.IsShell), p.unsent()...)
	p.outbox = nil
	m.restore(p, texts...)
	return len(texts) > 0
}

// interrupt ends the turn and the shell commands. A slash command that waits for the turn then runs.
func (m *Model) interrupt(p *pane) {
	p.session.Interrupt()
	for _, j := range p.jobs {
		if !p.inTurn() || feed.IsShell(j.text) {
			j.cancel()
		}
	}
}

// waiting lists what the user has sent and the model has not seen yet.
func (p *pane) waiting() []string {
	return append(slices.DeleteFunc(slices.Clone(p.status.Queued), feed.IsShell), p.unsent()...)
}
