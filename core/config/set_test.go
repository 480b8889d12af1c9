package config_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/config"
)

func TestSetWritesEachTypeAndKeepsTheRest(t *testing.T) {
	dir := t.TempDir()
	real, link := filepath.Join(dir, "dotfiles.toml"), filepath.Join(dir, "config.toml")
	if err := os.WriteFile(real, []byte("\uFEFF# mine\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(real, link); err != nil {
		t.Skip(err)
	}
	for _, pair := range [][2]string{
		{"theme", "123"}, {"Session_Presenter.mouse", "false"}, {"requests.idle_timeout", "30s"}, {"permissions.deny", `["bash"]`},
		{"models.ollama/qwen2.5.context_window", "8192"}, {"keymap.help", "Ctrl+T"},
	} {
		if err := config.Set(t.Context(), link, pair[0], pair[1]); err != nil {
			t.Fatal(err)
		}
	}
	want := "\uFEFF" + strings.ReplaceAll(`theme = "123"
# mine

[session_presenter]
mouse = false

[requests]
idle_timeout = "30s"

[permissions]
deny = ["bash"]

[models."ollama/qwen2.5"]
context_window = 8192

[keymap]
help = "Ctrl+T"
`, "\n", "\r\n")
	if got, _ := os.ReadFile(real); string(got) != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestSetRefusesWhatWouldNotLoad(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config.toml")
	for pair, want := range map[[2]string]string{
		{"default_modle", "x"}:                     `did you mean "default_model"`,
		{"permissions.mode", "yolo"}:               "must be one of plan",
		{"permissions", "x"}:                       "is a table",
		{"theme.x", "x"}:                           "is no table",
		{"permissions.deny", "bash"}:               "must be a list",
		{"permissions.deny", `["bash("]`}:          "bash(",
		{"requests.max_retries", "1\ntheme = 'x'"}: "a whole number",
	} {
		if err := config.Set(t.Context(), file, pair[0], pair[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q failed with %v, want %q", pair, err, want)
		}
	}
	if _, err := os.Stat(file); err == nil {
		t.Error("a file was made")
	}
}

func TestEveryListedKeyCanBeSetToItsDefault(t *testing.T) {
	file, keys := filepath.Join(t.TempDir(), "config.toml"), config.Keys()
	for _, key := range keys {
		value, err := config.Defaults().Get(key.Name)
		if err == nil {
			err = config.Set(t.Context(), file, key.Name, value)
		}
		if err != nil {
			t.Errorf("%s: %v", key.Name, err)
		}
	}
	i := slices.IndexFunc(keys, func(k config.Key) bool { return k.Name == "permissions.mode" })
	if i < 0 || len(keys[i].Choices) != 4 || !strings.Contains(keys[i].Help, "accept-edits") {
		t.Errorf("permissions.mode is not described in %v", keys)
	}
}
