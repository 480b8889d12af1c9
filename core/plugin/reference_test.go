package plugin_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/plugintest"
)

var update = flag.Bool("update", false, "rewrite docs/plugin-api.md")

const referenceHead = `# The plugin API

<!-- Generated from the host API table by: go test ./core/plugin -run TestTheReference -update -->

Every function that a plugin can call. Lua has them as globals, and [Wasm](wasm-abi.md) reaches the ` + "`kcode`" + ` ones through ` + "`call`" + `.
[Events](events.md), [intercept points](plugin-reference.md#intercept-points) and [limits](limits.md#plugins) are listed elsewhere.

A function raises an error if it fails or lacks its capability. A ` + "`?`" + ` marks what may be nil, and ` + "`bytes`" + ` is a string
that need not be text. While a function that *waits* runs, the plugin's clock stops and its other handlers may run.
`

func reference() string {
	var page strings.Builder
	page.WriteString(referenceHead)
	for _, section := range []struct {
		dialect abi.Dialect
		title   string
	}{{abi.Kcode, "Plugins with a manifest"}, {abi.Kage, "Single files in the kage dialect"}, {abi.Test, "Tests"}} {
		fmt.Fprintf(&page, "\n## %s\n", section.title)
		for _, f := range plugintest.API(section.dialect).Functions {
			var params, notes []string
			for _, p := range f.Params {
				params = append(params, p.Name+map[bool]string{true: "?"}[p.Optional]+": "+p.Type)
			}
			if f.Capability != "" {
				notes = append(notes, " Needs `"+f.Capability+"`"+map[bool]string{true: ", and is nil until that is requested"}[f.OnRequest]+".")
			}
			if f.Waits && section.dialect != abi.Test {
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
	if *update {
		if err := os.WriteFile(path, []byte(reference()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if page, err := os.ReadFile(path); err != nil || strings.ReplaceAll(string(page), "\r", "") != reference() {
		t.Errorf("%s is out of date (%v); run this test with -update", path, err)
	}
}

func TestEachFunctionIsDocumentedAndHasANameOfItsOwn(t *testing.T) {
	for _, dialect := range []abi.Dialect{abi.Kcode, abi.Kage, abi.Test} {
		seen := map[string]bool{}
		for _, f := range plugintest.API(dialect).Functions {
			if f.Doc == "" || seen[f.Name] {
				t.Errorf("%s.%s lacks its documentation, or is listed twice", dialect, f.Name)
			}
			seen[f.Name] = true
		}
	}
}
