package proc

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/internal/bug"
)

// streams carries a group's input and output, where those are not files already.
type streams struct {
	outputs []*pipe
	// input is our end of the program's input, and source what is copied into it.
	input     *os.File
	source    io.Reader
	childEnds []*os.File
	// copying counts the goroutines that deliver output.
	copying sync.WaitGroup
}

// pipe carries one output of the group.
type pipe struct {
	file  *os.File
	to    io.Writer
	ended chan struct{}
	// mu makes a read and its delivery one step.
	mu sync.Mutex
}

// connect replaces each stream of cmd that is not a file with a pipe.
func (s *streams) connect(cmd *exec.Cmd) error {
	if _, isFile := cmd.Stdin.(*os.File); cmd.Stdin != nil && !isFile {
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		s.input, s.source = w, cmd.Stdin
		s.childEnds = append(s.childEnds, r)
		cmd.Stdin = r
	}
	for _, output := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		if _, isFile := (*output).(*os.File); *output == nil || isFile {
			continue
		}
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		s.outputs = append(s.outputs, &pipe{file: r, to: shielded{*output}, ended: make(chan struct{})})
		s.childEnds = append(s.childEnds, w)
		*output = w
	}
	return nil
}

func (s *streams) closeChildEnds() {
	for _, file := range s.childEnds {
		file.Close()
	}
}

func (s *streams) startCopying() {
	for _, p := range s.outputs {
		s.copying.Go(p.copy)
	}
	if s.input != nil {
		go func() {
			_, _ = io.Copy(s.input, s.source) // the program need not read it all
			s.input.Close()
		}()
	}
}

// flush delivers what the outputs hold now, and reports whether they have all ended.
func (s *streams) flush() (ended bool) {
	ended = true
	for _, p := range s.outputs {
		ended = p.flush() && ended
	}
	return ended
}

func (s *streams) endWithin(limit time.Duration) bool {
	late := time.After(limit)
	for _, p := range s.outputs {
		select {
		case <-p.ended:
		case <-late:
			return false
		}
	}
	return true
}

func (s *streams) close() {
	for _, p := range s.outputs {
		p.file.Close()
	}
	if s.input != nil {
		s.input.Close()
	}
}

// shielded keeps a writer's panic, on a goroutine that its owner cannot guard, from ending the process.
type shielded struct{ to io.Writer }

func (s shielded) Write(p []byte) (int, error) {
	_ = bug.Run("a writer", func() error {
		_, err := s.to.Write(p)
		return err
	})
	return len(p), nil
}
