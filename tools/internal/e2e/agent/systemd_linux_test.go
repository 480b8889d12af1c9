package agent_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheManualsSystemdUnitIsValid(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	_, unit, _ := strings.Cut(pages(t)[filepath.Clean(repository+"/docs/automation.md")], "```ini\n")
	unit, _, _ = strings.Cut(unit, "```")
	home := t.TempDir()
	for name, text := range map[string]string{"kcode.service": unit, "go/bin/kcode": "#!/bin/sh\n"} {
		path := filepath.Join(home, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o700) // the write reports it
		if err := os.WriteFile(path, []byte(text), map[bool]os.FileMode{true: 0o644, false: 0o755}[text == unit]); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), "systemd-analyze", "--user", "--man=no", "--generators=no",
		"verify", filepath.Join(home, "kcode.service"))
	cmd.Env = []string{"HOME=" + home, "XDG_RUNTIME_DIR=" + t.TempDir()}
	// A key or a value that it does not know is only a warning, which names the unit.
	if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), "kcode.service") {
		t.Errorf("%v\n%s", err, out)
	}
}
