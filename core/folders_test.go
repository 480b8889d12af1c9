package core_test

import (
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model/scripted"
)

func TestAFoldersInstructionsArriveOnceWithItsFirstFile(t *testing.T) {
	read := func(path string) scripted.Step { return scripted.Call("fs_read", `{"path":"`+path+`"}`) }
	r := hosttest.New(t,
		scripted.Call("fs_list", `{"path":"web"}`), read("vendor/a.py"), read("old/a.py"), read("old/a.py"),
		read("billing/tax/a.py"), scripted.Call("fs_write", `{"path":"billing/b.py","content":""}`), scripted.Say("done"),
		read("billing/b.py"), scripted.Say("done"),
		scripted.Say("A summary."), read("billing/b.py"))
	for name, text := range map[string]string{
		".gitignore": "vendor/", "AGENTS.md": "Everywhere.", "web/AGENTS.md": "Unused.", "vendor/AGENTS.md": "A stranger's.", "old/AGENTS.md": "\xe9",
		"billing/AGENTS.md": "Whole cents. @../AGENTS.md", "billing/tax/CLAUDE.md": "Round up.",
		"billing/tax/a.py": "", "vendor/a.py": "", "old/a.py": "",
	} {
		r.Write(name, text)
	}
	r.Say("go")
	r.Has(r.Sent(), "billing/AGENTS.md\nWhole cents.", "billing/tax/CLAUDE.md\nRound up.", "!Everywhere", "!Unused", "!stranger")
	if n := strings.Count(r.Warnings(), "is not UTF-8"); n != 1 {
		t.Errorf("the file that cannot be read is named %d times", n)
	}
	r.Reopen()
	r.Say("again")
	if n := strings.Count(r.Sent(), "Whole cents."); n != 1 {
		t.Errorf("after a resume they are there %d times", n)
	}
	r.Must(r.Session.Compact(t.Context(), ""))
	r.Say("once more")
	r.Has(r.Sent(), "A summary.", "Whole cents.", "!Round up.")
}
