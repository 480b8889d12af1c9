package dialog

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/tui/internal/highlight"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
	"kcode.invalid/kcode.git/tui/internal/transcript"
)

// NewApproval asks whether a tool call may run, or go on. subagent names the one in whose session that is, if any.
func NewApproval(keys *keymap.Map, a core.Approval, subagent string) *Choice {
	options := []Option{{Answer: keymap.Yes, Label: "Allow"}}
	if len(a.Rules) > 0 && a.Call.Session != "" {
		confirm := confirmRules(keys, a.Rules, "Allow this until the session closes?", "")
		options = append(options, Option{keymap.ForSession, "This session", confirm})
	}
	if len(a.Rules) > 0 {
		confirm := confirmRules(keys, a.Rules, "Always allow this in this project?", "/permissions lists saved rules, and removes them.")
		options = append(options, Option{keymap.Always, "Always", confirm})
	}
	options = append(options, Option{Answer: keymap.No, Label: "Refuse"})
	if a.Call.Session != "" {
		options = append(options, Option{Answer: keymap.Instead, Label: "No, do this instead"})
	}
	title := caller(a.Call, subagent) + " wants to " + intent(a.Call)
	if a.Waiting != "" {
		title = "A command is waiting"
		if subagent != "" {
			title = "A command of subagent " + plain.Clip(subagent, 20) + " is waiting"
		}
	}
	return &Choice{
		Frame:     Frame{Keys: keys, Title: title},
		Body:      func(width int) []styled.Line { return slices.Concat(reasons(a, width), describe(a, width)) },
		Options:   options,
		Cancel:    "stop the turn",
		Dangerous: true,
	}
}

func confirmRules(keys *keymap.Map, rules []string, title, advice string) *Choice {
	body := func(width int) []styled.Line {
		lines := styled.Paragraphs(styled.Visible(strings.Join(rules, "\n")), styled.Style{Attr: styled.Bold}, width)
		return append(lines, styled.Paragraphs(advice, styled.Style{FG: styled.Muted}, width)...)
	}
	return &Choice{
		Frame:     Frame{Keys: keys, Title: title},
		Body:      body,
		Options:   []Option{{Answer: keymap.Yes, Label: "Yes"}, {Answer: keymap.No, Label: "Back"}},
		Cancel:    "back",
		Dangerous: true,
	}
}

func caller(call tool.Call, subagent string) string {
	switch {
	case call.Caller == tool.ByCodeMode:
		return "A Code Mode script"
	case call.Caller == tool.ByUser:
		return "Your command"
	case call.Caller == tool.ByModel && subagent != "":
		return "Subagent " + plain.Clip(subagent, 20)
	case call.Caller == tool.ByModel:
		return "The model"
	}
	return call.Caller
}

func targets(call tool.Call, kind tool.EffectKind) (found []string) {
	for _, effect := range call.Effects {
		if effect.Kind == kind {
			found = append(found, effect.Target)
		}
	}
	return found
}

// intent names the weightiest of a call's effects.
func intent(call tool.Call) string {
	switch {
	case targets(call, tool.Exec) != nil:
		return "run a command"
	case len(targets(call, tool.Write)) > 1:
		return "change files"
	case targets(call, tool.Write) != nil:
		return "change a file"
	case targets(call, tool.Fetch) != nil:
		return "fetch a page"
	case targets(call, tool.Read) != nil:
		return "read"
	}
	return "use " + call.Name
}

// reasons says what a running command waits for, and why the question is asked.
func reasons(a core.Approval, width int) (lines []styled.Line) {
	if a.Waiting != "" {
		lines = styled.Paragraphs("It wants to "+styled.Visible(a.Waiting), styled.Style{Attr: styled.Bold}, width)
	}
	return append(lines, styled.Paragraphs(styled.Visible(a.Reason), styled.Style{FG: styled.Warning}, width)...)
}

func describe(a core.Approval, width int) (lines []styled.Line) {
	if a.Diff != "" {
		diff := highlight.ParseDiff(a.Diff)
		title := styled.Join(styled.Gap(2), styled.Line{{Text: plain.Line(plain.Visible(a.Subject))}}, diff.Stat())
		return append(title.Wrap(width), diff.Lines(width, math.MaxInt)...)
	}
	if commands := targets(a.Call, tool.Exec); commands != nil {
		for _, command := range commands {
			lines = append(lines, commandLines(command, width)...)
		}
		return append(lines, transcript.Arguments(a.Call.Args, width, commands...)...)
	}
	// The subject is the resolved path, which may not be the one in the arguments.
	quoted, _ := json.Marshal(a.Subject)
	if a.Subject != "" && !strings.Contains(string(a.Call.Args), string(quoted)) {
		lines = styled.Paragraphs(styled.Visible(a.Subject), styled.Style{}, width)
	}
	return append(lines, transcript.Arguments(a.Call.Args, width)...)
}

func commandLines(command string, width int) (lines []styled.Line) {
	for _, line := range highlight.Lines(styled.Visible(command), "bash") {
		lines = append(lines, line.Wrap(width-2)...)
	}
	return styled.Indent(lines, styled.Faint.Decor("$ "), styled.Gap(2))
}
