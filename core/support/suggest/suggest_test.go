package suggest

import (
	"slices"
	"testing"
)

func TestNearest(t *testing.T) {
	known := []string{"default_model", "default_effort", "theme"}
	for word, want := range map[string]string{"defualt_effort": "default_effort", "THEME": "theme", "model": "default_model", "zebra": ""} {
		if got := Nearest(word, known); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestClosest(t *testing.T) {
	got := Closest("Hub", []string{"zzzzzz", "hut", "github-cloud", "hot"}, 3)
	if want := []string{"github-cloud", "hut", "hot"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
