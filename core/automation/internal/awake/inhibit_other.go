//go:build !windows

package awake

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"kcode.invalid/kcode.git/core/internal/proc"
	"kcode.invalid/kcode.git/core/internal/spill"
	"kcode.invalid/kcode.git/core/plain"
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
	said := &spill.Buffer{Limit: 1000}
	cmd.Env, cmd.Stdin, cmd.Stderr = environ, r, said
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer r.Close()
		if code, err := proc.Run(ctx, cmd); err != nil && ctx.Err() == nil {
			failed(err)
		} else if code != 0 {
			failed(fmt.Errorf("%s failed: %s", cmd.Args[0], plain.Line(said.Finish())))
		}
	}()
	return func() {
		w.Close()
		cancel()
		<-done
	}
}
