package sessionlog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/support/plain"
)

// Markdown writes a conversation as a document, without thinking and without control codes.
func Markdown(entries []Entry) string {
	var body strings.Builder
	title, speaker := "", ""
	heading := func(who string) {
		if who != speaker {
			speaker = who
			fmt.Fprintf(&body, "## %s\n\n", who)
		}
	}
	for i, e := range entries {
		switch {
		case e.Type == SettingEntry && e.Kind == "title":
			title = e.Text
		case e.Type == CompactionEntry:
			heading("Summary of the above")
			body.WriteString(e.Text + "\n\n")
		case e.Type == PartialEntry:
			heading("kcode")
			body.WriteString(e.Text + " *(cut short)*\n\n")
		case e.HasRole(model.User) && e.Source == NoteSource:
			heading("Note to the model")
			body.WriteString(e.Text + "\n\n")
		case e.HasRole(model.User):
			heading("User")
			title = cmp.Or(title, TitleFrom(e.Text))
			body.WriteString(cmp.Or(e.Text, e.Message.Text()) + "\n\n")
			if e.Call != nil { // a command that they typed
				body.WriteString(plain.Fence("text", e.Call.Text) + "\n\n")
			}
		case e.HasRole(model.Assistant):
			heading("kcode")
			writeReply(&body, e.Message, resultsAfter(entries[i+1:]))
		}
	}
	return plain.Text("# " + cmp.Or(title, "Empty session") + "\n\n" + strings.TrimRight(body.String(), "\n") + "\n")
}

// resultsAfter returns, by call, the results before the next reply. They are stored as they finish.
func resultsAfter(entries []Entry) map[string]Entry {
	results := map[string]Entry{}
	for _, e := range entries {
		if e.HasRole(model.Assistant) {
			break
		}
		if e.HasRole(model.ToolResult) && len(e.Message.Blocks) > 0 {
			results[e.Message.Blocks[0].ID] = e
		}
	}
	return results
}

func writeReply(out *strings.Builder, reply *model.Message, results map[string]Entry) {
	for _, b := range reply.Blocks {
		switch b.Type {
		case model.TextBlock:
			out.WriteString(b.Text + "\n\n")
		case model.CallBlock:
			result, outcome := results[b.ID], "*(interrupted)*"
			record := cmp.Or(result.Call, &CallRecord{})
			if record.Diff != "" {
				outcome = plain.Fence("diff", record.Diff)
			} else if result.Message != nil {
				outcome = plain.Fence("text", result.Message.Text())
			}
			var args bytes.Buffer
			_ = json.Indent(&args, b.Args, "", "  ") // a call without arguments shows none
			fmt.Fprintf(out, "**%s**\n\n%s\n\n%s\n\n", cmp.Or(record.Tool, b.Name), plain.Fence("json", args.String()), outcome)
		}
	}
}

// TitleFrom returns the title of a session that was given none, from its first prompt.
func TitleFrom(prompt string) string { return plain.Clip(prompt[:min(len(prompt), 1000)], 60) }
