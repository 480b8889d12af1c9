package compaction

import (
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/tool"
)

// Kept gives, by a tool's name, how its results are kept.
type Kept map[string]tool.Keep

// of returns how an entry is kept, which is zero for all but the good results of some tools.
func (k Kept) of(e sessionlog.Entry) tool.Keep {
	if !e.HasRole(model.ToolResult) || e.Call == nil || k[e.Call.Tool] == 0 || e.Message.Blocks[0].IsError {
		return 0
	}
	return k[e.Call.Tool]
}

// Unfinished returns the items of the latest todo list that are not done.
func (k Kept) Unfinished(entries []sessionlog.Entry) []string {
	return k.todoItems(entries, "[ ] ", "[>] ")
}

// todoItems returns the lines of the latest todo list that start with one of the marks.
func (k Kept) todoItems(entries []sessionlog.Entry, marks ...string) []string {
	for _, e := range slices.Backward(entries) {
		if k.of(e) == tool.KeepTodoList {
			return slices.DeleteFunc(strings.Split(e.Message.Text(), "\n"), func(line string) bool {
				return !slices.ContainsFunc(marks, func(mark string) bool { return strings.HasPrefix(line, mark) })
			})
		}
	}
	return nil
}
