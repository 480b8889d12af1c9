package core

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/plain"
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
	for _, e := range entries {
		switch {
		case e.Type == SettingEntry && e.Kind == "title":
			title = e.Text
		case e.Type == CompactionEntry:
			heading("Summary of the above")
			body.WriteString(e.Text + "\n\n")
		case e.Type == PartialEntry:
			heading("kcode")
			body.WriteString(e.Text + " *(cut short)*\n\n")
		case e.hasRole(model.User):
			heading("User")
			title = cmp.Or(title, titleFrom(e.Text))
			body.WriteString(cmp.Or(e.Text, e.Message.Text()) + "\n\n")
		case e.Type == MessageEntry:
			heading("kcode")
			writeBlocks(&body, e)
		}
	}
	return plain.Text("# " + cmp.Or(title, "Empty session") + "\n\n" + strings.TrimRight(body.String(), "\n") + "\n")
}

func writeBlocks(out *strings.Builder, e Entry) {
	for _, b := range e.Message.Blocks {
		switch {
		case b.Type == model.TextBlock:
			out.WriteString(b.Text + "\n\n")
		case b.Type == model.CallBlock:
			var args bytes.Buffer
			_ = json.Indent(&args, b.Args, "", "  ") // a call without arguments shows none
			fmt.Fprintf(out, "**%s**\n\n%s\n\n", b.Name, plain.Fence("json", args.String()))
		case b.Type == model.ResultBlock && e.Call != nil && e.Call.Diff != "":
			out.WriteString(plain.Fence("diff", e.Call.Diff) + "\n\n")
		case b.Type == model.ResultBlock:
			out.WriteString(plain.Fence("text", b.Text) + "\n\n")
		}
	}
}
