package access

import (
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/internal/shell"
	"kcode.invalid/kcode.git/core/support/wildcard"
	"kcode.invalid/kcode.git/core/tool"
)

// request is an effect while it is judged. One with no Kind stands for a call that declares nothing.
type request struct {
	tool.Effect
	// script parses a command, once.
	script func() *shell.Script
}

func newRequest(effect tool.Effect) *request {
	req := &request{Effect: effect}
	if effect.Kind == tool.Exec {
		req.script = sync.OnceValue(func() *shell.Script { return shell.Parse(effect.Target) })
	}
	return req
}

func (r *request) isFile() bool { return r.Kind == tool.Read || r.Kind == tool.Write }

// paths returns the file, and the link that it was named by.
func (r *request) paths() []string {
	if r.Link == "" {
		return []string{r.Target}
	}
	return []string{r.Target, r.Link}
}

// reaches reports whether a fetch or a connection goes to an address that the pattern matches.
func (r *request) reaches(pattern string) bool {
	switch {
	case r.Kind == tool.Fetch:
		return matchURL(pattern, r.Target)
	case strings.HasPrefix(r.Target, unixPrefix):
		return strings.HasPrefix(pattern, unixPrefix) && wildcard.Match(pattern, r.Target)
	}
	return matchURL(pattern, "//"+r.Target)
}
