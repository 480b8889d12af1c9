// Package confined runs the programs that kcode starts on another's behalf, with nobody watching: hooks, and
// a plugin's inline shell and servers. It bounds their time and output, and reports what the sandbox stopped.
package confined

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/internal/proc"
	"kcode.invalid/kcode.git/core/internal/sandbox"
	"kcode.invalid/kcode.git/core/support/capped"
	"kcode.invalid/kcode.git/core/support/environ"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/textfile"
)

// MaxOutput is the most that a program may print on each of its two streams.
const MaxOutput = 1 << 20

// Runner runs programs that may trust each other. The zero value is ready for use, and starts nothing.
// It is safe for concurrent use.
type Runner struct {
	box sandbox.Sandbox

	mu sync.Mutex
	// groups are those of the programs that may still have a process.
	groups map[*proc.Group]bool
	closed bool
}

// Rights say what a program may do.
type Rights struct {
	// Profile is that of its sandbox. Its Env is the program's even with Unconfined.
	sandbox.Profile
	// Environ is the rest of its environment, from which the sandbox takes the secrets out.
	Environ []string
	// Unconfined runs it with all of the user's rights.
	Unconfined bool
}

// Job is a program to run to its end.
type Job struct {
	// Command is a shell command, or with Args, which may be empty but not nil, a program.
	Command string
	Args    []string
	Dir     string
	Input   []byte
	// Timeout does not count the time that the program waits for the user.
	Timeout time.Duration
}

// Outcome is what came of a job. Its text has no control codes.
type Outcome struct {
	// ExitCode is -1 if a signal ended the program.
	ExitCode       int
	Stdout, Stderr string
	// Refusals are those that may have kept the program from doing its work.
	Refusals []sandbox.Refusal
}

var errClosed = errors.New("it has been unloaded")

// Run runs a job. It fails if that cannot start, outlasts its time or ctx, or prints too much; the outcome then
// has only the refusals. What the program leaves in the background may run for the job's time once more.
func (r *Runner) Run(ctx context.Context, rights Rights, job Job) (Outcome, error) {
	cmd, err := command(job, rights.Environ)
	if err != nil {
		return Outcome{}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	flooded := func() { cancel(fmt.Errorf("it printed more than the limit of %d MB, and was stopped", MaxOutput>>20)) }
	stdout, stderr := newStream(flooded), newStream(flooded)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(job.Input), stdout, stderr
	group, run, err := r.start(rights, cmd)
	if err != nil {
		return Outcome{}, err
	}
	if err := await(ctx, group, run, job.Timeout); err != nil {
		r.stop(group)
		return Outcome{Refusals: refusalsOf(run, true, "")}, err
	}
	if group.Running() {
		time.AfterFunc(job.Timeout, func() { r.stop(group) })
	} else {
		r.stop(group)
	}
	outcome := Outcome{ExitCode: group.Status().Code, Stdout: stdout.text(), Stderr: stderr.text()}
	if group.Status().Signal != 0 {
		outcome.ExitCode = -1
	}
	outcome.Refusals = refusalsOf(run, outcome.ExitCode != 0, outcome.Stdout+outcome.Stderr)
	return outcome, nil
}

func command(job Job, env []string) (*exec.Cmd, error) {
	programs, args := []string{job.Command}, job.Args
	if job.Args == nil {
		programs, args = []string{"bash", "sh"}, []string{"-c", "--", job.Command}
	}
	for _, program := range programs {
		if path := find(program, job.Dir, env); path != "" {
			cmd := exec.Command(path, args...)
			cmd.Dir = job.Dir
			return cmd, nil
		}
	}
	return nil, fmt.Errorf("there is no program %s that may be run", plain.Clip(programs[0], 200))
}

// find looks on the PATH of env, which need not be this process's. It returns "" if there is no such program.
func find(program, dir string, env []string) string {
	folders := filepath.SplitList(environ.Get(env, "PATH"))
	switch {
	case filepath.IsAbs(program):
		folders = []string{""}
	case filepath.Base(program) != program:
		folders = []string{dir}
	}
	for _, folder := range folders {
		if path, err := exec.LookPath(filepath.Join(folder, program)); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// start returns a nil run for a program that is unconfined.
func (r *Runner) start(rights Rights, cmd *exec.Cmd) (group *proc.Group, run *sandbox.Run, err error) {
	r.mu.Lock()
	closed := r.closed
	r.mu.Unlock()
	switch {
	case closed:
		return nil, nil, errClosed
	case rights.Unconfined:
		cmd.Env = append(append([]string{}, rights.Environ...), rights.Env...)
		group, err = proc.Start(cmd)
	default:
		if run, err = r.box.Prepare(rights.Profile, rights.Environ); err == nil {
			group, err = run.Start(cmd)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	r.mu.Lock()
	if r.groups == nil {
		r.groups = map[*proc.Group]bool{}
	}
	r.groups[group], closed = true, r.closed
	r.mu.Unlock()
	if closed {
		r.stop(group)
		return nil, nil, errClosed
	}
	return group, run, nil
}

func await(ctx context.Context, group *proc.Group, run *sandbox.Run, limit time.Duration) error {
	expired, cancel := run.Expiry(limit)
	defer cancel()
	select {
	case <-group.Exited():
	case <-ctx.Done():
	case <-expired:
		return fmt.Errorf("it ran past its limit of %v, and was stopped", limit)
	}
	return context.Cause(ctx)
}

// refusalsOf leaves out the reads that a program has done well without.
func refusalsOf(run *sandbox.Run, failed bool, output string) (kept []sandbox.Refusal) {
	const most = 5
	if run == nil {
		return nil
	}
	for _, refusal := range run.TakeRefusals() {
		complained := refusal.Name != "" && strings.Contains(output, refusal.Name)
		if len(kept) < most && (Matters(refusal) || complained || failed && refusal.Weight == sandbox.Suspect) {
			kept = append(kept, refusal)
		}
	}
	return kept
}

// Matters reports whether a refusal is worth telling of although the program has not failed.
func Matters(refusal sandbox.Refusal) bool {
	return refusal.Weight == sandbox.Grave || refusal.Weight == sandbox.Suspect && !refusal.Read
}

// Launcher starts programs that run until their caller stops them, such as servers. The environment of each
// is that of the rights, whatever its command has.
func (r *Runner) Launcher(rights Rights, onRefusal func(sandbox.Refusal)) proc.Launcher {
	return func(cmd *exec.Cmd) (*proc.Group, error) {
		if rights.Unconfined {
			cmd.Env = append(append([]string{}, rights.Environ...), rights.Env...)
			return proc.Start(cmd)
		}
		cmd.Env = append([]string{}, rights.Environ...)
		return r.box.Launcher(rights.Profile, onRefusal)(cmd)
	}
}

func (r *Runner) stop(group *proc.Group) {
	group.Stop()
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.groups, group)
}

// Close stops the jobs, and removes their temporary folder.
func (r *Runner) Close() {
	r.mu.Lock()
	groups := r.groups
	r.groups, r.closed = nil, true
	r.mu.Unlock()
	var stopping sync.WaitGroup
	for group := range groups {
		stopping.Go(group.Stop)
	}
	stopping.Wait()
	r.box.Close()
}

// Folder makes a private folder if need be, and returns its path as a sandbox's profile needs it.
func Folder(path string) (string, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// stream keeps what a program prints. What that has left in the background may write to it at any time.
type stream struct {
	flooded func()
	mu      sync.Mutex
	kept    capped.Buffer
}

func newStream(flooded func()) *stream {
	return &stream{flooded: flooded, kept: capped.Buffer{Limit: MaxOutput}}
}

func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, err := s.kept.Write(p)
	if s.kept.Cut() {
		s.flooded()
	}
	return n, err
}

func (s *stream) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.TrimSpace(plain.Text(textfile.Lossy(s.kept.Bytes())))
}
