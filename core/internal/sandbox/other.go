//go:build !linux || !(amd64 || arm64)

package sandbox

import (
	"errors"
	"os/exec"
	"runtime"

	"kcode.invalid/kcode.git/core/internal/proc"
)

// Main lets copies of this program hold confined programs together. Call it once, at the top of main or
// TestMain. In such a copy it never returns; otherwise it returns at once.
func Main() { proc.Main(nil) }

// Expect is [Probe] as far as that can be told without starting a process.
func Expect() Status {
	return Status{Reason: "the sandbox needs Linux on amd64 or arm64, and this is " + runtime.GOOS + " on " + runtime.GOARCH}
}

func probe() Status { return Expect() }

type enforcer struct{}

func (*enforcer) idle() (since int, idle bool) { return 0, false }

func (*enforcer) made(string) bool { return false }

func (*enforcer) adopt(string) {}

func (*enforcer) start(*Run, *exec.Cmd) (*proc.Group, error) { return nil, errors.ErrUnsupported }
