package paste

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// limited gives at most size bytes a read.
type limited struct {
	io.Reader
	size int
}

func (l limited) Read(p []byte) (int, error) { return l.Reader.Read(p[:min(len(p), l.size)]) }

func FuzzNothingIsLostHoweverTheInputIsCut(f *testing.F) {
	for size := range uint8(9) {
		f.Add("a"+startMark+"one\r\x1b[20\x1b\ufffd é\x1b"+endMark+"\r\x1b\x1b"+startMark+startMark+endMark+"z", size)
	}
	f.Add(strings.Repeat(startMark+endMark, 100), uint8(255))
	f.Add(endMark+"x"+startMark+"never ends", uint8(255))
	whole := regexp.MustCompile(`(?s)\x1b\[200~.*?(\x1b\[201~|$)`)
	f.Fuzz(func(t *testing.T, input string, size uint8) {
		var s splitter
		var passed []byte
		from, p := limited{strings.NewReader(input), int(size) + 1}, make([]byte, 256)
		for {
			n, err := s.read(from, p)
			passed = append(passed, p[:n]...)
			if errors.Is(err, io.EOF) {
				break
			}
		}
		got := whole.ReplaceAllStringFunc(string(passed), func(paste string) string {
			standIn, ended := strings.CutSuffix(paste[len(startMark):], endMark)
			if !ended {
				return paste + strings.Join(s.pieces, "")
			}
			if _, held := s.ended[standIn]; !held {
				t.Errorf("the text %q was passed on", standIn)
			}
			return startMark + s.take(standIn) + endMark
		})
		if got != input || len(s.ended) > 0 {
			t.Errorf("got %q with %d pastes left, want %q", got, len(s.ended), input)
		}
	})
}

func TestAProgramGetsTheTerminalItself(t *testing.T) {
	command := Command{&exec.Cmd{}}
	command.SetStdin(NewInput(os.Stdin))
	if command.Stdin != os.Stdin {
		t.Errorf("got a %T", command.Stdin)
	}
}
