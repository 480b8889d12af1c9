package commands_test

import (
	"os"
	"path/filepath"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/feature/commands"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/tool"
)

func TestRulesAreAddedAndForgotten(t *testing.T) {
	r := hosttest.New(t)
	load := func() (*config.Config, error) {
		cfg, _, err := config.Load(r.Project(), nil)
		return cfg, err
	}
	host, err := core.Open(t.Context(), &core.Options{Project: r.Project(), Config: config.Defaults(), Reconfigure: load, Provider: r.Model})
	r.Must(err)
	defer host.Close()
	commands.Attach(host)
	r.Session, err = host.NewSession(nil)
	r.Must(err)
	r.Write(config.UserFile(r.Project()), "[permissions]\nallow = ['fs_edit(src/**)']\n") // forget must find both
	for _, step := range []struct {
		line string
		want permission.Outcome
	}{
		{"allow fs_edit(src/**)", permission.Allow}, {"deny fs_edit(src/a)", permission.Deny},
		{"forget fs_edit(src/a)", permission.Allow}, {"forget fs_edit(src/**)", permission.Ask},
	} {
		r.Say("/permissions " + step.line)
		if got := host.Judge(t.Context(), tool.Effect{Kind: tool.Write, Target: filepath.Join(r.Root, "src", "a")}); got.Outcome != step.want {
			t.Errorf("after %s a write gets %s, want %s", step.line, got.Outcome, step.want)
		}
	}
	for _, line := range []string{"allow bash(", "deny bash(", "forget nothing", "allow"} {
		if _, err := r.Try("/permissions " + line); err == nil {
			t.Errorf("%s gave no error", line)
		}
	}
}

func TestAModelThatAPersonChoosesIsRemembered(t *testing.T) {
	r := hosttest.New(t)
	commands.Attach(r.Host)
	r.Say("/model scripted-for-one-run")
	if _, err := os.Stat(config.UserFile(r.Project())); err == nil {
		t.Error("a script's choice was saved")
	}
	r.SetUI(&hosttest.Person{})
	r.Say("/model chosen")
	saved, err := os.ReadFile(config.UserFile(r.Project()))
	r.Must(err)
	r.Has(string(saved), `default_model = "chosen"`)
}
