package shell

import (
	"bytes"
	"fmt"
	"io"
)

// maxRedrawn is the longest line that is held back in case it is redrawn. No progress bar is longer.
const maxRedrawn = 4096

// redrawFolder passes on only the last state of a line that is redrawn with carriage returns, as a
// progress bar is. It ignores the errors of its writer.
type redrawFolder struct {
	to io.Writer
	// line is the current line as it stands, and returned says that a carriage return has followed it.
	line     []byte
	returned bool
	redraws  int
}

func (f *redrawFolder) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if len(f.line) == 0 && f.redraws == 0 { // Whole lines without a carriage return need no copy.
			plain, _, _ := bytes.Cut(rest, []byte("\r"))
			whole := plain[:bytes.LastIndexByte(plain, '\n')+1]
			_, _ = f.to.Write(whole)
			rest = rest[len(whole):]
		}
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			f.draw(rest)
			break
		}
		f.draw(rest[:end])
		if rest[end] == '\n' {
			f.Flush()
			_, _ = f.to.Write(rest[end : end+1])
		} else {
			f.returned = true
		}
		rest = rest[end+1:]
	}
	return len(p), nil
}

func (f *redrawFolder) draw(text []byte) {
	if len(text) == 0 {
		return
	}
	if f.returned && len(f.line) > 0 {
		f.line, f.redraws = f.line[:0], f.redraws+1
	}
	f.line, f.returned = append(f.line, text...), false
	if len(f.line) > maxRedrawn {
		f.Flush()
	}
}

// Flush passes on the current line, though it has not ended.
func (f *redrawFolder) Flush() {
	_, _ = f.to.Write(f.line)
	// A file with old line ends looks like a progress bar too, so a reader is told that there was more.
	if f.redraws > 1 {
		fmt.Fprintf(f.to, " [redrawn %d times with \\r]", f.redraws)
	}
	f.line, f.returned, f.redraws = f.line[:0], false, 0
}
