package acp

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/support/plain"
)

// maxButtons is the most choices that a permission request offers. An editor draws each as a button.
const maxButtons = 30

// asking returns the conversation in which a question under ctx is put, or nil. A subagent's goes to
// its parent's, as editors know no other, and one from no session to that of a running prompt.
func (w *workspace) asking(ctx context.Context) *conversation {
	if s := core.SessionFrom(ctx); s != nil {
		return w.showing(s.ID())
	}
	for _, c := range w.conversations() {
		c.mu.Lock()
		prompting := c.prompts > 0
		c.mu.Unlock()
		if prompting {
			return c
		}
	}
	return nil
}

// Approve implements [core.UI].
func (w *workspace) Approve(ctx context.Context, a core.Approval) (core.Verdict, error) {
	c := w.asking(ctx)
	if c == nil {
		return core.Refuse, core.ErrCancelled
	}
	options := []sdk.PermissionOption{{Kind: sdk.PermissionOptionKindAllowOnce, Name: "Allow"}}
	verdicts := []core.Verdict{core.Once}
	if len(a.Rules) > 0 {
		options = append(options,
			sdk.PermissionOption{Kind: sdk.PermissionOptionKindAllowAlways, Name: "Always allow " + plain.Clip(strings.Join(a.Rules, ", "), 80)},
			sdk.PermissionOption{Kind: sdk.PermissionOptionKindAllowAlways, Name: "Allow that for this session"},
		)
		verdicts = append(verdicts, core.Always, core.ForSession)
	}
	options = append(options, sdk.PermissionOption{Kind: sdk.PermissionOptionKindRejectOnce, Name: "Refuse"})
	verdicts = append(verdicts, core.Refuse)

	c.mu.Lock()
	running := c.running[callKey{a.Call.Session, a.Call.ID}]
	c.mu.Unlock()
	shown := c.describeApproval(a)
	var choice int
	var err error
	if running == nil { // a job that asks after its call has ended
		choice, err = c.requestAlone(ctx, shown, options)
	} else {
		shown.ToolCallId = running.id
		choice, err = c.request(ctx, shown, options)
		if a.Waiting != "" {
			c.callRuns(a.Call)
		}
	}
	if err != nil {
		return core.Refuse, err
	}
	return verdicts[choice], nil
}

// describeApproval shows all that would be approved, since some editors show only the title and some only the content.
func (c *conversation) describeApproval(a core.Approval) *sdk.SessionUpdateToolCall {
	shown := c.describe("", event.Call{Tool: a.Call.Name, Args: a.Call.Args, Effects: a.Call.Effects})
	var parts []string
	if a.Waiting != "" {
		shown.Title = plain.Clip(plain.Visible(a.Waiting), 200) + " — " + shown.Title
		parts = append(parts, "The command waits to "+plain.Code(plain.Visible(a.Waiting))+".")
	}
	if a.Reason != "" {
		parts = append(parts, plain.Text(a.Reason))
	}
	if shown.Kind == sdk.ToolKindExecute {
		parts = append(parts, plain.Fence("sh", plain.Visible(a.Subject)))
	} else if a.Diff == "" {
		var args bytes.Buffer
		_ = json.Indent(&args, a.Call.Args, "", "  ") // they have passed the tool's schema
		parts = append(parts, plain.Fence("json", plain.Visible(args.String())))
	}
	if len(parts) > 0 {
		shown.Content = textContent(strings.Join(parts, "\n\n"))
	}
	shown.Content = append(shown.Content, c.diffContent(a.Diff, a.Call.Effects)...)
	return shown
}

// request asks about a call that the editor shows, and returns the index of the chosen option.
func (c *conversation) request(ctx context.Context, shown *sdk.SessionUpdateToolCall, options []sdk.PermissionOption) (int, error) {
	for i := range options {
		options[i].OptionId = sdk.PermissionOptionId(string(options[i].Kind) + "-" + strconv.Itoa(i))
	}
	call := sdk.ToolCallUpdate{
		ToolCallId: shown.ToolCallId,
		Title:      sdk.PatchSet(shown.Title),
		Kind:       sdk.PatchSet(shown.Kind),
		Content:    sdk.PatchSet(append([]sdk.ToolCallContent{}, shown.Content...)),
		Locations:  sdk.PatchSet(append([]sdk.ToolCallLocation{}, shown.Locations...)),
	}
	if shown.RawInput != nil {
		call.RawInput = sdk.PatchSet(shown.RawInput)
	}
	question := sdk.RequestPermissionRequest{SessionId: c.id, ToolCall: call, Options: options}
	reply, err := c.workspace.server.conn.RequestPermission(ctx, question)
	if err != nil {
		return 0, err
	}
	if selected := reply.Outcome.Selected; selected != nil {
		if i := slices.IndexFunc(options, func(o sdk.PermissionOption) bool { return o.OptionId == selected.OptionId }); i >= 0 {
			return i, nil
		}
	}
	return 0, core.ErrCancelled
}

// requestAlone is request for a question that belongs to no running call, and so gets one of its own.
func (c *conversation) requestAlone(ctx context.Context, shown *sdk.SessionUpdateToolCall, options []sdk.PermissionOption) (int, error) {
	shown.ToolCallId = sdk.ToolCallId("question-" + rand.Text())
	c.send(sdk.SessionUpdate{ToolCall: shown})
	choice, err := c.request(ctx, shown, options)
	status := sdk.ToolCallStatusCompleted
	if err != nil || options[choice].Kind == sdk.PermissionOptionKindRejectOnce {
		status = sdk.ToolCallStatusFailed
	}
	c.send(sdk.UpdateToolCall(shown.ToolCallId, sdk.WithUpdateStatus(status)))
	return choice, err
}

// choose puts a question of kcode's own as a permission request, which every editor can show.
func (c *conversation) choose(ctx context.Context, title, markdown string, options []sdk.PermissionOption) (int, error) {
	shown := &sdk.SessionUpdateToolCall{Title: title, Kind: sdk.ToolKindOther, Status: sdk.ToolCallStatusPending}
	if markdown != "" {
		shown.Content = textContent(markdown)
	}
	return c.requestAlone(ctx, shown, options)
}

// Ask implements [core.UI].
func (w *workspace) Ask(ctx context.Context, d core.Dialog) (core.Answer, error) {
	c := w.asking(ctx)
	if c == nil {
		return core.Answer{}, core.ErrCancelled
	}
	title := plain.Line(d.Title)
	if d.From != "" {
		title = plain.Line(d.From) + ": " + title
	}
	question := title // with its message, for where only one line shows
	if d.Message != "" && len(d.Message) <= 200 {
		question += ": " + plain.Line(d.Message)
	}
	forms := c.client().Elicitation != nil && c.client().Elicitation.Form != nil
	switch {
	case d.Kind == core.Confirm:
		return c.confirm(ctx, question, d)
	case d.Kind == core.Secret: // the protocol forbids asking for one in a form
		c.notice(sdk.NoticeSeverityWarning, title+": a secret can be entered only in kcode's terminal interface")
	case forms && !d.Optional: // an offer is lighter as buttons
		return c.fillForm(ctx, title, d)
	case d.Kind == core.Select:
		return c.pick(ctx, question, d)
	default:
		c.notice(sdk.NoticeSeverityWarning, question+"\nThis editor cannot ask for text; give it in your next message.")
	}
	return core.Answer{}, core.ErrCancelled
}

func (c *conversation) confirm(ctx context.Context, title string, d core.Dialog) (core.Answer, error) {
	choice, err := c.choose(ctx, title, plain.Text(d.Message), []sdk.PermissionOption{
		{Kind: sdk.PermissionOptionKindAllowOnce, Name: "Yes"},
		{Kind: sdk.PermissionOptionKindRejectOnce, Name: "No"},
	})
	if err != nil || choice != 0 {
		return core.Answer{}, core.ErrCancelled
	}
	return core.Answer{}, nil
}

// pick offers a list's items as buttons, a page at a time.
func (c *conversation) pick(ctx context.Context, title string, d core.Dialog) (core.Answer, error) {
	for start := 0; start < len(d.Items); start += maxButtons {
		page := d.Items[start:min(start+maxButtons, len(d.Items))]
		text := plain.Text(d.Message) + "\n"
		var options []sdk.PermissionOption
		for _, item := range page {
			options = append(options, sdk.PermissionOption{Kind: sdk.PermissionOptionKindAllowOnce, Name: plain.Clip(item.Label, 100)})
			if item.Detail != "" {
				text += "\n- " + plain.Line(item.Label) + ": " + plain.Line(item.Detail)
			}
		}
		if start+len(page) < len(d.Items) {
			options = append(options, sdk.PermissionOption{Kind: sdk.PermissionOptionKindAllowOnce, Name: "More…"})
		}
		options = append(options, sdk.PermissionOption{Kind: sdk.PermissionOptionKindRejectOnce, Name: "None of these"})
		choice, err := c.choose(ctx, title, strings.TrimSpace(text), options)
		if err != nil || choice == len(options)-1 {
			break
		}
		if choice < len(page) {
			return core.Answer{Index: start + choice, Indexes: []int{start + choice}}, nil
		}
	}
	return core.Answer{}, core.ErrCancelled
}
