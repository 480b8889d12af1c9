// Package todo holds the tool with which the model shows its plan.
package todo

import (
	"context"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/tool"
)

const maxTodoItems = 200

type todoList struct {
	Items []struct {
		Text   string `json:"text"`
		Status string `json:"status"`
	} `json:"items"`
}

// Tool returns the tool. It keeps no state: the list lives in the conversation, and so survives a resume.
func Tool() tool.Tool {
	item := builtin.Object(`"text":{"type":"string"},"status":{"type":"string","enum":["pending","in_progress","done"]}`, "text")
	schema := builtin.Object(`"items":{"type":"array","items":`+string(item)+`}`, "items")
	return tool.Tool{
		Name:         "todo",
		View:         tool.View{Title: "Tasks", Format: tool.Checklist, Failure: builtin.Cause},
		Description:  "Show the user your plan for a task of several steps. Send the whole list each time, and update it as you go.",
		Schema:       schema,
		OutputSchema: schema,
		ReadOnly:     true,
		Keep:         tool.KeepTodoList,
		Run:          tool.Func(todo),
	}
}

func todo(_ context.Context, _ tool.Call, list todoList) (tool.Result, error) {
	if len(list.Items) > maxTodoItems {
		return tool.Result{}, fmt.Errorf("the list has %d items; merge some, to keep it within %d", len(list.Items), maxTodoItems)
	}
	var text strings.Builder
	done := 0
	for i, item := range list.Items {
		if strings.TrimSpace(item.Text) == "" {
			return tool.Result{}, fmt.Errorf("item %d has no text", i+1)
		}
		mark := " "
		switch item.Status {
		case "done":
			mark = "x"
			done++
		case "in_progress":
			mark = ">"
		default:
			list.Items[i].Status = "pending"
		}
		fmt.Fprintf(&text, "[%s] %s\n", mark, item.Text)
	}
	return builtin.Result(fmt.Sprintf("%s%d of %d done.", &text, done, len(list.Items)), list)
}
