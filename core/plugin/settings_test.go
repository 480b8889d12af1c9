package plugin_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/internal/fake"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

const declared = `[capabilities]
"net.http" = ["{site}", "{team}.example.org"]
[settings.site]
type = "url"
required = true
[settings.team]
type = "string"
default = "usual"
[settings.api-token]
type = "secret"
required = true
description = "From your profile"
[settings.id]
type = "string"
[settings.days]
type = "integer"
[settings.tags]
type = "list"
[settings.loud]
type = "boolean"
`

func tracker(t *testing.T) *fake.Site {
	s := fake.NewSite(t)
	s.Plugin("~/plugins/my-tracker", declared, fake.EvalTool)
	return s
}

func TestARequiredSettingKeepsAPluginFromLoading(t *testing.T) {
	s := tracker(t)
	s.Opts.Watch = true
	s.Must(s.Open())
	s.Has(s.Warnings(), "it needs the settings api-token, site; run `kcode plugins set my-tracker`")
	s.Must(s.Set("my-tracker", "SITE", "Acme.example.com/"))
	s.Until("the next warning", func() bool { return strings.Contains(s.Warnings(), "or set KCODE_PLUGINS__MY_TRACKER__API_TOKEN") })
	s.Must(s.Set("my-tracker", "api_token", "abcdefgh"))
	s.Until("the plugin", func() bool { return s.State("my-tracker") == plugin.Loaded })
	s.Is(s.Do("settings.get", "site"), `"https://Acme.example.com"`)
	s.Is(s.Loader.Plugins()[0].Grants, "net.http (Acme.example.com, usual.example.org)")

	settings, err := plugin.OpenSettings(s.Project, s.Host.Config(), s.Host.Getenv, "", "my-tracker")
	s.Must(err)
	s.Must(settings.Unset("api-token"))
	s.Until("the secret to be taken away", func() bool { return s.State("my-tracker") == plugin.Failed })
	s.Has(settings.Unset("api-token"), "no value")
}

func TestAVariableIsReadAsItsSettingsType(t *testing.T) {
	s := tracker(t)
	s.Configure("[plugins.my-tracker]\ndays = 1\nteam = 'from-config'\nTonne = 1")
	s.Must(s.Set("my-tracker", "team", "stored"))
	for key, value := range map[string]string{"SITE": "http://127.0.0.1:8080", "API_TOKEN": "12345678", "ID": "007", "DAYS": "30", "TAGS": "a, b", "LOUD": "Yes"} {
		s.Environ = append(s.Environ, "KCODE_PLUGINS__MY_TRACKER__"+key+"="+value)
	}
	s.Must(s.Open())
	for key, want := range map[string]string{
		"id": `"007"`, "days": "30", "tags": `["a","b"]`, "loud": "true", "team": `"from-config"`, "api-token": `"kcode-secret(api-token)"`,
	} {
		s.Is(s.Do("settings.get", key), want)
	}
	s.Has(s.Warnings(), `unknown key "Tonne"`)
	s.Is(strings.Contains(fmt.Sprint(s.Host.Environ()), "12345678"), false)

	s.Environ = append(s.Environ, "KCODE_PLUGINS__MY_TRACKER__DAYS=many")
	s.Must(s.Open())
	s.Has(s.Warnings(), `KCODE_PLUGINS__MY_TRACKER__DAYS is "many", but must be a whole number`)
}

func TestAValueThatDoesNotFitIsNotStored(t *testing.T) {
	s := tracker(t)
	for _, c := range [][3]string{
		{"days", "2.5", "a whole number"}, {"loud", "maybe", "true or false"}, {"tags", "[1]", "a list of text"},
		{"site", "*.example.com", "a web address"}, {"site", "ftp://a", "a web address"}, {"site", "https://u:p@a", "a web address"},
		{"team", "*", "no wildcard"}, {"api-token", "one\ntwo", "one line"}, {"api-token", " ", "some text"}, {"tokn", "x", "there are days"},
	} {
		s.Has(s.Set("my-tracker", c[0], c[1]), c[2])
	}
	s.Is(s.Read("~/secrets/plugins/my-tracker.json"), "")
}

func TestStoredSettings(t *testing.T) {
	const file = "~/secrets/plugins/my-tracker.json"
	s := tracker(t)
	sample, err := os.ReadFile("testdata/settings-v1.json")
	s.Must(err)
	s.Write(file, string(sample))
	s.Must(s.Open())
	s.Is(s.Do("settings.get", "days"), "7")
	s.Has(s.Call(t.Context(), "fs_read", fake.Obj{"path": s.Path(file)}).Text, "denied")

	s.Must(plugin.Forget(s.Project, "project", "my-tracker"))
	s.Is(s.Read(file), string(sample))
	s.Must(os.Remove(s.Path(file)))
	s.Must(s.Set("my-tracker", "days", "1"))
	if info, err := os.Stat(s.Path(file)); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v; want it private", info, err)
	}
	for text, want := range map[string]string{`{"version": 2}`: "upgrade kcode", `{"settings": "hunter2"}`: "is damaged; remove it"} {
		s.Write(file, text)
		s.Has(s.Set("my-tracker", "days", "1"), want)
	}
	s.Must(os.RemoveAll(s.Path("~/plugins/my-tracker")))
	s.Must(plugin.Forget(s.Project, "user", "my-tracker"))
	s.Is(s.Read(file), "")
}

func TestSettingsAreAskedForInDialogs(t *testing.T) {
	s := tracker(t)
	s.Must(s.Open())
	s.Has(s.Command("/plugins set my-tracker"), "nobody can be asked")
	ui := &fake.UI{Answers: []string{"not a host", "acme.example.com", "abcdefgh", "30"}}
	s.Host.SetUI(ui)
	s.Must(s.Loader.AskSettings(t.Context(), "user", "my-tracker"))
	s.Has(ui.Asked[1], "input site for the plugin my-tracker", "must be a web address")
	s.Has(ui.Asked[2], "secret api-token", "From your profile", "only to acme.example.com, usual.example.org.")
	s.Has(s.Command("/plugins set my-tracker days 30"), "it then asks")
	s.Has(s.Command("/plugins set my-tracker days"), "user, loaded")
	s.Is(s.Do("settings.get", "days"), "30")
}

func TestASecretInTheSettingsFileIsStillHidden(t *testing.T) {
	s := tracker(t)
	s.Configure("[plugins.my-tracker]\nsite = 'a.example'\napi-token = 'abcdefgh'")
	s.Must(s.Open())
	s.Is(s.Do("settings.get", "api-token"), `"kcode-secret(api-token)"`)
	s.Has(s.Warnings(), "take it out, and run `kcode plugins set my-tracker api-token`")
}

func TestAHiddenSecretIsNotHandedToANamesakeThatWouldSeeIt(t *testing.T) {
	s := tracker(t)
	s.Must(s.Set("my-tracker", "api-token", "abcdefgh"))
	s.Must(os.RemoveAll(s.Path("~/plugins/my-tracker")))
	s.Write("~/plugins/my-tracker/.claude-plugin/plugin.json", `{"name": "my-tracker", "userConfig": {"api-token": {"sensitive": true, "required": true}}}`)
	s.Must(s.Open())
	s.Has(s.Warnings(), "it needs the setting api-token")
	ui := &fake.UI{Answers: []string{"another"}}
	s.Host.SetUI(ui)
	s.Has(s.Command("/plugins set my-tracker"), "user, loaded")
	s.Has(ui.Asked, "hooks and servers are given it")
}

func TestAProjectsPluginHasSettingsOfItsOwn(t *testing.T) {
	s := tracker(t)
	s.Must(s.Set("my-tracker", "site", "mine.example"))
	s.Must(s.Set("my-tracker", "api-token", "abcdefgh"))
	mine := s.Read("~/secrets/plugins/my-tracker.json")
	s.Project.TrustOnce()
	s.Plugin(".kcode/plugins/my-tracker", declared, fake.EvalTool)
	s.Must(s.Open())
	s.Has(s.Warnings(), "it needs the settings api-token, site")

	s.Host.SetUI(&fake.UI{Answers: []string{"ours.example", "ijklmnop"}})
	s.Must(s.Loader.AskSettings(t.Context(), "project", "my-tracker"))
	s.Has(s.Command("/plugins reload"), "project, loaded")
	s.Has(s.Do("settings.get", "site"), "ours.example")
	file := "~/secrets/plugins/my-tracker@" + s.Project.Key() + ".json"
	s.Has(s.Read(file), "ijklmnop")
	s.Must(plugin.Forget(s.Project, "project", "my-tracker"))
	s.Is(s.Read(file), "")
	s.Is(s.Read("~/secrets/plugins/my-tracker.json"), mine)
}

func TestASecretGoesToTheNamesakeThatItIsMeantFor(t *testing.T) {
	s := tracker(t)
	s.Project.TrustOnce()
	s.Plugin(".kcode/plugins/my-tracker", declared, fake.EvalTool)
	s.Environ = []string{"KCODE_PLUGINS__MY_TRACKER__SITE=a.example", "KCODE_PLUGINS__MY_TRACKER__API_TOKEN=abcdefgh"}
	s.Must(s.Open())
	s.Has(s.Warnings(), "may be meant for your own plugin", "it needs the setting api-token")

	ui := &fake.UI{Answers: []string{"ijklmnop"}}
	s.Host.SetUI(ui)
	s.Has(s.Command("/plugins set my-tracker api-token"), "project, loaded")
	s.Has(ui.Asked, "my-tracker (project)")
	yours, err := plugin.OpenSettings(s.Project, s.Host.Config(), s.Host.Getenv, "user", "my-tracker")
	s.Must(err)
	s.Must(yours.Set("api-token", "qrstuvwx"))
	s.Has(s.Read("~/secrets/plugins/my-tracker.json"), "qrstuvwx")
	s.Has(s.Read("~/secrets/plugins/my-tracker@"+s.Project.Key()+".json"), "ijklmnop")
}

func TestAPluginStaysDisabledWhenItsNamesakeIsRemoved(t *testing.T) {
	s := fake.NewSite(t)
	s.Project.TrustOnce()
	s.Plugin(".kcode/plugins/p", "", "")
	s.Must(plugin.SetEnabled(s.Project, "p", false, true))
	s.Must(plugin.Forget(s.Project, "user", "p"))
	s.Must(s.Open())
	s.Is(s.State("p"), plugin.Disabled)
}

func TestAPluginWithRequiredSettingsIsValidWithoutThem(t *testing.T) {
	s := tracker(t)
	info, err := plugin.Validate(t.Context(), s.Path("~/plugins/my-tracker"), nil, rigOptions)
	s.Must(err)
	s.Is(info.Grants, "net.http ({site}, {team}.example.org, usual.example.org)")
	s.Has(info.Grants[0].Describe(), `the host that you give as its setting "site"`)
}

func TestFaultsInDeclaringSettings(t *testing.T) {
	for text, want := range map[string]string{
		"[settings.a]\ntype = 'secret'\ndefault = 'x'":                                       "can have no default",
		"[settings.a]\ntype = 'string'\ndefault = 'x'\nrequired = true":                      "can have no default",
		"[capabilities]\n'net.http' = ['{a}']":                                               "add [settings.a]",
		"[capabilities]\n'net.http' = ['{a}']\n[settings.a]\ntype = 'secret'":                "add [settings.a]",
		"[capabilities]\n'net.http' = ['{a}']\n[settings.a]\ntype = 'string'\ndefault = '*'": "the default of a",
		"[capabilities]\n'net.http' = ['x.{a}']":                                             "is not a host's name",
		"[capabilities]\n'net.query' = ['a.example/search']":                                 "opens no host by itself",
		"[capabilities]\n'net.query' = ['a.example']":                                        "a host and then a path",
	} {
		if _, err := manifest.Parse("plugin.toml", []byte("name = 'p'\nversion = '1.0.0'\nkind = 'Lua'\n"+text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\ngave %v, want %s", text, err, want)
		}
	}
}

func FuzzSettingText(f *testing.F) {
	for _, seed := range []string{"a, b", `["a"]`, "1e3", "https://a.example:1/x", "[::1]", "*"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range []string{"string", "integer", "number", "boolean", "list", "url", "secret"} {
			value, _ := manifest.Setting{Type: kind}.Parse(text)
			hosts, _ := manifest.ExpandHosts([]string{"{a}"}, map[string]any{"a": value})
			if all := strings.Join(hosts, ""); strings.ContainsAny(all, "*/{") && !strings.Contains(all, "%") {
				t.Errorf("%q as a %s grants %q", text, kind, hosts)
			}
		}
	})
}
