package loop

import (
	"slices"
	"testing"

	tea "charm.land/bubbletea/v2"
)

// sum merges with any other.
type sum int

func (s sum) Merge(earlier Merger) (Merger, bool) { return earlier.(sum) + s, true }

func TestOrder(t *testing.T) {
	l := New(t.Context())
	for _, msg := range []tea.Msg{"first", sum(1), sum(2), "second", sum(4)} {
		l.Post(msg)
	}
	var got []tea.Msg
	l.Handle(l.nextBatch(), func(msg tea.Msg) {
		got = append(got, msg)
		if msg == "first" {
			l.Send("its effect")
		}
	})
	if want := []tea.Msg{"first", "its effect", sum(3), "second", sum(4)}; !slices.Equal(got, want) {
		t.Errorf("handled %v, want %v", got, want)
	}
}
