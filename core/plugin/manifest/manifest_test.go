package manifest_test

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kcode.invalid/kcode.git/core/plugin/manifest"
	_ "kcode.invalid/kcode.git/core/support/seeded"
)

const head = "name = \"p\"\nversion = \"1.0.0\"\nkind = \"Lua\"\n"

func sample(t testing.TB) string {
	text, err := os.ReadFile("testdata/v1.toml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func parse(t *testing.T, text string) *manifest.Manifest {
	t.Helper()
	m, err := manifest.Parse(manifest.File, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestTheSampleOpensHoweverItWasSaved(t *testing.T) {
	m := parse(t, sample(t))
	got := fmt.Sprint(m.Grants, m.Triggers, m.Warnings)
	want := "fs.read (docs/**/*.{md,txt}), hooks, net.http (*.example.com, ::1), replace-builtin (glob), run-tool (bash(git log*)) [{morning 0 9 * * 1-5} {poll 5m}] []"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	messy := "\ufeff\r\n" + strings.NewReplacer("\n", "\r\n", `"Lua"`, `"lua"`, `"fs.read"`, "fs.read", "hooks", "Hooks").Replace(sample(t))
	if other := parse(t, messy); !reflect.DeepEqual(m, other) {
		t.Errorf("got %+v", other)
	}
}

func TestMistakesNameTheLineAndTheFix(t *testing.T) {
	const grants = head + "[capabilities]\n"
	for text, want := range map[string]string{
		"":                                                             `plugin.toml: the name is missing`,
		`name = "../p"`:                                                `plugin.toml:1: "../p" is not a plugin's name`,
		`name = "capabilities"`:                                        "is taken",
		"name = \"p\"\nversion = \"1.0\"":                              `plugin.toml:2: the version is "1.0"`,
		"name = \"p\"\nversion = \"1.0.0\"":                            `the kind is missing`,
		`kind = "Python"`:                                              "one of Lua, Wasm, Content",
		"kind = 5\napi = 2":                                            "plugin.toml:2: the plugin needs API 2",
		head + `permissions = ["kv"]`:                                  "plugin.toml:4: the permissions list is retired; put each grant in a [capabilities]",
		head + `shadows = ["bash"]`:                                    `add "replace-builtin" = true`,
		grants + `"replace-builtin" = true`:                            "add shadows",
		grants + `shadows = ["bash"]`:                                  "move it above",
		grants + `"fs.raed" = ["*"]`:                                   `plugin.toml:5: unknown capability "fs.raed" (did you mean "fs.read"?)`,
		grants + `exec = true`:                                         `unknown capability "exec"`,
		grants + `kv = "yes"`:                                          "true or false",
		grants + "kv = true\nKV = true":                                "twice",
		grants + `"fs.read" = true`:                                    `needs a list, as in "fs.read" = [`,
		grants + `"fs.read" = ["../*"]`:                                "leaves the project",
		grants + `"fs.write" = ["~/x"]`:                                "leaves the project",
		grants + `"fs.read" = ["["]`:                                   "not a glob",
		grants + `"net.http" = ["https://a.com"]`:                      "no scheme",
		grants + `"net.http" = ["*example.com"]`:                       "not a host",
		grants + `"run-tool" = ["git status"]`:                         "bash(git status)",
		head + "[settings.a]\ndefault = 1":                             "settings.a has no type",
		head + "[settings.a]\ntype = \"enum\"":                         "options",
		strings.Replace(grants, "Lua", "Content", 1) + "kv = true":     "no code",
		grants + `"fs.read" = ["` + strings.Repeat("{a,b}", 10) + `"]`: "1000 alternatives",
		head + "[settings.a]\ntype = \"integer\"\ndefault = 1.5":       "plugin.toml:6: settings.a is 1.5, but must be a whole number",
		head + "[[triggers.every]]\nname = \"a\"\nperiod = \"1m\"":     "add hooks = true",
		grants + "hooks = true\n[[triggers.every]]\nperiod = \"1m\"":   "a name of its own",
		grants + "hooks = true\n[[triggers.cron]]\nname = \"a\"\nschedule = \"* *\"": "plugin.toml:8: the schedule",
	} {
		if _, err := manifest.Parse(manifest.File, []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	if m := parse(t, head+"[capabilites]\nkv = true"); len(m.Grants) > 0 || !strings.Contains(fmt.Sprint(m.Warnings), `did you mean "capabilities"`) {
		t.Errorf("got %+v", m)
	}
}

// An update that asks about nothing must hold nothing more.
func TestBeyondMissesNothing(t *testing.T) {
	grant := rapid.Custom(func(t *rapid.T) manifest.Grant {
		g := manifest.Grant{Capability: rapid.SampledFrom([]string{"run-tool", "kv"}).Draw(t, "name")}
		if rapid.Bool().Draw(t, "scoped") {
			g.Scope = rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b"}), 1, 2).Draw(t, "scope")
		}
		return g
	})
	grants := rapid.SliceOfDistinct(grant, func(g manifest.Grant) string { return g.Capability })
	allows := func(gs manifest.Grants, capability, item string) bool {
		g, ok := gs.Find(capability)
		return ok && (g.Scope == nil || strings.Contains(strings.Join(g.Scope, ""), item))
	}
	rapid.Check(t, func(t *rapid.T) {
		old, next := manifest.Grants(grants.Draw(t, "old")), manifest.Grants(grants.Draw(t, "next"))
		for _, g := range next {
			for _, item := range []string{"a", "b", "c"} {
				if allows(next, g.Capability, item) && !allows(old, g.Capability, item) && !allows(next.Beyond(old), g.Capability, item) {
					t.Fatalf("%s %s is new, and not reported", g.Capability, item)
				}
			}
		}
		if len(next.Beyond(next)) > 0 {
			t.Fatal("nothing changed")
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(sample(f))
	f.Fuzz(func(t *testing.T, text string) {
		m, err := manifest.Parse(manifest.File, []byte(text))
		if err != nil {
			return
		}
		for _, g := range m.Grants {
			if said := g.Describe(); said == "" || strings.ContainsAny(said, "\x1b\n") {
				t.Errorf("%s is described as %q", g.Capability, said)
			}
		}
	})
}

func ExampleParse() {
	m, err := manifest.Parse("plugin.toml", []byte(`
name = "weather"
version = "1.0.0"
kind = "Lua"

[capabilities]
kv = true
"net.http" = ["api.example.com"]
`))
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, grant := range m.Grants {
		fmt.Println("It can", grant.Describe(), "- dangerous:", grant.Dangerous())
	}
	// Output:
	// It can keep data of its own between runs - dangerous: false
	// It can send what it knows to api.example.com - dangerous: true
}

func TestAnEndpointMayLieBelowTheSettingsPath(t *testing.T) {
	sites := []any{"https://a.example.com/jira/", "b.example.com", "c.example.com/**"}
	got, err := manifest.ExpandHosts([]string{"{site}/search"}, map[string]any{"site": sites})
	const want = "[a.example.com/search a.example.com/jira/search b.example.com/search c.example.com/search]"
	if err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v", got, err)
	}
}
