package retryafter

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
)

func TestParse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // whose clock starts with the year 2000
		for _, c := range []struct{ seconds, milliseconds, want string }{
			{"", "", "0s false"},
			{"soon", "", "0s false"},
			{"-1", "NaN", "0s false"},
			{"1.5", "", "1.5s true"},
			{"7", "250", "250ms true"},
			{"1e30", "", "8760h0m0s true"},
			{"Sat, 01 Jan 2000 00:00:20 GMT", "", "20s true"},
			{"Fri, 31 Dec 1999 00:00:00 GMT", "", "0s true"},
		} {
			if got := fmt.Sprint(Parse(http.Header{"Retry-After": {c.seconds}, "Retry-After-Ms": {c.milliseconds}})); got != c.want {
				t.Errorf("%q and %q: got %s, want %s", c.seconds, c.milliseconds, got, c.want)
			}
		}
	})
}
