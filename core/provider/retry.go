package provider

import (
	"fmt"
	"math/rand/v2"
	"time"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/wire"
)

const (
	firstWait      = 500 * time.Millisecond
	longestBackoff = 8 * time.Second
	// longestWait is the most that a service may ask for. Past it, the user should decide.
	longestWait = time.Minute

	// usualRetries is the default of requests.max_retries. Unless the user has set fewer, a busy service
	// gets busyRetries, whose waits add up to about busyPatience.
	usualRetries = 4
	busyRetries  = 12
	busyPatience = time.Minute
)

// retries decides whether and when a failed request is sent again unchanged.
type retries struct {
	limit  int // the setting
	made   int
	waited time.Duration
}

// next returns the retry to make after f, or the error to give up with.
func (r *retries) next(f *failure) (*model.Retry, error) {
	if f.kind != wire.Transient && f.kind != wire.Busy {
		return nil, f
	}
	limit := r.limit
	if f.kind == wire.Busy && limit >= usualRetries && r.waited < busyPatience {
		limit = max(limit, busyRetries)
	}
	if r.made >= limit {
		f.remedy = model.ErrUnavailable
		if r.made > 0 {
			f.message += fmt.Sprintf("; gave up after %d attempts", r.made+1)
		}
		return nil, f
	}
	wait := min(firstWait<<min(r.made, 8), longestBackoff)
	wait -= rand.N(wait / 4)
	// A service that has been wrong about a short wait this often gets the longer of the two.
	if f.asked && (r.made < r.limit || f.wait == 0 || f.wait > wait) {
		wait = f.wait
	}
	r.made++
	r.waited += wait
	return &model.Retry{Attempt: r.made, Of: limit, Wait: wait, Cause: f}, nil
}
