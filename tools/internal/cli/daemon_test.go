package cli

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestAnOutletPassesAllOnOrGivesUp(t *testing.T) {
	var got strings.Builder
	o := newOutlet(&got)
	fmt.Fprint(o, "last words")
	o.drain()
	if got.String() != "last words" {
		t.Errorf("got %q", got.String())
	}

	unread, stuck := io.Pipe()
	defer unread.Close()
	o = newOutlet(stuck)
	fmt.Fprint(o, "first")
	o.giveUpAfter(0)
	if _, err := fmt.Fprint(o, "second"); err == nil {
		t.Error("a write that nobody read succeeded")
	}
	o.drain()
}
