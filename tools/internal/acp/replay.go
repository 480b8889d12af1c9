package acp

import (
	"context"
	"encoding/base64"

	sdk "github.com/coder/acp-go-sdk"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
)

// replay sends the stored conversation as the updates that would have shown it.
func (c *conversation) replay(ctx context.Context) {
	ctx = c.session().Context(ctx)
	entries := c.session().Entries()
	var latestPlan *sdk.SessionUpdate
	for i, e := range entries {
		id := sdk.MessageId(e.ID)
		switch {
		case e.Type == sessionlog.PartialEntry:
			c.send(agentText(id, e.Text))
		case e.HasRole(model.User) && e.Source != "kcode": // its notes are for the model
			c.replayUser(e)
		case e.HasRole(model.Assistant):
			for _, block := range e.Message.Blocks {
				switch {
				case block.Type == model.TextBlock && block.Text != "":
					c.send(agentText(id, block.Text))
				case block.Type == model.ThinkingBlock && block.Text != "":
					c.send(agentThought(id, block.Text))
				case block.Type == model.CallBlock:
					call := storedCall(block, entries[i+1:])
					if c.view(call.Tool).Format != tool.Checklist {
						c.replayCall(ctx, call)
					} else if !call.IsError {
						latestPlan = new(plan(call.Args))
					}
				}
			}
		}
	}
	if latestPlan != nil {
		c.send(*latestPlan)
	}
}

func (c *conversation) replayUser(e sessionlog.Entry) {
	var blocks []sdk.ContentBlock
	if e.Text != "" { // what the user typed, without kcode's notes and the attached files
		blocks = append(blocks, sdk.TextBlock(e.Text))
	}
	for _, block := range e.Message.Blocks {
		for _, image := range block.Images {
			blocks = append(blocks, sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType))
		}
	}
	for _, block := range blocks {
		update := sdk.UpdateUserMessage(block)
		update.UserMessageChunk.MessageId = new(sdk.MessageId(e.ID))
		c.send(update)
	}
	if e.Call != nil { // a command that the user ran in the terminal
		c.send(agentText(sdk.MessageId(e.ID+"-output"), plain.Fence("", plain.Ends(e.Call.Text, maxShown))))
	}
}

// storedCall joins a call with its result, which is among the entries before the model's next reply.
func storedCall(block model.Block, later []sessionlog.Entry) event.ToolFinishedData {
	d := event.ToolFinishedData{
		Call:    event.Call{ID: block.ID, Tool: block.Name, Args: block.Args},
		IsError: true,
		Text:    "The call was interrupted.",
	}
	for _, e := range later {
		if e.HasRole(model.Assistant) {
			break
		}
		if !e.HasRole(model.ToolResult) || len(e.Message.Blocks) == 0 || e.Message.Blocks[0].ID != block.ID {
			continue
		}
		d.Text, d.IsError = e.Message.Blocks[0].Text, e.Message.Blocks[0].IsError
		if e.Call != nil {
			d.Tool, d.Diff, d.Denied, d.ExitCode = e.Call.Tool, e.Call.Diff, e.Call.Denied, e.Call.ExitCode
		}
	}
	return d
}

func (c *conversation) replayCall(ctx context.Context, d event.ToolFinishedData) {
	// A tool that is gone, or bad arguments, leave the call with its name alone.
	d.Effects, _ = c.workspace.host.Effects(ctx, tool.Call{Name: d.Tool, Args: d.Args})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.send(sdk.SessionUpdate{ToolCall: c.describeResult(c.uniqueID(d.ID), d)})
}
