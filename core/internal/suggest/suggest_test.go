package suggest

import "testing"

func TestNearest(t *testing.T) {
	known := []string{"default_model", "default_effort", "theme"}
	for word, want := range map[string]string{"defualt_effort": "default_effort", "THEME": "theme", "model": "default_model", "zebra": ""} {
		if got := Nearest(word, known); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}
