package proc

import (
	"io"
	"time"
)

func (p *pipe) copy() {
	defer close(p.ended)
	_, _ = io.Copy(p.to, p.file)
}

// flush waits briefly for the pipe's end, since a pipe cannot be read without blocking.
func (p *pipe) flush() bool {
	select {
	case <-p.ended:
		return true
	case <-time.After(grace):
		return false
	}
}
