package daemoncmd

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestAnEventWriterPassesAllOnOrGivesUp(t *testing.T) {
	var got strings.Builder
	o := newEventWriter(&got)
	fmt.Fprint(o, "last words")
	o.drain()
	if got.String() != "last words" {
		t.Errorf("got %q", got.String())
	}

	unread, stuck := io.Pipe()
	defer unread.Close()
	o = newEventWriter(stuck)
	fmt.Fprint(o, "first")
	o.giveUpAfter(0)
	if _, err := fmt.Fprint(o, "second"); err == nil {
		t.Error("a write that nobody read succeeded")
	}
	o.drain()
}
