//go:build !windows

package awake

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"kcode.invalid/kcode.git/core/internal/proc"
	"kcode.invalid/kcode.git/core/internal/spill"
	"kcode.invalid/kcode.git/core/support/plain"
)

// inhibit has the system's helper run cat on a pipe, which ends even if this process is killed.
func inhibit(environ []string, failed func(error)) (release func()) {
	cmd := exec.Command("systemd-inhibit", "--what=idle:sleep", "--who=kcode", "--why=A turn is running", "cat")
	if runtime.GOOS == "darwin" {
		cmd = exec.Command("caffeinate", "-i", "cat")
	}
	r, w, err := os.Pipe()
	if err != nil {
		failed(err)
		return func() {}
	}
	defer r.Close()
	said := &spill.Buffer{Limit: 1000}
	cmd.Env, cmd.Stdin, cmd.Stderr = environ, r, said
	helper, err := proc.Start(cmd)
	if err != nil {
		w.Close()
		failed(err)
		return func() {}
	}
	return func() {
		select {
		case <-helper.Exited():
			failed(fmt.Errorf("%s failed: %s", cmd.Args[0], plain.Line(said.Finish())))
		default:
		}
		w.Close()
		helper.Stop()
	}
}
