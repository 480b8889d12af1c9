package dialog

import (
	"encoding/json"
	"math"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/tui/internal/highlight"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
	"kcode.invalid/kcode.git/tui/internal/transcript"
)

// maxRulesInline keeps long rules from crowding out the call that they are about.
const maxRulesInline = 120

// NewApproval asks whether a tool call may run. subagent names the one in whose session that is, if any.
func NewApproval(keys *keymap.Map, a core.Approval, subagent string) *Choice {
	who := a.Call.Caller
	switch {
	case who == tool.ByCodeMode:
		who = "A Code Mode script"
	case who == tool.ByUser:
		who = "Your command"
	case who == tool.ByModel && subagent != "":
		who = "Subagent " + plain.Clip(subagent, 20)
	case who == tool.ByModel:
		who = "The model"
	}
	options := []Option{{Answer: keymap.Yes, Label: "Allow once"}, {Answer: keymap.No, Label: "Refuse"}}
	rules, body := strings.Join(a.Rules, ", "), func(width int) []styled.Line { return describe(a, width) }
	if len(rules) > maxRulesInline {
		list := "\nRules:\n" + styled.Visible(strings.Join(a.Rules, "\n"))
		rules, body = "the rules at the end", func(width int) []styled.Line {
			return append(describe(a, width), styled.Paragraphs(list, styled.Style{FG: styled.Muted}, width)...)
		}
	}
	if rules != "" {
		options = []Option{options[0], {keymap.Always, "Always allow", rules}, options[1]}
	}
	return &Choice{
		Frame:     Frame{Keys: keys, Title: who + " wants to run " + a.Call.Name},
		Body:      body,
		Options:   options,
		Hints:     styled.Hints(keys.Label(keymap.Interrupt), "refuse", keys.Label(keymap.Cancel), "stop the turn"),
		Dangerous: true,
	}
}

func describe(a core.Approval, width int) (lines []styled.Line) {
	if a.Diff != "" {
		diff := highlight.ParseDiff(a.Diff)
		title := styled.Join(styled.Gap(2), styled.Line{{Text: styled.OneLine(styled.Visible(a.Subject))}}, diff.Stat())
		return append(title.Wrap(width), diff.Lines(width, math.MaxInt)...)
	}
	var args map[string]json.RawMessage
	if json.Unmarshal(a.Call.Args, &args) == nil && len(args) == 1 && a.Call.Name == "bash" && a.Subject != "" {
		for _, line := range highlight.Lines(styled.Visible(a.Subject), "bash") {
			lines = append(lines, line.Wrap(width-2)...)
		}
		return styled.Indent(lines, styled.Faint.Decor("$ "), styled.Gap(2))
	}
	// The subject is the resolved path, which may not be the one in the arguments.
	if quoted, _ := json.Marshal(a.Subject); a.Subject != "" && a.Call.Name != "bash" && !strings.Contains(string(a.Call.Args), string(quoted)) {
		lines = styled.Paragraphs(styled.Visible(a.Subject), styled.Style{}, width)
	}
	return append(lines, transcript.Arguments(a.Call.Args, width)...)
}
