package prompt

import (
	"strconv"
	"strings"
)

// CutLines splits a mention such as a.go:8-12, a.go:8, a.go#8-12 or a.go#L8-L12 into its path and its lines.
// Without such an ending, first is 0.
func CutLines(mention string) (path string, first, last int) {
	at := strings.LastIndexAny(mention, "#:")
	if at <= 0 {
		return mention, 0, 0
	}
	from, to, isRange := strings.Cut(strings.ReplaceAll(mention[at+1:], "L", ""), "-")
	if !isRange {
		to = from
	}
	a, errA := strconv.ParseUint(from, 10, 30)
	b, errB := strconv.ParseUint(to, 10, 30)
	if errA != nil || errB != nil {
		return mention, 0, 0
	}
	return mention[:at], max(int(min(a, b)), 1), max(int(max(a, b)), 1)
}
