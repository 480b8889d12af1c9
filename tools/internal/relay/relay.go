// Package relay passes output on to a stream whose reader may stop reading.
package relay

import (
	"context"
	"io"
	"time"
)

// Writer passes what is written on to a stream, and can give that up, so that a reader who has stopped
// reading cannot keep the program from ending.
type Writer struct {
	*io.PipeWriter
	// done ends once everything has been passed on, or given up.
	done context.Context
	end  context.CancelFunc
}

// New returns a writer to a stream. The caller drains it.
func New(to io.Writer) Writer {
	out, in := io.Pipe()
	w := Writer{PipeWriter: in}
	w.done, w.end = context.WithCancel(context.Background())
	context.AfterFunc(w.done, func() { out.Close() })
	go func() { // if the reader never comes back, it ends with the program
		defer w.end()
		_, _ = io.Copy(to, out) // the program works on without a reader
	}()
	return w
}

// GiveUpAfter makes writes fail from then on, those that wait too.
func (w Writer) GiveUpAfter(timeout time.Duration) { time.AfterFunc(timeout, w.end) }

// Drain returns when what was written has been passed on, or given up.
func (w Writer) Drain() {
	w.Close()
	<-w.done.Done()
}
