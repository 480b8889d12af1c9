package inspect_test

import (
	"path/filepath"
	"testing"

	"kcode.invalid/kcode.git/core/internal/feature/inspect"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model/scripted"
)

func TestContextAndStatusNameEachInstructionFile(t *testing.T) {
	r := hosttest.New(t, scripted.Call("fs_read", `{"path":"style.md"}`))
	inspect.Attach(r.Host)
	r.Write("AGENTS.md", "Use tabs. See @style.md")
	r.Write("style.md", "Short names, and plain ones.")
	r.Write(filepath.Join(r.Home, ".kcode", "AGENTS.md"), "Be brief.")
	r.Has(r.Say("/context").Output.Text, "System prompt", "`~/.kcode/AGENTS.md`", "`AGENTS.md`", "`style.md`", "Built-in tools")
	r.Has(r.Say("/status").Output.Text, r.Session.ID(), "bypass", "`~/.kcode/AGENTS.md`, `AGENTS.md`, `style.md`")
	if n := len(r.Model.Requests()); n > 0 {
		t.Errorf("they made %d requests", n)
	}
	r.Say("read the style guide")
	r.Has(r.Say("/context").Output.Text, "Your messages", "Replies", "Results of `Read`")
}
