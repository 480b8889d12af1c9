package shell

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/internal/sandbox"
	"kcode.invalid/kcode.git/core/tool"
)

// This file is what differs for a command in the sandbox.

// Sandbox is the host's part in running a command confined.
type Sandbox struct {
	// Expected says that commands will most likely be confined, so that the model is told the rules.
	Expected bool
	// Prepare readies the sandbox for a call that is Confined.
	Prepare func(ctx context.Context, call tool.Call, command string, environ []string) (*sandbox.Run, error)
	// Refused hears of each refusal that made a call fail.
	Refused func(ctx context.Context, call tool.Call, refusal sandbox.Refusal)
}

const sandboxRules = "Commands run in a sandbox: they may read the project and toolchains, and write $TMPDIR, caches and build output. " +
	"Other edits, git commits, secrets, the home folder and hosts (by HTTP proxy only) need the user's permission, " +
	"which is asked as it runs. " +
	"Never work around a refusal. Only for what cannot work confined (ssh, sudo, docker), give the reason in unconfined."

// reasonToLeave is the tool's Unconfined.
func reasonToLeave(call tool.Call) string {
	var args bashArgs
	_ = json.Unmarshal(call.Args, &args) // they have been validated
	return strings.TrimSpace(args.Unconfined)
}

// maxShown is how many refusals a result names.
const maxShown = 5

// withRefusals adds what the sandbox has refused a command to its output, and reports whether that makes
// the result an error. A build is often refused something that it does well without, so the lesser
// refusals count only if the command has failed, and are otherwise named only if it has complained.
func (s *Set) withRefusals(ctx context.Context, j *job, output string, failed bool) (text string, isError bool) {
	if j.confined == nil {
		return output, false
	}
	text = output
	shown := 0
	for _, refusal := range j.confined.TakeRefusals() {
		counts := refusal.Weight == sandbox.Grave || refusal.Weight == sandbox.Suspect && failed
		complained := refusal.Name != "" && strings.Contains(output, refusal.Name)
		if !counts && !failed && !complained {
			continue
		}
		isError = isError || counts
		shown++
		if shown > maxShown {
			continue
		}
		text = builtin.WithNote(text, refusal.String())
		if counts {
			s.options.Sandbox.Refused(ctx, j.call, refusal)
		}
	}
	if shown > maxShown {
		text = builtin.WithNote(text, "the sandbox refused more besides")
	}
	return text, isError
}

// expiry returns a channel that is closed once a command has run for a time, not counting its waits for the
// user, and a function that gives the timing up.
func (j *job) expiry(limit time.Duration) (expired <-chan struct{}, cancel func()) {
	ctx, cancel := context.WithCancel(context.Background())
	over := make(chan struct{})
	waitedBefore := j.waited()
	started := time.Now()
	go func() {
		for left := limit; left > 0; left = limit - time.Since(started) + j.waited() - waitedBefore {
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

func (j *job) waited() time.Duration {
	if j.confined == nil {
		return 0
	}
	return j.confined.Waited()
}
