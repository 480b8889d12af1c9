package hooks

import (
	"encoding/json"
	"strings"

	"kcode.invalid/kcode.git/core/tool"
)

// response returns a result in the shape that Claude Code gives that of the same tool.
func (e *Engine) response(call tool.Call, result tool.Result) any {
	var args fields
	_ = json.Unmarshal(e.claudeArguments(call), &args) // they have been validated
	var change tool.Change
	if len(result.Changes) > 0 {
		change = result.Changes[0]
	}
	switch call.Name {
	case "bash":
		var streams struct{ Stdout, Stderr string }
		if json.Unmarshal(result.Structured, &streams) != nil {
			streams.Stdout = result.Text
		}
		return fields{"stdout": streams.Stdout, "stderr": streams.Stderr, "interrupted": false, "isImage": false}
	case "fs_write":
		if change.Created {
			return fields{"type": "create", "filePath": args["file_path"], "content": args["content"], "originalFile": nil}
		}
		return fields{"type": "update", "filePath": args["file_path"], "content": args["content"], "originalFile": change.Before}
	case "fs_edit":
		return fields{
			"filePath": args["file_path"], "oldString": args["old_string"], "newString": args["new_string"], "originalFile": change.Before,
		}
	case "fs_read":
		return fields{"type": "text", "file": fields{"filePath": args["file_path"], "content": result.Text}}
	case "subagent":
		return fields{"status": "completed", "content": textBlocks(result.Text)}
	}
	switch {
	case result.Content != nil:
		return result.Content
	case result.Structured != nil:
		return result.Structured
	}
	return result.Text
}

func textBlocks(text string) []fields { return []fields{{"type": "text", "text": text}} }

// textOf is the reverse of [Engine.response]: it returns what the model is to read of a response that a hook has changed.
func textOf(response json.RawMessage) string {
	var text string
	var blocks []struct{ Text string }
	var object struct {
		Stdout *string
		Stderr string
		File   struct{ Content *string }
	}
	switch {
	case json.Unmarshal(response, &text) == nil:
	case json.Unmarshal(response, &blocks) == nil:
		for _, block := range blocks {
			text += block.Text + "\n"
		}
	case json.Unmarshal(response, &object) == nil && object.Stdout != nil:
		text = strings.TrimRight(*object.Stdout, "\n") + "\n" + object.Stderr
	case object.File.Content != nil:
		text = *object.File.Content
	default:
		text = string(response)
	}
	return clean(text)
}
