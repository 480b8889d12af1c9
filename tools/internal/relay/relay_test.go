package relay

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestAWriterPassesAllOnOrGivesUp(t *testing.T) {
	var got strings.Builder
	o := New(&got)
	fmt.Fprint(o, "last words")
	o.Drain()
	if got.String() != "last words" {
		t.Errorf("got %q", got.String())
	}

	unread, stuck := io.Pipe()
	defer unread.Close()
	o = New(stuck)
	fmt.Fprint(o, "first")
	o.GiveUpAfter(0)
	if _, err := fmt.Fprint(o, "second"); err == nil {
		t.Error("a write that nobody read succeeded")
	}
	o.Drain()
}
