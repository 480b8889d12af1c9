package commands

import (
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
)

// previewSession shows where a stored session left off: its last prompts, and the start of its last reply.
func previewSession(store sessionlog.Store, id string) string {
	const prompts, replyBytes = 3, 2000
	entries, err := store.Read(id)
	if len(entries) == 0 && err != nil {
		return plain.Code(err.Error())
	}
	var shown []string
	reply := ""
	for _, e := range slices.Backward(entries) {
		if e.IsPrompt() && len(shown) < prompts {
			shown = slices.Insert(shown, 0, "> "+plain.Clip(e.Text, 160))
		}
		if e.HasRole(model.Assistant) && reply == "" && shown == nil {
			reply = e.Message.Text()
		}
	}
	return strings.Join(shown, "\n") + "\n\n" + strings.ToValidUTF8(reply[:min(len(reply), replyBytes)], "")
}
