package core

import (
	"bytes"
	"fmt"
	"slices"
	"sync/atomic"

	"kcode.invalid/kcode.git/core/model"
)

// maxRepeats is how many rounds in a row may make the same calls, with nothing but errors to show for it.
const maxRepeats = 10

// loopDetector notices a model that is stuck, and would spend without end if nobody is watching.
type loopDetector struct {
	// progress is set by any call of the round that is no error.
	progress atomic.Bool
	last     []model.Block
	rounds   int
}

// check takes the calls of a round that has run.
func (d *loopDetector) check(calls []model.Block) error {
	if !slices.EqualFunc(d.last, calls, func(a, b model.Block) bool { return a.Name == b.Name && bytes.Equal(a.Args, b.Args) }) {
		d.rounds = 0
	}
	d.last, d.rounds = calls, d.rounds+1
	if d.progress.Swap(false) || len(calls) == 0 {
		d.rounds = 0
	}
	if d.rounds < maxRepeats {
		return nil
	}
	return fmt.Errorf("stopped, as the model made the same failing call of %.64q %d times in a row; tell it what to do instead, or try another model", calls[0].Name, maxRepeats)
}
