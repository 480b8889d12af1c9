// Package paste takes pasted text out of the terminal's input, and hands it to the model whole.
//
// Bubble Tea would decode a paste as one key for each character, which for a long one takes seconds and
// twenty times its size in memory. So it gets only a stand-in between the terminal's marks.
package paste

import (
	"bytes"
	"crypto/rand"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"
)

const (
	startMark = "\x1b[200~"
	endMark   = "\x1b[201~"
)

// Input is a terminal for [tea.WithInput]. The program must have [Input.Restore] as its filter.
type Input struct {
	*os.File
	splitter splitter
}

// NewInput reads from terminal.
func NewInput(terminal *os.File) *Input { return &Input{File: terminal} }

// Read returns nothing, and no error, for a read that held only pasted text.
func (in *Input) Read(p []byte) (int, error) { return in.splitter.read(in.File, p) }

// Restore gives a paste its text back.
func (in *Input) Restore(_ tea.Model, msg tea.Msg) tea.Msg {
	if pasted, ok := msg.(tea.PasteMsg); ok {
		pasted.Content = in.splitter.take(pasted.Content)
		return pasted
	}
	return msg
}

// splitter holds the pastes of a stream.
type splitter struct {
	// matched is how many bytes of the next mark have come.
	matched int
	pasting bool
	pieces  []string

	mu sync.Mutex
	// ended holds the text for each stand-in that is on its way to the model.
	ended map[string]string
}

// read never keeps input back, since its caller reads again only when the terminal has more. A stand-in can
// be longer than its paste, so it reads only as much as is sure to fit p with them.
func (s *splitter) read(from io.Reader, p []byte) (int, error) {
	const mostGrowth = 4 // an empty paste's 12 bytes become 38
	const oneEnd = 32    // the stand-in and the mark of a paste that began in an earlier read
	n, err := from.Read(p[:max(len(p)-oneEnd, 0)/mostGrowth])
	return copy(p, s.split(p[:n])), err
}

// split returns data with a stand-in for each paste that ends in it.
func (s *splitter) split(data []byte) (rest []byte) {
	for len(data) > 0 {
		mark := startMark
		if s.pasting {
			mark = endMark
		}
		n := s.scan(data, mark)
		if s.pasting {
			s.pieces = append(s.pieces, string(data[:n]))
		} else {
			rest = append(rest, data[:n]...)
		}
		data = data[n:]
		if s.matched < len(mark) {
			break
		}
		if s.pasting {
			rest = append(rest, s.hold()+endMark...)
		}
		s.matched, s.pasting = 0, !s.pasting
	}
	return rest
}

// scan returns the length of data up to the end of mark, or else all of it.
func (s *splitter) scan(data []byte, mark string) int {
	if s.matched == 0 && bytes.IndexByte(data, mark[0]) < 0 {
		return len(data)
	}
	for i, c := range data {
		if c != mark[s.matched] {
			s.matched = 0 // a mark's first byte is nowhere else in it
		}
		if c == mark[s.matched] {
			s.matched++
		}
		if s.matched == len(mark) {
			return i + 1
		}
	}
	return len(data)
}

// hold keeps the paste that has just ended, and returns its stand-in.
func (s *splitter) hold() string {
	text := strings.TrimSuffix(strings.Join(s.pieces, ""), endMark)
	s.pieces = nil
	standIn := rand.Text()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended == nil {
		s.ended = map[string]string{}
	}
	s.ended[standIn] = text
	return standIn
}

// take returns the text of a stand-in. Any other text is its own, as on Windows, where Bubble Tea reads the console itself.
func (s *splitter) take(standIn string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	text, ok := s.ended[standIn]
	if !ok {
		return standIn
	}
	delete(s.ended, standIn)
	return text
}

// Command is for [tea.Exec]. It gives a program the terminal itself, where [tea.ExecProcess] would give it a pipe from the [Input].
type Command struct{ *exec.Cmd }

// SetStdin implements [tea.ExecCommand].
func (c Command) SetStdin(r io.Reader) {
	c.Stdin = r
	if in, ok := r.(*Input); ok {
		c.Stdin = in.File
	}
}

// SetStdout implements [tea.ExecCommand].
func (c Command) SetStdout(w io.Writer) { c.Stdout = w }

// SetStderr implements [tea.ExecCommand].
func (c Command) SetStderr(w io.Writer) { c.Stderr = w }
