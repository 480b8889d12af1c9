package plugincmd

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheProgressLineAddsUpTransfers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		line := &progressLine{out: &out}
		line.clear() // nothing is drawn yet
		line.show("a", 1<<20, 2<<20)
		line.show("b", 0, 2<<20) // too soon
		time.Sleep(time.Second)
		line.show("b", 1<<19, 2<<20)
		line.show("a", 2<<20, 2<<20) // an end is always drawn
		line.clear()
		want := "|[============            ] 1.0 of 2.0 MB|[=========               ] 1.5 of 4.0 MB" +
			"|[===============         ] 2.5 of 4.0 MB|"
		if got := strings.ReplaceAll(out.String(), "\r\x1b[K", "|"); got != want {
			t.Errorf("got %q", got)
		}
	})
}
