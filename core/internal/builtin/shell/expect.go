package shell

import (
	"bytes"
	"regexp"
	"slices"
	"sync/atomic"

	"kcode.invalid/kcode.git/core/support/plain"
)

// maxLookBack is how much of an unfinished line is searched again when more of it arrives.
const maxLookBack = 4 << 10

// expectation is a pattern that a call waits for in a job's output.
type expectation struct {
	pattern *regexp.Regexp
	met     atomic.Bool
	// line is the end of the output, since the last line break.
	line []byte
}

func (e *expectation) search(p []byte) {
	if e.met.Load() {
		return
	}
	text := append(e.line, p...)
	e.met.Store(e.pattern.MatchString(plain.Text(string(text))))
	start := max(bytes.LastIndexByte(text, '\n')+1, len(text)-maxLookBack)
	e.line = bytes.Clone(text[start:])
}

// expect searches the output that has not been read yet, and all that comes until [output.forget].
func (o *output) expect(pattern *regexp.Regexp) *expectation {
	o.mu.Lock()
	defer o.mu.Unlock()
	e := &expectation{pattern: pattern}
	if unread := o.unreadTail(maxTail); len(unread) > 0 {
		e.search(unread)
	}
	o.expected = append(o.expected, e)
	return e
}

func (o *output) forget(e *expectation) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.expected = slices.DeleteFunc(o.expected, func(other *expectation) bool { return other == e })
}

// unreadTail returns at most limit bytes from the end of what has not been read. The caller holds the lock.
func (o *output) unreadTail(limit int) []byte {
	return o.tail[len(o.tail)-min(limit, o.unreadSize, len(o.tail)):]
}
