//go:build unix

package core_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/tool"
)

func TestWithNoSandboxOnlyCommandsThatReadRunUnasked(t *testing.T) {
	r := hosttest.New(t)
	r.Write("a.txt", "one\n")
	r.Write("notes/private.md", "denied words")
	r.Commit()
	r.Write(".env", "secret words")
	r.Git("config", "core.fsmonitor", "touch ran; :")
	r.Settings.Permissions = config.Permissions{Mode: "plan", Deny: []string{"fs_read(notes/**)", "bash(wc *)"}, Ask: []string{"bash(nl *)"}}
	r.Settings.Sandbox.Enabled = false
	r.Reopen()
	for script, want := range map[string]string{
		"git status --short && cat a.txt": "?? .env\none",
		"cat .env":                        "would read .env",
		"grep -r words":                   "would read .env",
		"git show":                        "would read notes/private.md",
		"sort -o a.txt a.txt":             "`sort -o` is not known to only read",
		"wc a.txt":                        "deny rule",
		"nl a.txt":                        "was denied",
	} {
		args, _ := json.Marshal(map[string]string{"command": script})
		r.Has(r.Call(t.Context(), tool.Call{Name: "bash", Args: args}).Text, want, "!secret words", "!denied words")
	}
	if n := strings.Count(r.Warnings(), "there is no sandbox"); n != 1 {
		t.Errorf("it was said %d times why there is no sandbox", n)
	}
	if _, err := os.Stat(filepath.Join(r.Project().Root, "ran")); err == nil {
		t.Error("git ran the repository's monitor")
	}
}
