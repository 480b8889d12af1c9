package core_test

import (
	"slices"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/project"
)

func TestAFileMovesNoWorkToAProviderThatTheUserDidNotChoose(t *testing.T) {
	p, err := project.Find(t.TempDir(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	cfg := config.Defaults()
	cfg.DefaultModel = "local/small"
	closed := config.Provider{BaseURL: "http://127.0.0.1:0/v1"}
	cfg.Providers = map[string]config.Provider{"local": closed, "office": closed}
	host, err := core.Open(t.Context(), &core.Options{Project: p, Config: cfg, Environ: []string{"ANTHROPIC_API_KEY=unused"}})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	parent, err := host.Active()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		model    string
		usersOwn bool
		want     string
	}{
		{"local/big", false, "local/big"},
		{"office/big", true, "office/big"},
		{"office/big", false, "local/small"},
		{"sonnet", true, "local/small"},
		{"anthropic/claude-sonnet-5", true, "local/small"},
		{"nobody/model", true, "local/small"},
	} {
		child, err := host.NewSession(&core.SessionOptions{Parent: parent, Agent: &core.Agent{Name: "a", Model: c.model, UsersOwn: c.usersOwn}})
		if err != nil {
			t.Fatal(err)
		}
		if got := child.Status().Model; got != c.want {
			t.Errorf("%+v runs on %s", c, got)
		}
	}
}

func TestCommandsInheritNoSettingThatMayBeASecret(t *testing.T) {
	environ := []string{
		"KCODE_PROVIDERS__GW__HEADERS__X_GATEWAY=s", "KCODE_OPENAPI__API__QUERY__SIG=s", "KCODE_plugins__p__token=s",
		"KCODE_PROVIDERS__GW__BASE_URL=kept", "HEADERS=kept",
	}
	host, err := core.Open(t.Context(), &core.Options{Dir: t.TempDir(), Config: config.Defaults(), Provider: scripted.New(), Environ: environ})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	if got := host.Environ(); !slices.Equal(got, environ[3:]) {
		t.Errorf("commands get %q", got)
	}
}
