package tabs

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/bars"
	"kcode.invalid/kcode.git/tui/internal/message"
	"kcode.invalid/kcode.git/tui/internal/pane"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// onEvent routes an event to the pane that it concerns. One that belongs to no session is shown where the user is.
func (t *Tabs) onEvent(e message.Event) {
	owner := t.Owner(e.Session)
	nearest := cmp.Or(owner, t.Active)
	switch d := e.Data.(type) {
	case event.MountedData:
		for _, p := range t.Panes {
			p.ReadTools()
		}
	case event.SessionOpenedData:
		if d.Parent != "" {
			t.parents[e.Session] = d.Parent
		} else if e.Opened != nil {
			t.open(e.Opened, e.Entries)
		}
	case event.SessionClosedData:
		delete(t.parents, e.Session)
		if p := t.find(e.Session); p != nil {
			t.remove(p)
		}
	case event.WarningData:
		nearest.Feed.Note(styled.Warning, "", d.Message)
		t.notify(nearest, d.Message)
	case event.PluginNotifyData:
		text := strings.Trim(d.Title+": "+d.Body, ": ")
		nearest.Feed.Note(styled.Info, d.Plugin, text)
		t.notify(nearest, d.Plugin+": "+text)
		t.loop.Send(message.Alert{Text: d.Plugin + ": " + text, IfUnfocused: true})
	case event.PluginLogData:
		t.loop.Send(message.Notify{Text: d.Plugin + ": " + d.Message, Seen: true})
	case event.JobFinishedData:
		color, outcome := styled.Success, "finished"
		if d.ExitCode != 0 {
			color, outcome = styled.Warning, fmt.Sprint("ended with exit code ", d.ExitCode)
		}
		text := d.ID + " " + outcome + ": " + plain.Clip(d.Command, 100)
		nearest.Feed.Note(color, "", text)
		t.notify(nearest, text)
		t.loop.Send(message.Alert{Text: text, IfUnfocused: true})
	case event.HookFinishedData:
		if d.Output != "" {
			nearest.Feed.Note(styled.Info, d.Hook, d.Output)
		}
	case event.SubagentFinishedData: // the session that started it may be gone
		for _, p := range t.Panes {
			p.Feed.ApplyCall(e.Event, "")
		}
	default:
		if parent := t.parents[e.Session]; parent != "" && owner != nil {
			owner.Feed.ApplyCall(e.Event, parent)
		} else if owner != nil {
			owner.Apply(e)
		}
	}
}

func (t *Tabs) notify(p *pane.Pane, text string) {
	t.loop.Send(message.Notify{Session: p.ID(), Title: p.Title(), Text: text, Seen: p == t.Active})
}

func (t *Tabs) onTurnEnded(end pane.TurnEnded) {
	p, outcome, text := end.Pane, bars.Finished, "Finished"
	if end.Failure != "" {
		outcome, text = bars.Failed, "Failed: "+end.Failure
	}
	long := end.Took >= time.Duration(t.host.Config().SessionPresenter.NotifyAfterSeconds)*time.Second
	if p != t.Active {
		p.Outcome = outcome
	}
	if p != t.Active || long {
		t.notify(p, text)
	}
	if long {
		t.loop.Send(message.Alert{Text: p.Title() + ": " + text})
	}
}

// Ask passes a question on to the dialogs, for the tab of the session that asks, and calls the user to it.
func (t *Tabs) Ask(question message.Ask) {
	owner := t.Owner(question.Session)
	question.Session = ""
	if owner != nil {
		question.Session = owner.ID()
	}
	t.loop.Send(question)
	if question.Optional { // the end of its turn has called the user already
		return
	}
	if owner != nil && owner != t.Active {
		t.notify(owner, "Needs you: "+question.Summary)
	}
	t.loop.Send(message.Alert{Text: question.Summary})
}
