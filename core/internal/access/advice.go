package access

import (
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
)

// DescribeCall names a call in a message, with the subject that decided it.
func DescribeCall(call tool.Call, decision permission.Decision) string {
	if decision.Subject == "" {
		return call.Name
	}
	return fmt.Sprintf("%s `%s`", call.Name, plain.Clip(decision.Subject, 200))
}

// AllowHint tells the user how to allow a call that nobody could approve.
func AllowHint(decision permission.Decision) string {
	if decision.ByRule {
		return decision.Reason
	}
	if len(decision.Rules) == 0 {
		return decision.Reason + ", and no narrow rule covers it"
	}
	var flags []string
	for _, rule := range decision.Rules {
		flags = append(flags, "--allow '"+strings.ReplaceAll(rule, "'", `'\''`)+"'")
	}
	return "to allow it, pass " + strings.Join(flags, " ") + " or add that to permissions.allow"
}

// StillAllowed tells the model what it can do instead: it sees no rules, and one `cd` or `| head` too
// many would otherwise make it give up on a command that the user has allowed.
func StillAllowed(rules Rules, call tool.Call) string {
	const most = 20
	var texts []string
	for _, rule := range rules {
		if text := rule.String(); strings.HasPrefix(text, call.Name+"(") && len(texts) < most {
			texts = append(texts, plain.Clip(text, 100))
		}
	}
	if len(texts) == 0 {
		return ""
	}
	text := "; what is allowed is " + strings.Join(texts, ", ")
	if slices.ContainsFunc(call.Effects, func(e tool.Effect) bool { return e.Kind == tool.Exec }) {
		text += ", which each command in a pipeline or a list must match"
	}
	return text
}
