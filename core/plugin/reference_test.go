package plugin

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/plugin-api.md")

const referenceHead = `# The plugin API

<!-- Generated from the host API table by: go test ./core/plugin -run TestTheReference -update -->

Every function that a plugin can call. Lua has them as globals, and [Wasm](wasm-abi.md) reaches the ` + "`kcode`" + ` ones through ` + "`call`" + `.
[plugin-reference.md](plugin-reference.md) has the events, the intercept points and the limits.

A function raises an error if it fails or lacks its capability. A ` + "`?`" + ` marks what may be nil, and ` + "`bytes`" + ` is a string
that need not be text. While a function that *waits* runs, the plugin's clock stops and its other handlers may run.
`

func reference() string {
	var page strings.Builder
	page.WriteString(referenceHead)
	for _, section := range []struct {
		dialect Dialect
		title   string
	}{{Kcode, "Plugins with a manifest"}, {Kage, "Single files in the kage dialect"}, {Test, "Tests"}} {
		fmt.Fprintf(&page, "\n## %s\n", section.title)
		for _, f := range API(section.dialect) {
			var params, notes []string
			for _, p := range f.Params {
				params = append(params, p.Name+map[bool]string{true: "?"}[p.Optional]+": "+p.Type)
			}
			if f.Capability != "" {
				notes = append(notes, " Needs `"+f.Capability+"`"+map[bool]string{true: ", and is nil until that is requested"}[f.OnRequest]+".")
			}
			if f.Waits && section.dialect != Test {
				notes = append(notes, " It waits.")
			}
			signature := strings.TrimSuffix(fmt.Sprintf("%s.%s(%s) -> %s", section.dialect, f.Name, strings.Join(params, ", "), f.Result), " -> ")
			fmt.Fprintf(&page, "\n### %s.%s\n\n`%s`\n\n%s%s\n", section.dialect, f.Name, signature, f.Doc, strings.Join(notes, ""))
		}
	}
	return page.String()
}

func TestTheReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/plugin-api.md"
	if _, err := os.Stat("../../go.work"); err != nil {
		t.Skip("the module is outside its repository")
	}
	var err error
	if *update {
		err = os.WriteFile(path, []byte(reference()), 0o644)
	}
	page, readErr := os.ReadFile(path)
	if err = cmp.Or(err, readErr); err != nil || strings.ReplaceAll(string(page), "\r", "") != reference() {
		t.Errorf("%s is out of date (%v); run this test with -update", path, err)
	}
}

// The table binds by reflection, so the compiler cannot see a Go function that does not fit its row.
func TestEveryEntryFitsItsFunction(t *testing.T) {
	for dialect, entries := range table() {
		for _, e := range entries {
			if !e.fn.IsValid() || e.fn.Type().NumIn() != len(e.Params)+1 || e.Doc == "" {
				t.Errorf("%s.%s lacks a doc line, or a Go function with its %d parameters", dialect, e.Name, len(e.Params))
			}
		}
	}
}

func TestEachEventOfTheReferenceCanBeHeardWithoutAWarning(t *testing.T) {
	s := newSite(t)
	page, err := os.ReadFile("../../docs/plugin-reference.md")
	s.must(err)
	_, section, _ := strings.Cut(string(page), "## Events")
	section, _, _ = strings.Cut(section, "\n## ")
	var program string
	for _, kind := range regexp.MustCompile(`core\.[a-z.-]+`).FindAllString(section, -1) {
		program += line("on_event", kind, "echo")
	}
	s.has(program, "core.subagent.started")
	s.is(s.with("hooks = true", program).warnings(), "")
}
