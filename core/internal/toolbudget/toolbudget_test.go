package toolbudget

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
	"kcode.invalid/kcode.git/core/tool"
)

func TestDivideKeepsToTheBudgetAndLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var tools []tool.Tool
		for i := range rapid.IntRange(0, 200).Draw(t, "count") {
			source := rapid.SampledFrom([]string{"builtin", "mcp:a", "mcp:b", "plugin:c"}).Draw(t, "source")
			tools = append(tools, tool.Tool{Name: fmt.Sprint("t/", i), Source: source, Description: strings.Repeat("x", i)})
		}
		budget := Budget{Bytes: rapid.IntRange(0, 30_000).Draw(t, "bytes"), Always: []string{"*/7"}}
		offered, deferred := budget.Divide(tools)
		size, count := 0, 0
		for _, kept := range offered {
			if Deferrable(kept) && kept.Name != "t/7" {
				size, count = size+Size(kept), count+1
			}
		}
		if size > budget.Bytes || count > maxTools || len(offered)+len(deferred) != len(tools) {
			t.Fatalf("offered %d tools in %d bytes, and deferred %d", count, size, len(deferred))
		}
		for _, gone := range deferred {
			if !Deferrable(gone) || gone.Name == "t/7" {
				t.Fatalf("deferred %s of %s", gone.Name, gone.Source)
			}
		}
	})
}

func TestBlamed(t *testing.T) {
	names := []string{"bash", "shop__find", "shop__find_all", "search"}
	for refusal, want := range map[string]int{
		"tools.2.custom.input_schema: JSON schema is invalid":                 2,
		"Invalid 'tools[1].function.description': string too long":            1,
		"GenerateContentRequest.tools[0].function_declarations[3].parameters": 3,
		"Invalid schema for function shop__find_all: array is missing items":  2,
		"Invalid schema for function 'search'":                                3,
		"search is not enabled for this model":                                -1,
		"tools.99: no such":                                                   -1,
	} {
		if got := Blamed(refusal, names); got != want {
			t.Errorf("%s: got %d, want %d", refusal, got, want)
		}
	}
}

func TestAnotherSearchAlsoFindsSkills(t *testing.T) {
	other := tool.Tool{Run: func(context.Context, tool.Call) (tool.Result, error) { return tool.Result{Text: "{}"}, nil }}
	both := NewFinder(nil, []Skill{{"release", "Cut a release"}, {"review", "Read a diff"}}).Extend(other)
	for query, want := range map[string]string{"diffs": "{}\n\nSkill review (load it with the skill tool): Read a diff", "zebra": "{}"} {
		if got, err := both.Run(t.Context(), tool.Call{Args: fmt.Appendf(nil, `{"query":%q}`, query)}); got.Text != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", query, got.Text, err, want)
		}
	}
}
