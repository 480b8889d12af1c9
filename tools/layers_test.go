package tools_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// A layer rule says that the packages under from may not reach those under to, even through others.
// A path that ends in "/..." stands for a package and all below it.
type layerRule struct {
	from, except, to []string
	why              string
}

var layerRules = []layerRule{
	{
		from:   []string{"core/internal/..."},
		except: []string{"core/internal/feature/...", "core/internal/hosttest"},
		to:     []string{"core"},
		why:    "plumbing stands below core; a package that needs the host belongs in core/internal/feature",
	},
	{
		from: []string{"core"},
		to:   []string{"core/internal/feature/...", "core/plugin/...", "core/automation/...", "core/stock", "core/headless"},
		why:  "core knows what stands above it only as extensions",
	},
	{
		from: []string{"core/internal/builtin/..."},
		to:   []string{"core/provider/...", "core/sessionlog", "core/event"},
		why:  "a built-in tool gets what it needs from its call and its options",
	},
	{
		from: []string{"core/internal/access", "core/internal/logstore", "core/provider/...", "core/internal/sandbox/...", "core/event"},
		to:   []string{"core", "core/internal/builtin/..."},
		why:  "they know neither the host nor any tool",
	},
}

func TestTheLayersOfCore(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, prefix+"core/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	reaches := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), prefix, "")) {
		names := strings.Fields(line)
		reaches[names[0]] = names[1:]
	}
	for _, rule := range layerRules {
		checked := 0
		for name, reached := range reaches {
			if !under(name, rule.from) || under(name, rule.except) {
				continue
			}
			checked++
			if i := slices.IndexFunc(reached, func(other string) bool { return under(other, rule.to) }); i >= 0 {
				t.Errorf("%s reaches %s: %s", name, reached[i], rule.why)
			}
		}
		if checked == 0 {
			t.Errorf("no package is under %v any more", rule.from)
		}
	}
}

func under(name string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		folder, wide := strings.CutSuffix(pattern, "/...")
		return name == folder || wide && strings.HasPrefix(name, folder+"/")
	})
}
