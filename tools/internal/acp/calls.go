package acp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	// progressEvery spaces out the updates of a command's output, each of which replaces the last.
	progressEvery = 100 * time.Millisecond
	// maxShown is the most of a call's output that an update holds, in bytes.
	maxShown = 16 << 10
)

// callKey names a call. Its ID is unique only among those that one session has running.
type callKey struct{ session, id string }

// runningCall is a call that the editor shows, and that has no result yet.
type runningCall struct {
	id     sdk.ToolCallId
	output string
	// due is set while output waits to be sent.
	due bool
}

// uniqueID returns an ID that no other call of the conversation has had, since some models start theirs anew in each reply.
func (c *conversation) uniqueID(id string) sdk.ToolCallId {
	c.uses[id]++
	if n := c.uses[id]; n > 1 {
		id += "#" + strconv.Itoa(n)
	}
	return sdk.ToolCallId(id)
}

func (c *conversation) view(name string) tool.View {
	for _, t := range c.workspace.host.Tools() {
		if t.Name == name {
			return t.View
		}
	}
	return tool.View{}
}

func (c *conversation) callStarted(session string, call event.Call) {
	// The editor shows a prompt's attachments already, and a checklist as its plan.
	if call.Caller == tool.ByUser || c.view(call.Tool).Format == tool.Checklist {
		return
	}
	running := &runningCall{id: c.uniqueID(call.ID)}
	c.running[callKey{session, call.ID}] = running
	c.send(sdk.SessionUpdate{ToolCall: c.describe(running.id, call)})
}

func (c *conversation) callRuns(call tool.Call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if running := c.running[callKey{call.Session, call.ID}]; running != nil {
		c.send(sdk.UpdateToolCall(running.id, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress)))
	}
}

func (c *conversation) callProgressed(key callKey, text string) {
	running := c.running[key]
	if running == nil {
		return
	}
	running.output += text
	running.output = running.output[max(0, len(running.output)-maxShown):]
	if running.due {
		return
	}
	running.due = true
	time.AfterFunc(progressEvery, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		running.due = false
		if c.running[key] == running {
			c.send(sdk.UpdateToolCall(running.id, sdk.WithUpdateContent(textContent(plain.Fence("", plain.Redrawn(running.output))))))
		}
	})
}

func (c *conversation) callFinished(session string, d event.ToolFinishedData) {
	if c.view(d.Tool).Format == tool.Checklist && !d.IsError && session == c.session().ID() {
		c.send(plan(d.Args))
	}
	key := callKey{session, d.ID}
	running := c.running[key]
	if running == nil {
		return
	}
	delete(c.running, key)
	shown := c.describeResult(running.id, d)
	update := sdk.UpdateToolCall(running.id, sdk.WithUpdateStatus(shown.Status), sdk.WithUpdateContent(shown.Content))
	update.ToolCallUpdate.Title = sdk.PatchSet(shown.Title) // a gate may have changed the arguments
	if len(shown.Locations) > 0 {
		update.ToolCallUpdate.Locations = sdk.PatchSet(shown.Locations)
	}
	c.send(update)
}

func plan(args json.RawMessage) sdk.SessionUpdate {
	var list struct {
		Items []struct{ Text, Status string }
	}
	_ = json.Unmarshal(args, &list) // the call has passed its schema
	entries := []sdk.PlanEntry{}
	for _, item := range list.Items {
		status := sdk.PlanEntryStatusPending
		switch item.Status {
		case "in_progress":
			status = sdk.PlanEntryStatusInProgress
		case "done":
			status = sdk.PlanEntryStatusCompleted
		}
		entries = append(entries, sdk.PlanEntry{Content: plain.Line(item.Text), Priority: sdk.PlanEntryPriorityMedium, Status: status})
	}
	return sdk.UpdatePlan(entries...)
}

// describe returns a call as it is shown before it runs.
func (c *conversation) describe(id sdk.ToolCallId, call event.Call) *sdk.SessionUpdateToolCall {
	view := c.view(call.Tool)
	shown := &sdk.SessionUpdateToolCall{ToolCallId: id, Kind: kindOf(view, call.Effects), Status: sdk.ToolCallStatusPending}
	var args map[string]any
	if json.Unmarshal(call.Args, &args) == nil {
		shown.RawInput = call.Args
	}
	var subjects []string
	for _, name := range []string{"pattern", "query", "description"} {
		if text, ok := args[name].(string); ok {
			subjects = append(subjects, text)
		}
	}
	for _, effect := range call.Effects {
		switch effect.Kind {
		case tool.Exec:
			shown.Title = plain.Clip(plain.Visible(effect.Target), 400)
			return shown
		case tool.Read, tool.Write:
			location := sdk.ToolCallLocation{Path: effect.Target}
			if line, ok := args["offset"].(float64); ok && view.Format == tool.Lookup && line >= 1 && line < 1<<31 {
				location.Line = new(int64(line))
			}
			shown.Locations = append(shown.Locations, location)
			if short := c.shortPath(effect.Target); short != "." || len(subjects) == 0 {
				subjects = append(subjects, short)
			}
		default:
			subjects = append(subjects, effect.Target)
		}
	}
	shown.Title = plain.Clip(plain.Visible(cmp.Or(view.Title, call.Tool)+" "+strings.Join(subjects, ", ")), 200)
	return shown
}

func kindOf(view tool.View, effects []tool.Effect) sdk.ToolKind {
	has := func(kind tool.EffectKind) bool {
		return slices.ContainsFunc(effects, func(e tool.Effect) bool { return e.Kind == kind })
	}
	switch {
	case has(tool.Exec):
		return sdk.ToolKindExecute
	case has(tool.Write):
		return sdk.ToolKindEdit
	case has(tool.Fetch):
		return sdk.ToolKindFetch
	case view.Format == tool.Search:
		return sdk.ToolKindSearch
	case has(tool.Read) || view.Format == tool.Lookup:
		return sdk.ToolKindRead
	case view.Format == tool.Markdown:
		return sdk.ToolKindThink
	}
	return sdk.ToolKindOther
}

// describeResult returns a call as it is shown once it has ended.
func (c *conversation) describeResult(id sdk.ToolCallId, d event.ToolFinishedData) *sdk.SessionUpdateToolCall {
	shown := c.describe(id, d.Call)
	shown.Status = sdk.ToolCallStatusCompleted
	if d.IsError || d.ExitCode != 0 {
		shown.Status = sdk.ToolCallStatusFailed
	}
	if shown.Kind == sdk.ToolKindEdit && !d.IsError {
		shown.Content = changeContent(d.Changes)
		if len(shown.Content) == 0 {
			shown.Content = c.diffContent(d.Diff, d.Effects)
		}
		for i, location := range shown.Locations {
			shown.Locations[i].Line = firstChangedLine(d.Changes, location.Path)
		}
	}
	if len(shown.Content) > 0 {
		return shown
	}
	view, text := c.view(d.Tool), d.Text
	if view.Text != nil && !d.Denied {
		text = view.Text(text)
	}
	switch {
	case strings.TrimSpace(text) == "":
		shown.Content = []sdk.ToolCallContent{}
	case view.Format == tool.Markdown && !d.IsError:
		shown.Content = textContent(plain.Text(text))
	default:
		shown.Content = textContent(plain.Fence("", plain.Ends(text, maxShown)))
	}
	return shown
}

func textContent(markdown string) []sdk.ToolCallContent {
	return []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(markdown))}
}
