package capped

import "testing"

func TestABufferKeepsTheStartAndTakesAll(t *testing.T) {
	b := Buffer{Limit: 4}
	for _, step := range []struct {
		write, kept string
		cut         bool
	}{{"ab", "ab", false}, {"cd", "abcd", false}, {"ef", "abcd", true}, {"", "abcd", true}} {
		n, err := b.Write([]byte(step.write))
		if n != len(step.write) || err != nil || b.String() != step.kept || b.Cut() != step.cut {
			t.Errorf("after %q: wrote %d, %v; kept %q, cut %v", step.write, n, err, b.String(), b.Cut())
		}
	}
}
