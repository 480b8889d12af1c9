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

// rut notices a model that is stuck, and would spend without end if nobody is watching.
type rut struct {
	// progress is set by any call of the round that is no error.
	progress atomic.Bool
	last     []model.Block
	rounds   int
}

// check takes the calls of a round that has run.
func (r *rut) check(calls []model.Block) error {
	if !slices.EqualFunc(r.last, calls, func(a, b model.Block) bool { return a.Name == b.Name && bytes.Equal(a.Args, b.Args) }) {
		r.rounds = 0
	}
	r.last, r.rounds = calls, r.rounds+1
	if r.progress.Swap(false) || len(calls) == 0 {
		r.rounds = 0
	}
	if r.rounds < maxRepeats {
		return nil
	}
	return fmt.Errorf("stopped, as the model made the same failing call of %.64q %d times in a row; tell it what to do instead, or try another model", calls[0].Name, maxRepeats)
}
