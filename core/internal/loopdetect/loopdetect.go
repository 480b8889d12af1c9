// Package loopdetect notices a model that repeats itself.
package loopdetect

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/tool"
)

// repeatLimits say at which repeat of a call the model gets a remark, and at which the turn stops.
type repeatLimits struct{ remark, stop int }

var (
	// sameFailure is a call that fails with the same result.
	sameFailure = repeatLimits{remark: 3, stop: 10}
	// anyFailure is one that fails with other results. It may be getting somewhere, or only printing the time.
	anyFailure = repeatLimits{remark: 10, stop: 50}
	// sameSuccess is one that succeeds with the same result, with no other call between. It may be waiting for something.
	sameSuccess = repeatLimits{remark: 3}
)

// Detector notices a model that is stuck, and would spend without end if nobody is watching.
// Its methods are safe for concurrent use.
type Detector struct {
	mu sync.Mutex
	// failures counts, by call and by call with result, the failures since the last call that may have changed something.
	failures map[digest]int
	// counted holds the calls of this round. Several alike in one reply are one try.
	counted map[digest]bool
	// last is the latest call with its result, which has come that many rounds in a row.
	last    digest
	streak  int
	remark  string
	stopped error
}

type digest = [sha256.Size]byte

// Add takes a call that has run. readOnly says that its tool changes nothing.
func (d *Detector) Add(call model.Block, result tool.Result, readOnly bool) {
	asked := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s", call.Name, sorted(call.Args), call.Malformed))
	answered := sha256.Sum256(append(asked[:], result.Text...))
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failures == nil {
		d.failures, d.counted = map[digest]int{}, map[digest]bool{}
	}
	if d.counted[asked] {
		return
	}
	d.counted[asked] = true
	if answered != d.last {
		d.last, d.streak = answered, 0
	}
	d.streak++
	if result.Failed() {
		d.failures[asked]++
		d.failures[answered]++
		d.judge(call.Name, d.failures[asked], anyFailure)
		d.judge(call.Name, d.failures[answered], sameFailure)
		return
	}
	if !readOnly {
		clear(d.failures)
	}
	if d.streak == sameSuccess.remark {
		d.remark = fmt.Sprintf("You have made the same call of %.64q %d times, with the same result. "+
			"Unless you are waiting for it to change, take the next step, or give your answer.", call.Name, d.streak)
	}
}

func (d *Detector) judge(name string, failures int, limits repeatLimits) {
	switch failures {
	case limits.remark:
		d.remark = fmt.Sprintf("The same call of %.64q has now failed %d times, and nothing has changed in between. "+
			"Do not repeat it: find the cause, try another way, or say what stands in your way.", name, failures)
	case limits.stop:
		d.stopped = fmt.Errorf("stopped, as the model made the same failing call of %.64q %d times; "+
			"tell it what to do instead, or try another model", name, failures)
	}
}

// EndRound returns what to tell the model about the round's calls, or the error that ends the turn.
func (d *Detector) EndRound() (remark string, _ error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	clear(d.counted)
	remark, d.remark = d.remark, ""
	return remark, d.stopped
}

// sorted returns arguments with their keys in order. Ollama gives those of the same call in any order.
func sorted(args json.RawMessage) []byte {
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return args
	}
	text, _ := json.Marshal(value) // It was JSON a moment ago.
	return text
}
