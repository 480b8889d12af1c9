package toolname

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/core/support/rawjson"
)

// OwnArguments returns a call's arguments under the names, and in the units, of the kcode tool with
// that name. An argument that it does not know, or that is given under both names, stays as it is.
// It returns args itself if nothing changes.
func OwnArguments(name string, args json.RawMessage) json.RawMessage {
	b, _ := find(name)
	fields := decode(args)
	changed := false
	for _, a := range b.arguments {
		for _, alias := range append([]string{a.claude}, a.others...) {
			value, given := fields[alias]
			if _, taken := fields[a.name]; !given || taken || alias == "" {
				continue
			}
			if a.toOwn != nil {
				value = a.toOwn(value)
			}
			if value != nil {
				delete(fields, alias)
				fields[a.name], changed = value, true
			}
		}
	}
	if list, ok := fields["items"]; ok && b.name == "todo" {
		fields["items"], changed = toItems(list), true
	}
	if !changed {
		return args
	}
	return rawjson.Of(fields)
}

// Implied returns the arguments that another agent's name for a tool stands for, where kcode has one
// tool in place of several.
func Implied(name string) map[string]string {
	switch name {
	case "BashOutput", "TaskOutput":
		return map[string]string{"action": "read"}
	case "KillShell", "KillBash", "TaskStop":
		return map[string]string{"action": "stop"}
	}
	return nil
}

// ClaudeArguments is the reverse of [OwnArguments], for Claude Code. Its "file_path" is absolute, so a
// relative one starts from dir, and "~" stands for home.
func ClaudeArguments(name string, args json.RawMessage, dir, home string) json.RawMessage {
	b, _ := find(name)
	fields := decode(args)
	if fields == nil || b.arguments == nil {
		return args
	}
	for _, a := range b.arguments {
		value, given := fields[a.name]
		if !given || a.claude == "" {
			continue
		}
		if a.toClaude != nil {
			value = a.toClaude(value)
		}
		delete(fields, a.name)
		fields[a.claude] = value
	}
	if path, ok := fields["file_path"].(string); ok {
		fields["file_path"] = absolute(path, dir, home)
	}
	return rawjson.Of(fields)
}

// absolute leaves no ".." in a path, since a guard compares it as text.
func absolute(path, dir, home string) string {
	if rest, atHome := strings.CutPrefix(path, "~/"); atHome {
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// decode returns nil for anything but an object. Numbers keep their digits.
func decode(args json.RawMessage) map[string]any {
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.UseNumber()
	var fields map[string]any
	if !json.Valid(args) || decoder.Decode(&fields) != nil {
		return nil
	}
	return fields
}

// number reads a number, in quotes or not.
func number(value any) (float64, bool) {
	text, _ := value.(string)
	if digits, ok := value.(json.Number); ok {
		text = string(digits)
	}
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && n >= 0 && n < 1e15
}

// toSeconds converts a timeout. Most agents count milliseconds and some count seconds, but nobody
// means a command to have less than a second.
func toSeconds(value any) any {
	n, ok := number(value)
	switch {
	case !ok:
		return nil
	case n < 1000:
		return n
	}
	return n / 1000
}

func toMilliseconds(value any) any {
	if n, ok := number(value); ok {
		return n * 1000
	}
	return value
}

// toFilesOnly leaves the mode "count" unconverted, since grep cannot do that.
func toFilesOnly(value any) any {
	if value == "content" || value == "files_with_matches" {
		return value == "files_with_matches"
	}
	return nil
}

func toOutputMode(value any) any {
	if value == true {
		return "files_with_matches"
	}
	return "content"
}

func toWorktree(isolation any) any {
	if isolation == "worktree" {
		return true
	}
	return nil
}

// toItems converts a task list. It drops what kcode's has no place for, such as priorities.
func toItems(value any) any {
	return eachItem(value, func(item map[string]any) map[string]any {
		own := map[string]any{}
		for _, key := range []string{"description", "title", "task", "step", "content", "text"} {
			if text, ok := item[key]; ok {
				own["text"] = text
			}
		}
		if status, ok := item["status"].(string); ok {
			own["status"] = ownStatus(status)
		}
		return own
	})
}

func ownStatus(status string) string {
	word := strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(status))
	for _, same := range [][]string{
		{"done", "completed", "complete", "finished"},
		{"in_progress", "inprogress", "active", "doing", "started"},
		{"pending", "todo", "not_started", "open"},
	} {
		if slices.Contains(same, word) {
			return same[0]
		}
	}
	return status
}

func toTodos(value any) any {
	return eachItem(value, func(item map[string]any) map[string]any {
		status, _ := item["status"].(string)
		if status == "done" {
			status = "completed"
		}
		return map[string]any{"content": item["text"], "activeForm": item["text"], "status": cmp.Or(status, "pending")}
	})
}

// eachItem converts the objects of a list. A bare text counts as an item with that text.
func eachItem(value any, convert func(map[string]any) map[string]any) any {
	list, _ := value.([]any)
	for i, item := range list {
		switch item := item.(type) {
		case map[string]any:
			list[i] = convert(item)
		case string:
			list[i] = convert(map[string]any{"text": item})
		}
	}
	return value
}
