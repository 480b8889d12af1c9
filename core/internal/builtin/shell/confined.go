package shell

import (
	"context"
	"encoding/json"
	"strings"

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
