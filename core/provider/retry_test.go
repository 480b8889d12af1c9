package provider

import (
	"errors"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/wire"
)

func TestHowLongAFailureIsRetried(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		limit       int
		failure     failure
		least, most time.Duration
	}{
		"a broken connection":       {4, failure{kind: wire.Transient}, 5 * s, 8 * s},
		"an overloaded service":     {4, failure{kind: wire.Busy}, 53 * s, 70 * s},
		"one that asks for 1 s":     {4, failure{kind: wire.Busy, asked: true, wait: s}, 50 * s, 70 * s},
		"one that asks for 50 s":    {4, failure{kind: wire.Busy, asked: true, wait: 50 * s}, 200 * s, 200 * s},
		"a user who wants one more": {1, failure{kind: wire.Busy}, s / 4, s / 2},
		"a user who wants none":     {0, failure{kind: wire.Busy}, 0, 0},
	} {
		r := retries{limit: c.limit}
		var err error
		for err == nil {
			_, err = r.next(new(c.failure))
		}
		if r.waited < c.least || r.waited > c.most || !errors.Is(err, model.ErrUnavailable) {
			t.Errorf("%s: gave up after %s with %v", name, r.waited, err)
		}
	}
}
