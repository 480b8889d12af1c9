// Package shell holds the tools that run commands: bash, and job for those left in the background.
package shell

import (
	"context"
	"os/exec"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/tool"
)

// Options configures a [Set].
type Options struct {
	// Environ returns the environment of the next command, with credentials already removed.
	Environ func() []string
	// OutputDir is where long output is saved. It is made on demand; empty saves nothing.
	OutputDir string
	// Redacted, if set, reports whether a hook may take things out of results. Output then leaves only in those.
	Redacted func() bool
	// OnJob, if set, hears of each job when it starts, and again when it has ended.
	OnJob func(Job)
	// KeepJob, if set, has [Set.Close] leave the jobs running, and is told of each.
	KeepJob func(command string, pids []int)
	// Forbidden, if set, says why a rule forbids running some text as a command, or returns "".
	Forbidden func(ctx context.Context, call tool.Call, text string) string
	// Sandbox is needed for the calls that are Confined.
	Sandbox Sandbox
}

// Set is the tools and their running commands. It is safe for concurrent use.
type Set struct {
	options Options
	shell   func() (string, error)
	jobs    jobs
	// defaultTimeout is for a command in the foreground that names none.
	defaultTimeout time.Duration
	// announcing counts the jobs whose end has yet to be reported.
	announcing sync.WaitGroup
}

// New returns the tools. [Set.Close] ends the commands that they leave running.
func New(options Options) *Set {
	return &Set{options: options, shell: sync.OnceValues(findShell), defaultTimeout: 120 * time.Second}
}

func findShell() (string, error) {
	if path, err := exec.LookPath("bash"); err == nil {
		return path, nil
	}
	return exec.LookPath("/bin/sh")
}

// Tools returns the tools, always in the same order.
func (s *Set) Tools() []tool.Tool { return []tool.Tool{s.bashTool(), s.jobTool()} }

// Close stops every command and waits for them. It is safe to call twice.
func (s *Set) Close() {
	s.jobs.close(s.options.KeepJob)
	s.announcing.Wait()
}

func (s *Set) redacted() bool { return s.options.Redacted != nil && s.options.Redacted() }

// outputDir is empty while results are redacted, since no hook sees what is saved there.
func (s *Set) outputDir() string {
	if s.redacted() {
		return ""
	}
	return s.options.OutputDir
}
