package builtin

import "strings"

// NotFound ends the sentence which says that the text of an edit is not in its file. Help for the model follows it.
const NotFound = " was not found."

// Cause is the [tool.View.Failure] of a tool that words its errors as "what went wrong; what the model should do".
// The lines after the first help the model too.
func Cause(failure string) string {
	cause, _, _ := strings.Cut(failure, "\n")
	if before, _, found := strings.Cut(cause, NotFound); found {
		cause = before + strings.TrimSuffix(NotFound, ".")
	}
	cause, _, _ = strings.Cut(cause, "; ")
	return strings.Replace(cause, "old_string", "the text to replace", 1)
}
