package sandbox

import (
	"context"
	"time"
)

// Expiry returns a channel that is closed once the program has run for a time from now, not counting its waits for the
// user, and a function that gives the timing up. A nil run is that of a program outside the sandbox, which never waits.
func (r *Run) Expiry(limit time.Duration) (expired <-chan struct{}, cancel func()) {
	waited := func() time.Duration { return 0 }
	if r != nil {
		waited = r.Waited
	}
	ctx, cancel := context.WithCancel(context.Background())
	over := make(chan struct{})
	started, waitedBefore := time.Now(), waited()
	go func() {
		for left := limit; left > 0; left = limit - time.Since(started) + waited() - waitedBefore {
			select {
			case <-time.After(max(left, min(limit, 50*time.Millisecond))): // with the clock stopped, left stays as it is
			case <-ctx.Done():
				return
			}
		}
		close(over)
	}()
	return over, cancel
}
