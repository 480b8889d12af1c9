package environ

import (
	"fmt"
	"strings"
	"testing"
)

func TestLookup(t *testing.T) {
	env := []string{"A=1", "AB=2", "A=x=y", "EMPTY=", "BARE"}
	for _, c := range []struct {
		name, value string
		set         bool
	}{{"A", "x=y", true}, {"EMPTY", "", true}, {"BARE", "", false}, {"B", "", false}, {"A=x", "", false}} {
		if value, set := Lookup(env, c.name); value != c.value || set != c.set {
			t.Errorf("%s: got %q, %v; want %q, %v", c.name, value, set, c.value, c.set)
		}
	}
}

func lookupInTest(name string) (string, bool) {
	return Lookup([]string{"B=north", "EMPTY=", "TRICK=${B}"}, name)
}

func TestExpand(t *testing.T) {
	for text, want := range map[string]string{
		"a${B}c $B":           "anorthc $B []",
		"${A:-${B}}!":         "north! []",
		"${B:-${A}}":          "north []",
		"${A:-${EMPTY:-x}/y}": "x/y []",
		"${A:-${C}}":          "${C} [${C}]",
		"${TRICK} ${EMPTY}":   "${B}  []",
		"${B} ${open":         "north ${open []",
	} {
		if got, unset := Expand(text, lookupInTest); fmt.Sprintf("%s %v", got, unset) != want {
			t.Errorf("%s: got %s %v, want %s", text, got, unset, want)
		}
	}
}

func FuzzExpand(f *testing.F) {
	f.Add("${A:-${B:-${C}}} ${")
	f.Fuzz(func(t *testing.T, text string) {
		got, _ := Expand(text, func(string) (string, bool) { return "", false })
		if !strings.Contains(text, ":-") && got != text {
			t.Errorf("with nothing set, %q became %q", text, got)
		}
	})
}
