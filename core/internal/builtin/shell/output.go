package shell

import (
	"strings"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/internal/spill"
	"kcode.invalid/kcode.git/core/support/plain"
)

const (
	// maxText bounds what the model reads of a command's output. The rest is in a file.
	maxText = 16_000
	// maxStream bounds stdout and stderr in the structured result, which programs parse.
	maxStream = 1 << 20
	// A flood is not shown in full: nobody could read it, and it would crowd out other events.
	progressBytes, progressPeriod = 64 << 10, 100 * time.Millisecond
)

// output collects what a command prints, in constant memory.
type output struct {
	stdout, stderr stream

	mu sync.Mutex
	// unread is both streams in the order of arrival, which reach it through folder.
	unread spill.Buffer
	folder redrawFolder
	// tail is the end of both streams, read or not.
	tail []byte
	// unreadSize counts the bytes of tail that have not been read, and expected holds what calls wait for.
	unreadSize int
	expected   []*expectation
	// watched is set while a call waits for the command.
	watched  bool
	progress func(string)
	period   time.Time
	shown    int
}

type stream struct {
	output *output
	kept   spill.Buffer
	// partial is the start of a character whose end has not arrived.
	partial []byte
}

// newOutput takes the call's [tool.Call.MaxText].
func newOutput(dir string, callLimit int) *output {
	const notes = 400 // what a result says besides the output
	o := &output{unread: spill.Buffer{Dir: dir, Limit: maxText, MostlyEnd: true}}
	if callLimit > 0 {
		o.unread.Limit = min(maxText, callLimit-notes)
	}
	o.folder.to = &o.unread
	o.stdout = stream{output: o, kept: spill.Buffer{Limit: maxStream}}
	o.stderr = o.stdout
	return o
}

// watch keeps each stream apart for the result, and passes what comes to progress unless that is nil.
func (o *output) watch(progress func(string)) { o.watched, o.progress = true, progress }

func (s *stream) Write(p []byte) (int, error) {
	o := s.output
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.watched {
		_, _ = s.kept.Write(p)
	}
	o.keepTail(p)
	o.unreadSize = min(o.unreadSize+len(p), maxTail)
	for _, e := range o.expected {
		e.search(p)
	}
	n, err := o.folder.Write(p)
	if o.progress != nil {
		s.show(p) // last, so that a listener's panic loses no output
	}
	return n, err
}

func (s *stream) show(p []byte) {
	o := s.output
	if now := time.Now(); now.Sub(o.period) > progressPeriod {
		o.period, o.shown = now, 0
	}
	if o.shown >= progressBytes {
		s.partial = nil
		return
	}
	o.shown += len(p)
	p = append(s.partial, p...)
	whole := spill.WholeRunes(p)
	s.partial = p[len(whole):]
	if len(whole) > 0 {
		o.progress(string(whole))
	}
}

// take returns what has been printed since it was last called.
func (o *output) take() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.folder.Flush()
	o.unreadSize = 0
	// One byte for any invalid run, so that the text stays within its bound.
	return plain.Text(strings.ToValidUTF8(o.unread.Finish(), "?"))
}

// detach ends the watch, and returns the output so far, whole and by stream.
func (o *output) detach() (string, bashResult) {
	o.mu.Lock()
	o.watched, o.progress = false, nil
	streams := bashResult{Stdout: o.stdout.kept.Finish(), Stderr: o.stderr.kept.Finish()}
	o.mu.Unlock()
	return o.take(), streams
}
