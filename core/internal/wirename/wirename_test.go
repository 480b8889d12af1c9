package wirename

import (
	"regexp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
)

func TestNamesAreLegalAndUnique(t *testing.T) {
	if got := Assign([]string{"bash", "up.get-env"}); !slices.Equal(got, []string{"bash", "up__get-env"}) {
		t.Error(got)
	}
	legal := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfDistinct(rapid.StringMatching(`(a{62})?[a._/é]{0,4}`), rapid.ID).Draw(t, "names")
		wire := Assign(names)
		for i, name := range wire {
			if !legal.MatchString(name) || slices.Index(wire, name) != i || legal.MatchString(names[i]) && name != names[i] {
				t.Fatalf("%q became %q", names, wire)
			}
		}
	})
}
