package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plain"
)

// A plugin that asked again after each refusal would leave the user no way back to the prompt.
const (
	cancelBurst  = 10
	cancelPeriod = 5 * time.Second
)

// ask returns nil for a dialog that was cancelled, or that nobody was there to see.
func (c *call) ask(d core.Dialog) (*core.Answer, error) {
	if err := c.afterLoad(); err != nil {
		return nil, err
	}
	if !c.slot.cancels.has(cancelBurst, cancelPeriod) {
		c.warn(c.ctx, "some of its dialogs are not shown, as %d were cancelled in quick succession", cancelBurst)
		return nil, nil
	}
	d.From, d.Title, d.Message, d.Placeholder = c.slot.source, clip(d.Title), clip(d.Message), clip(d.Placeholder)
	answer, err := c.host.Ask(c.ctx, d)
	if errors.Is(err, core.ErrCancelled) {
		if c.host.Attended(c.ctx) {
			c.slot.cancels.take(cancelBurst, cancelPeriod)
		}
		return nil, nil
	}
	return &answer, err
}

func (c *call) choose(title string, items []json.RawMessage) (json.RawMessage, error) {
	if len(items) > maxListed {
		return nil, fmt.Errorf("a picker may have %d items at most", maxListed)
	}
	d := core.Dialog{Kind: core.Select, Title: title}
	values := make([]json.RawMessage, len(items))
	for i, raw := range items {
		item := struct {
			Label, Value json.RawMessage
			Detail       string
		}{Label: raw}
		if shape(raw) == "table" && json.Unmarshal(raw, &item) != nil || shape(item.Label) != "string" && shape(item.Label) != "number" {
			err := fmt.Errorf(`item %d must be a string, or a table such as {label = "Red", value = 1, detail = "warm"}`, i+1)
			if c.dialect == Kage { // there it counts as cancelled
				c.warn(c.ctx, "ui.select: %v", err)
				err = nil
			}
			return nil, err
		}
		d.Items = append(d.Items, core.Item{Label: clip(asText(item.Label)), Detail: clip(item.Detail)})
		values[i] = item.Value
		if isNil(item.Value) {
			values[i] = item.Label
		}
	}
	answer, err := c.ask(d)
	if answer == nil || err != nil || answer.Index < 0 || answer.Index >= len(values) {
		return nil, err
	}
	return values[answer.Index], nil
}

func (c *call) confirm(title, message string) (bool, error) {
	answer, err := c.ask(core.Dialog{Kind: core.Confirm, Title: title, Message: message})
	return answer != nil, err
}

func (c *call) askLine(title, placeholder string) (*string, error) {
	return answerText(c.ask(core.Dialog{Kind: core.Line, Title: title, Placeholder: placeholder}))
}

func (c *call) askText(title, text string) (*string, error) {
	return answerText(c.ask(core.Dialog{Kind: core.Editor, Title: title, Text: text}))
}

func answerText(answer *core.Answer, err error) (*string, error) {
	if answer == nil {
		return nil, err
	}
	return &answer.Text, err
}

func (c *call) status(text string) error { return c.setStatus(c.slot.name, text) }

// setStatus sets an item of the status line, or with "" removes it.
func (c *call) setStatus(key, text string) error {
	const most = 32
	key, text = clip(key), plain.Line(clip(text))
	items := c.extension().Display.Status
	if items[key] == text {
		return nil
	}
	if items[key] == "" && len(items) >= most {
		return fmt.Errorf("a plugin may have %d items in the status line at most", most)
	}
	c.edit(func(ext *core.Extension) {
		if ext.Display.Status == nil {
			ext.Display.Status = map[string]string{}
		}
		ext.Display.Status[key] = text
		if text == "" {
			delete(ext.Display.Status, key)
		}
	})
	return nil
}
