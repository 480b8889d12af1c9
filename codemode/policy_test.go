package codemode_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"kcode.invalid/kcode.git/codemode"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/project"
)

func TestProjectRulesIncludeSavedOnes(t *testing.T) {
	p, err := project.Find(t.TempDir(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	cfg, _, err := config.Load(p, &config.Options{Environ: []string{}})
	if err != nil {
		t.Fatal(err)
	}
	cfg.Permissions.Deny = []string{"up.denied"}
	if err := os.MkdirAll(p.StateDir(), 0o700); err != nil {
		t.Fatal(err)
	}
	const saved = `{"version": 1, "allow": ["up.saved", "up.denied"]}`
	if err := os.WriteFile(filepath.Join(p.StateDir(), "allow.json"), []byte(saved), 0o600); err != nil {
		t.Fatal(err)
	}
	policy, err := codemode.ProjectRules(p, cfg)
	if err != nil {
		t.Fatal(err)
	}
	for name, allowed := range map[string]bool{"saved": true, "denied": false, "other": false} {
		err := policy(t.Context(), codemode.Request{Source: "up", Tool: name, Input: json.RawMessage("{}")})
		if (err == nil) != allowed {
			t.Errorf("up.%s: %v", name, err)
		}
	}
}
