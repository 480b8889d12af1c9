package daemoncmd

import (
	"context"
	"io"
	"time"
)

// eventWriter passes the daemon's events on to a stream, and can give that up, so that a reader who
// has stopped reading cannot keep the daemon from ending.
type eventWriter struct {
	*io.PipeWriter
	// done ends once everything has been passed on, or given up.
	done context.Context
	end  context.CancelFunc
}

func newEventWriter(to io.Writer) eventWriter {
	out, in := io.Pipe()
	w := eventWriter{PipeWriter: in}
	w.done, w.end = context.WithCancel(context.Background())
	context.AfterFunc(w.done, func() { out.Close() })
	go func() { // if the reader never comes back, it ends with the program
		defer w.end()
		_, _ = io.Copy(to, out) // the daemon works on without a reader
	}()
	return w
}

func (w eventWriter) giveUpAfter(timeout time.Duration) { time.AfterFunc(timeout, w.end) }

// drain returns when what was written has been passed on, or given up.
func (w eventWriter) drain() {
	w.Close()
	<-w.done.Done()
}
