// Package retryafter reads how long an HTTP server wants to be left alone.
//
// It is for kcode's own modules, and may change in any release.
package retryafter

import (
	"net/http"
	"strconv"
	"time"
)

// longest keeps an absurd wait from overflowing a duration.
const longest = 365 * 24 * time.Hour

// Parse reads Retry-After, which holds seconds or a date, or the Retry-After-Ms that model services
// send beside it. ok is false if neither can be read. A date in the past is a wait of 0.
func Parse(header http.Header) (wait time.Duration, ok bool) {
	if wait, ok := count(header.Get("Retry-After-Ms"), time.Millisecond); ok {
		return wait, true
	}
	text := header.Get("Retry-After")
	if at, err := http.ParseTime(text); err == nil {
		return min(max(time.Until(at), 0), longest), true
	}
	return count(text, time.Second)
}

func count(text string, unit time.Duration) (time.Duration, bool) {
	n, err := strconv.ParseFloat(text, 64)
	if err == nil && n >= 0 {
		return time.Duration(min(n*float64(unit), float64(longest))), true
	}
	return 0, false
}
