package doctor

import (
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/stock"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// claudeSettings says which hooks of Claude Code's settings run, and which of their rules kcode does not take.
func (r *report) claudeSettings(host *core.Host) {
	for _, f := range stock.ReadClaudeSettings(host) {
		if rules := f.Allowed(); len(rules) > 0 {
			message := fmt.Sprintf("the allow rules of %s are not taken, since they would lift the sandbox: %s", f.Name, strings.Join(rules, ", "))
			const fix = "most need no rule here; add those that you miss to permissions.allow, in kcode's spelling"
			r.addToSettings(wiring.Note, plain.Line(message), fix)
		}
		r.topic = "hooks"
		var events []string
		for _, hook := range f.Hooks {
			events = append(events, string(hook.Event))
		}
		list := strings.Join(slices.Compact(events), ", ")
		switch {
		case len(f.Hooks) == 0:
		case f.Off:
			r.add(wiring.Note, "the hooks of "+f.Name+" do not run, as disableAllHooks is set", "")
		case f.Untrusted:
			r.add(wiring.Warning, "the hooks of "+f.Name+" do not run, as you have not trusted them: "+list, "read them, then run `kcode trust`")
		default:
			r.ok("%s: %s", f.Name, list)
		}
		for _, problem := range f.Problems {
			r.add(wiring.Warning, problem, "")
		}
	}
}
