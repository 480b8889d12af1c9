package environ

import "testing"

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
