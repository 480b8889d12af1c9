// Package loopdetect notices a model that repeats itself.
package loopdetect

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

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
	// sameRound is a round with the calls and the results of the one before. It may be looking for a change that is slow to come.
	sameRound = repeatLimits{remark: 3, stop: 50}
	// sameCycle is a few rounds that come again in the same order, with the same results. A flaky test is hunted like that.
	sameCycle = repeatLimits{remark: 30, stop: 50}
)

// longestCycle is the most rounds in a cycle that is noticed.
const longestCycle = 4

// waiting is how long a call takes that counts as a wait. A model may repeat that for as long as it likes.
const waiting = time.Second

// Detector notices a model that is stuck, and would spend without end if nobody is watching.
// Its methods are safe for concurrent use.
type Detector struct {
	mu sync.Mutex
	// failures counts, by call and by call with result, the failures since the last call that may have changed something.
	failures map[digest]int
	// round holds each call of this round, with its result. Several alike in one reply are one try.
	round map[digest]digest
	// waited says that a call of this round was a wait.
	waited bool
	// earlier holds the rounds that ended last, the latest first.
	earlier [longestCycle]earlierRound
	remark  string
	stopped error
}

// earlierRound is the round at some distance before the present one.
type earlierRound struct {
	calls map[digest]digest
	// matches is how many rounds in a row, with no wait, have been like the one at that distance before them.
	matches int
}

type digest = [sha256.Size]byte

// Add takes a call that has run. readOnly says that its tool changes nothing.
func (d *Detector) Add(call model.Block, result tool.Result, readOnly bool, took time.Duration) {
	asked := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s", call.Name, sorted(call.Args), call.Malformed))
	answered := sha256.Sum256(append(asked[:], result.Text...))
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failures == nil {
		d.failures = map[digest]int{}
	}
	if d.round == nil {
		d.round = map[digest]digest{}
	}
	d.waited = d.waited || took >= waiting
	if _, counted := d.round[asked]; counted {
		return
	}
	d.round[asked] = answered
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
	d.judgeRound()
	d.round, d.waited = nil, false
	remark, d.remark = d.remark, ""
	return remark, d.stopped
}

func (d *Detector) judgeRound() {
	next := d.round
	for i := range d.earlier {
		earlier, length := &d.earlier[i], i+1
		earlier.matches++
		if d.waited || !maps.Equal(d.round, earlier.calls) {
			earlier.matches = 0
		}
		earlier.calls, next = next, earlier.calls
		switch {
		case length == 1:
			d.judgeRepeats(earlier.matches+1, sameRound)
		case earlier.matches%length == 0 && !d.hasShorterCycle(length):
			d.judgeRepeats(earlier.matches/length+1, sameCycle)
		}
	}
}

// hasShorterCycle reports whether the repeats of a cycle of some length are those of a shorter one, and so counted already.
func (d *Detector) hasShorterCycle(length int) bool {
	return slices.ContainsFunc(d.earlier[:length-1], func(e earlierRound) bool { return e.matches >= d.earlier[length-1].matches })
}

func (d *Detector) judgeRepeats(times int, limits repeatLimits) {
	switch {
	case times == limits.stop && d.stopped == nil:
		d.stopped = fmt.Errorf("stopped, as the model made the same calls with the same results %d times in a row; "+
			"tell it what to do instead, or try another model", times)
	case times == limits.remark && d.remark == "":
		d.remark = fmt.Sprintf("You have made the same calls %d times in a row, with the same results. "+
			"Take the next step, or give your answer. If you are waiting for a change, sleep between tries.", times)
	}
}

// sorted returns arguments with their keys in order, since a call is the same in any. Ollama shuffles them at each reply.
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
