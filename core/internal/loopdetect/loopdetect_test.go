package loopdetect

import (
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/tool"
)

func TestRoundsThatSucceedAlike(t *testing.T) {
	for name, c := range map[string]struct {
		rounds         []string // each letter is a call
		took           time.Duration
		remark, stopAt int
	}{
		"one call":                {[]string{"a"}, 0, 3, 50},
		"two calls, in any order": {[]string{"ab", "ba"}, 0, 3, 50},
		"with others between":     {[]string{"a", "a", "b"}, 0, 90, 150},
		"two rounds by turns":     {[]string{"a", "b"}, 0, 60, 100},
		"four rounds by turns":    {[]string{"a", "b", "c", "d"}, 0, 120, 200},
		"a cycle of waits":        {[]string{"a", "b"}, time.Second, 0, 0},
		"a wait":                  {[]string{"a"}, time.Second, 0, 0},
	} {
		var d Detector
		remarkAt, stopAt := 0, 0
		for round := 1; round <= 200 && stopAt == 0; round++ {
			for _, call := range c.rounds[round%len(c.rounds)] {
				d.Add(model.Block{Name: string(call)}, tool.Result{Text: "same"}, false, c.took)
			}
			remark, err := d.EndRound()
			if remark != "" {
				remarkAt = round
			}
			if err != nil {
				stopAt = round
			}
		}
		if remarkAt != c.remark || stopAt != c.stopAt {
			t.Errorf("%s: got a remark in round %d and a stop in %d, want %d and %d", name, remarkAt, stopAt, c.remark, c.stopAt)
		}
	}
}
