package tui_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui"
)

func TestCheckThemes(t *testing.T) {
	var themes []core.Theme
	for _, file := range [][2]string{{"base", `(colors: (accent: "#123"))`}, {"child", `(extends: "base")`}, {"torn", "(\ncolors: ("}} {
		path := filepath.Join(t.TempDir(), file[0]+".ron")
		if err := os.WriteFile(path, []byte(file[1]), 0o600); err != nil {
			t.Fatal(err)
		}
		themes = append(themes, core.Theme{Name: file[0], Path: path})
	}
	if err := tui.CheckThemes(themes[:2]); err != nil {
		t.Error(err)
	}
	if err := tui.CheckThemes(themes); err == nil || !strings.Contains(err.Error(), "torn.ron:2:") {
		t.Error(err)
	}
}

func TestCommands(t *testing.T) {
	if !slices.ContainsFunc(tui.Commands(), func(c core.Command) bool { return c.Name == "quit" && slices.Contains(c.Aliases, "exit") }) {
		t.Error(tui.Commands())
	}
}
