package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/project"
)

// load reads a user's file, a project's and a profile.
func load(t *testing.T, trusted bool, opts config.Options, texts ...string) (*config.Config, []config.Warning, error) {
	t.Helper()
	p, err := project.Find(t.TempDir(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	paths := []string{filepath.Join(p.Home, "config.toml"), filepath.Join(p.Root, ".kcode/config.toml"), filepath.Join(p.Root, "ci.toml")}
	for i, text := range texts {
		_ = os.MkdirAll(filepath.Dir(paths[i]), 0o777)
		if err := os.WriteFile(paths[i], []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if len(texts) == 3 {
		opts.File = paths[2]
	}
	if trusted {
		p.TrustOnce()
	}
	return config.Load(p, &opts)
}

func TestLayers(t *testing.T) {
	user := `theme = "u"
default_model = "u"
default_effort = "low"
permissions = { allow = ["grep"], deny = ["glob"] }
providers.x = { api = "anthropic", base_url = "u" }
plugins.j = { a = 1, b = 1 }
[[hooks]]
name = "u"`
	inProject := `theme = "p"
permissions = { mode = "bypass", allow = ["todo"], deny = ["bash"] }
providers.x.base_url = "p"
plugins.j.b = 2

[[hooks]]
name = "p"
on = "nothing"`
	opts := config.Options{
		Environ: []string{"KCODE_DEFAULT_MODEL=123", "KCODE_DEFAULT_EFFORT=max", "KCODE_SESSION_PRESENTER__GRID_MAX=6", "KCODE_PLUGINS__J__C=true", "KCODE_REQUESTS__IDLE_TIMEOUT=3s", "KCODE=x"},
		Flags:   []config.Flag{{Name: "--effort", Key: "default_effort", Value: "High"}},
	}
	c, warnings, err := load(t, true, opts, user, inProject, `default_model = "profile"`+"\n"+`default_output_style = "profile"`)
	if err != nil || len(warnings) > 0 {
		t.Fatal(err, warnings)
	}
	got := fmt.Sprintln(c.Theme, c.DefaultOutputStyle, c.DefaultModel, c.DefaultEffort, c.SessionPresenter.GridMax, c.Permissions, c.Providers["x"].API, c.Providers["x"].BaseURL, c.Plugins["j"], c.Requests.IdleTimeout, len(c.Hooks))
	if want := "p profile 123 high 6 {bypass [grep todo] [] [glob bash] []} anthropic p map[a:1 b:2 c:true] 3s 2\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	if where := c.Hooks[1].Where("on"); !strings.HasSuffix(where, "config.toml:8") {
		t.Errorf("the hook's key is at %s", where)
	}
	c, _, _ = load(t, false, config.Options{}, user, inProject)
	if got := fmt.Sprintln(c.Theme, c.Permissions, c.Providers["x"].BaseURL, len(c.Hooks)); got != "u {default [grep] [] [glob bash] []} u 1\n" {
		t.Errorf("untrusted: %s", got)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, _, _ := load(t, false, config.Options{}, "theme = \"é\"\n[permissions]\nmode = \"plan\"\n[requests]\nidle_timeout = \"30s\"")
	got, warnings, err := load(t, false, config.Options{}, "\ufeff\r\n\r\n  Theme='é'\r\n[ Permissions ]\r\nMODE\t=\t\"Plan\" # x\r\n[requests]\r\nidle_timeout = \"30 S\"\r\n")
	if err != nil || len(warnings) > 0 || !reflect.DeepEqual(got, want) || got.Requests.IdleTimeout != 30*time.Second {
		t.Errorf("%+v %v %v", got, warnings, err)
	}
}

func TestMistakesNameTheirLineAndTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"\n\ntheme = dark": "config.toml:3: expected value but found \"dark\" instead; text needs straight quotes",
		"[permissions]\nallow = [\n  'grep',\n]\nmode = 'yolo'": `config.toml:5: permissions.mode is "yolo", but must be one of plan, default, accept-edits, bypass`,
		"[permissions]\ndeny = 'bash'":                          `config.toml:2: permissions.deny is "bash", but must be a list`,
		"\n[permissions]\ndeny = ['bash(rm']":                   "config.toml:3: ",
		"[session_presenter]\ngrid_max = 0":                     "config.toml:2: session_presenter.grid_max is 0, but must be at least 1",
		"[compaction]\nauto_compact_tokens = '120k'":            "must be a whole number",
		"[requests]\nidle_timeout = 30":                         `such as "500ms"`,
		"[requests]\n[requests]":                                "config.toml:2: Key 'requests' has already been defined. Keep only one",
		"[hooks]\nname = 'x'":                                   "each under [[hooks]]",
		"theme = 'a'\nTheme = 'b'":                              "are the same key",
		"[[hooks]]\nname = 1\n[[hooks]]\nname = 'ok'":           "config.toml:2: hooks.name is 1",
	} {
		if _, _, err := load(t, false, config.Options{}, text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}

func TestUnknownAndGraphicalKeys(t *testing.T) {
	_, warnings, err := load(t, false, config.Options{}, "\ndefualt_effort = 'high'\nkeymap.text_size_reset = 'Cmd+0'\n[session_presenter.shader]\nreactive = true")
	if err != nil || len(warnings) != 3 || warnings[0].NoEffect || !warnings[1].NoEffect || !warnings[2].NoEffect ||
		!strings.HasSuffix(warnings[0].Message, `config.toml:2: unknown key "defualt_effort" (did you mean "default_effort"?)`) {
		t.Error(warnings, err)
	}
}

func TestAKeyInTheWrongTableIsToldItsPlace(t *testing.T) {
	_, warnings, err := load(t, false, config.Options{}, "deny = ['bash']\n[providers.local]\ndefault_model = 'local/m'")
	if text := fmt.Sprint(warnings); err != nil || !strings.Contains(text, `"deny"; it belongs under [permissions]`) || !strings.Contains(text, `.default_model"; it belongs at the top`) {
		t.Error(warnings, err)
	}
}

func TestTheDefaultsShowEveryKey(t *testing.T) {
	var visit func(reflect.Type)
	visit = func(typ reflect.Type) {
		if kind := typ.Kind(); kind == reflect.Map || kind == reflect.Slice {
			visit(typ.Elem())
		} else if kind == reflect.Struct {
			for field := range typ.Fields() {
				if key, _, _ := strings.Cut(field.Tag.Get("toml"), ","); key != "-" && !strings.Contains(config.DefaultsText(), key) {
					t.Errorf("the defaults lack %s of %s", key, typ)
				}
				visit(field.Type)
			}
		}
	}
	visit(reflect.TypeFor[config.Config]())
	if _, warnings, err := load(t, false, config.Options{}, config.DefaultsText()); err != nil || len(warnings) > 0 {
		t.Error(warnings, err)
	}
}

func ExampleConfig_Get() {
	c := config.Defaults()
	c.Models = map[string]config.Model{"local/qwen3.5": {ContextWindow: 32768}}
	c.Permissions.Deny = []string{"bash(rm *)"}
	for _, key := range []string{"permissions.mode", "permissions.deny", "models.local/qwen3.5.context_window", "updater", "permissionz"} {
		fmt.Println(c.Get(key))
	}
	// Output:
	// default <nil>
	// ["bash(rm *)"] <nil>
	// 32768 <nil>
	// default_channel = "stable" <nil>
	//  "permissionz" is not set or is an unknown key (did you mean "permissions"?); `kcode config defaults` lists the keys
}
