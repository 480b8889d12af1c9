package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core/model"
)

// check returns the reason for which a service would refuse req. Only after a pause may it end
// with the model's own message.
func check(req *model.Request, paused bool) error {
	if len(req.Messages) == 0 || req.Messages[0].Role != model.User {
		return errors.New("the conversation does not start with a user message")
	}
	if !paused && req.Messages[len(req.Messages)-1].Role == model.Assistant {
		return errors.Join(checkCalls(req.Messages), errors.New("the conversation ends with an assistant message"))
	}
	return errors.Join(checkTools(req.Tools), checkCalls(req.Messages))
}

func checkTools(tools []model.ToolSpec) error {
	seen := map[string]bool{}
	for _, t := range tools {
		var root struct{ Type, OneOf, AnyOf, AllOf any }
		switch {
		case !legal(t.Name):
			return fmt.Errorf("tool name %q is not 1 to 64 of [A-Za-z0-9_-]", t.Name)
		case seen[t.Name]:
			return fmt.Errorf("two tools are named %q", t.Name)
		case json.Unmarshal(t.Schema, &root) != nil || root.Type != "object":
			return fmt.Errorf(`the schema of tool %q lacks "type": "object"`, t.Name)
		case root.OneOf != nil || root.AnyOf != nil || root.AllOf != nil:
			return fmt.Errorf("the schema of tool %q has oneOf, anyOf or allOf at its root", t.Name)
		}
		seen[t.Name] = true
	}
	return nil
}

func checkCalls(messages []model.Message) error {
	seen := map[string]bool{}
	var open []model.Block
	for i, m := range messages {
		if m.Role == model.ToolResult {
			if len(m.Blocks) != 1 || len(open) == 0 || m.Blocks[0].ID != open[0].ID {
				return fmt.Errorf("message %d is not the one result of the next open call", i)
			}
			open = open[1:]
			continue
		}
		if len(open) > 0 {
			break
		}
		open = m.Calls()
		for _, c := range open {
			var args map[string]json.RawMessage
			switch {
			case !legal(c.ID) || seen[c.ID]:
				return fmt.Errorf("call id %q is illegal or used twice", c.ID)
			case json.Unmarshal(c.Args, &args) != nil || args == nil:
				return fmt.Errorf("the arguments of call %q are no JSON object", c.ID)
			}
			seen[c.ID] = true
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("call %q has no result directly after it", open[0].ID)
	}
	return nil
}

func legal(name string) bool {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return name != "" && len(name) <= 64 && strings.Trim(name, alphabet) == ""
}
