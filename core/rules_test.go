package core_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/tool"
)

func readsFile(t *testing.T, r *hosttest.Fixture, path string) tool.Result {
	args, _ := json.Marshal(map[string]string{"path": path})
	return r.Call(t.Context(), tool.Call{Name: "fs_read", Args: args})
}

func TestClaudeCodesDenyAndAskRulesHoldWithoutTrust(t *testing.T) {
	r := hosttest.New(t)
	r.Write(".claude/settings.json", "\ufeff"+`{"permissions": {"deny": ["Read(./a)", "Read(b"], "allow": ["Bash"]}}`)
	r.Write(".claude/settings.local.json", `{"permissions": {"ask": ["Read(b)",]}} // mine`)
	r.Write(".claude/settings.broken.json", `{`)
	r.Write(filepath.Join(r.Home, ".claude/settings.json"), `{"permissions": {"deny": ["Read(c)"]}}`)
	r.Reopen()
	r.Has(readsFile(t, r, "a").Text, "the deny rule Read(./a) of .claude/settings.json")
	r.Has(readsFile(t, r, "b").Text, "the ask rule Read(b) of .claude/settings.local.json", "nobody is here")
	r.Has(readsFile(t, r, "c").Text, "~/.claude/settings.json")
	r.Has(r.Warnings(), `"Read(b" is not`)
	if allow := r.Permissions(t.Context()).Allow; len(allow) > 0 {
		t.Errorf("allow rules were taken: %v", allow)
	}

	r.Write(".claude/settings.json", "{\"permissions\": {\n\"deny\": [Read]}}")
	_, err := core.Open(t.Context(), &core.Options{Project: r.Project(), Config: r.Settings, Environ: []string{}})
	r.Has(fmt.Sprint(err), "cannot be applied", "settings.json: line 2")
}

func TestAnEnclosingProjectHoldsInItsSubmodule(t *testing.T) {
	r := hosttest.New(t)
	for name, text := range map[string]string{
		".git/HEAD": "", ".gitmodules": "path = libs/a", "libs/a/.git": "", "libs/a/open": "text",
		"AGENTS.md": "outermost", "libs/AGENTS.md": "between", "libs/a/AGENTS.md": "innermost",
		".kcode/config.toml":    "[permissions]\ndeny = ['fs_read(libs/a/data/**)']\nallow = ['bash']",
		".claude/settings.json": `{"permissions": {"deny": ["Read(/libs/a/keys)"]}}`,
	} {
		r.Write(name, text)
	}
	r.Root = filepath.Join(r.Root, "libs", "a")
	r.Reopen()
	for path, want := range map[string]bool{"data/x": true, "keys": true, "open": false} {
		if got := readsFile(t, r, path); got.Denied != want {
			t.Errorf("%s: %s", path, got.Text)
		}
	}
	r.Has(r.Session.SystemPrompt(t.Context()), "outermost", "between", "innermost")
	if allow := r.Permissions(t.Context()).Allow; len(allow) > 0 {
		t.Errorf("an untrusted project's allow rules were taken: %v", allow)
	}
}

func TestInstructionsImportNoSecretAndNameALegacyEncoding(t *testing.T) {
	r := hosttest.New(t)
	r.Settings.Permissions.Mode = "default"
	r.Write(".env", "TOKEN=value")
	r.Write("wide.md", "\xff\xfew\x00i\x00d\x00e\x00!\x00")
	r.Write("old.md", "caf\xe9")
	r.Write("AGENTS.md", "See @.env and @wide.md and @old.md")
	r.Reopen()
	r.Has(r.Session.SystemPrompt(t.Context()), "!TOKEN", "wide!", "!caf")
	r.Has(r.Warnings(), ".env are skipped", "old.md is not UTF-8 at line 1")
}

func TestADenyRuleWithAnotherAgentsNameIsReported(t *testing.T) {
	r := hosttest.New(t)
	r.Settings.Permissions.Deny = []string{"write_file", "net", "memory"}
	r.Reopen()
	r.Session.SystemPrompt(t.Context())
	r.Has(r.Warnings(), `"write_file" names no tool here`, `"fs_write"`, `!"net"`, `!"memory"`)
}
