package proc

import (
	"errors"
	"os"
	"os/exec"
)

// Restriction is what the kernel is to enforce on a program and all that it starts.
type Restriction struct {
	// Ruleset is a Landlock ruleset.
	Ruleset *os.File
	// Filter is a seccomp program, as the kernel reads it. It must let a thread fork, exec and exit without a notification.
	Filter []byte
}

// StartRestricted is [Start] under a restriction. It returns the filter's listener, which the caller must
// serve and close. It needs [Main], and never starts a program without the whole restriction.
func StartRestricted(cmd *exec.Cmd, restriction Restriction) (g *Group, listener *os.File, err error) {
	if !HasKeeper() || len(restriction.Filter) == 0 {
		return nil, nil, errors.New("a restricted program needs a keeper and a filter")
	}
	g, err = start(cmd, func(cmd *exec.Cmd) (t tree, err error) {
		t, listener, err = startKept(cmd, restriction)
		return t, err
	})
	return g, listener, err
}
