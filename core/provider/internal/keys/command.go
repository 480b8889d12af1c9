package keys

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/internal/proc"
	"kcode.invalid/kcode.git/core/support/capped"
)

// commandTimeout leaves time to unlock a password manager.
const commandTimeout = time.Minute

// Command is a shell command that prints a key on its first line. It is safe for concurrent use.
type Command struct {
	line string
	// key holds the last key, or "". Taking it out is the right to run the command.
	key chan string
}

// NewCommand returns a command that has not run yet.
func NewCommand(line string) *Command {
	c := &Command{line, make(chan string, 1)}
	c.key <- ""
	return c
}

// Key returns the command's last key. It runs the command when there is none, or when that key is
// the one that a service has refused.
func (c *Command) Key(ctx context.Context, refused string) (key string, err error) {
	select {
	case key = <-c.key:
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if key == "" || key == refused {
		key, err = c.run(ctx)
	}
	c.key <- key
	return key, err
}

func (c *Command) run(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, commandTimeout, fmt.Errorf("it did not finish within %s", commandTimeout))
	defer cancel()
	cmd := exec.Command("sh", "-c", c.line)
	if runtime.GOOS == "windows" {
		cmd = exec.Command("cmd", "/C", c.line)
	}
	// This is enough to tell that a key is too long.
	stdout, stderr := capped.Buffer{Limit: 2 * MaxLength}, capped.Buffer{Limit: 2 * MaxLength}
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := proc.RunAtTerminal(ctx, cmd)
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if err != nil {
		return "", fmt.Errorf("%w: %.300q", err, bytes.TrimSpace(stderr.Bytes()))
	}
	line, _, _ := strings.Cut(strings.TrimSpace(stdout.String()), "\n")
	return Clean(line)
}
