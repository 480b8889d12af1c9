package shell

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/proc"
	"kcode.invalid/kcode.git/core/sandbox"
	"kcode.invalid/kcode.git/core/tool"
)

// maxJobs is how many jobs may run at once, and how many ended ones are remembered.
const maxJobs = 64

// Job describes a command that was left running.
type Job struct {
	ID      string    `json:"id"`
	Command string    `json:"command"`
	Session string    `json:"session,omitempty"`
	Started time.Time `json:"started"`
	Running bool      `json:"running"`
	// ExitCode is set once Running is false.
	ExitCode int `json:"exit_code"`
}

// job is a command, in the foreground until it has an id.
type job struct {
	id, command string
	call        tool.Call
	// confined is nil for a command outside the sandbox.
	confined *sandbox.Run
	started  time.Time
	group    *proc.Group
	output   *output
	// toBackground tells the call that waits for the command to leave it running.
	toBackground chan struct{}
}

func (j *job) describe() Job {
	d := Job{ID: j.id, Command: j.command, Session: j.call.Session, Started: j.started, Running: j.group.Running()}
	if !d.Running {
		d.ExitCode = j.group.Status().Code
	}
	return d
}

// discard stops the job and frees what it holds.
func (j *job) discard() {
	j.group.Stop()
	j.output.take()
}

func (j *job) stopAfter(limit time.Duration) {
	expired, cancel := j.expiry(limit)
	defer cancel()
	select {
	case <-expired:
		j.group.Stop()
	case <-j.group.Done():
	}
}

// jobs tracks every command, so that none outlives the host.
type jobs struct {
	mu     sync.Mutex
	all    []*job
	count  int
	closed bool
}

func (js *jobs) start(j *job, cmd *exec.Cmd, background bool) (err error) {
	js.mu.Lock()
	defer js.mu.Unlock()
	if js.closed {
		return errors.New("kcode is shutting down")
	}
	if background && len(js.named(true)) >= maxJobs {
		return fmt.Errorf("%d jobs are running, which is the limit; stop one with the job tool", maxJobs)
	}
	launch := proc.Start
	if j.confined != nil {
		launch = j.confined.Start
	}
	if j.group, err = launch(cmd); err != nil {
		return fmt.Errorf("starting the shell: %w", err)
	}
	j.started = time.Now()
	js.all = append(js.all, j)
	return nil
}

// named returns the jobs that are running, or those that have ended. The caller holds the lock.
func (js *jobs) named(running bool) []*job {
	return slices.DeleteFunc(slices.Clone(js.all), func(j *job) bool { return j.id == "" || j.group.Running() != running })
}

// adopt gives a command an id, and a time limit unless that is 0.
func (js *jobs) adopt(j *job, timeout time.Duration) string {
	js.mu.Lock()
	defer js.mu.Unlock()
	if ended := js.named(false); len(ended) >= maxJobs {
		ended[0].discard()
		js.remove(ended[0])
	}
	js.count++
	j.id = fmt.Sprintf("job%d", js.count)
	if timeout > 0 && !js.closed {
		go j.stopAfter(timeout)
	}
	return j.id
}

func (js *jobs) release(j *job) {
	js.mu.Lock()
	defer js.mu.Unlock()
	js.remove(j)
}

func (js *jobs) remove(j *job) {
	js.all = slices.DeleteFunc(js.all, func(other *job) bool { return other == j })
}

func (js *jobs) find(id string) (*job, error) {
	js.mu.Lock()
	defer js.mu.Unlock()
	var known []string
	for _, j := range js.all {
		if j.id == "" {
			continue
		}
		if j.id == id || j.id == "job"+id {
			return j, nil
		}
		known = append(known, fmt.Sprintf("%s %.40q", j.id, j.command))
	}
	if len(known) == 0 {
		return nil, fmt.Errorf("there is no job %q: none has been started since kcode was", id)
	}
	return nil, fmt.Errorf("there is no job %q; the jobs are %s", id, strings.Join(known, ", "))
}

func (js *jobs) close() {
	js.mu.Lock()
	defer js.mu.Unlock()
	js.closed = true
	var stopping sync.WaitGroup
	for _, j := range js.all {
		if j.id == "" {
			stopping.Go(j.group.Stop) // its call still wants the output
		} else {
			stopping.Go(j.discard)
		}
	}
	stopping.Wait()
}

// Jobs returns the commands that were left running, the oldest first, with those that ended lately.
func (s *Set) Jobs() []Job {
	s.jobs.mu.Lock()
	defer s.jobs.mu.Unlock()
	var list []Job
	for _, j := range s.jobs.all {
		if j.id != "" {
			list = append(list, j.describe())
		}
	}
	return list
}

// StopJob stops a job and all that it started, and waits. Stopping an ended job is no error.
func (s *Set) StopJob(id string) error {
	j, err := s.jobs.find(id)
	if err == nil {
		j.group.Stop()
	}
	return err
}

type jobArgs struct {
	ID     string  `json:"id"`
	Action string  `json:"action"`
	Wait   float64 `json:"wait_seconds"`
}

func (s *Set) jobTool() tool.Tool {
	return tool.Tool{
		Name:        "job",
		View:        tool.View{Title: "Job"},
		Description: "Read the new output of a background command, or stop it. wait_seconds first waits up to that long for it to end.",
		Schema:      builtin.Object(`"id":{"type":"string"},"action":{"type":"string","enum":["read","stop"]},"wait_seconds":{"type":"number"}`, "id", "action"),
		Run:         tool.Func(s.job),
		Effects: tool.EffectsOf(func(_ tool.Call, args jobArgs) ([]tool.Effect, error) {
			// What could start unasked can be stopped so.
			if j, err := s.jobs.find(args.ID); args.Action == "read" || err == nil && j.confined != nil {
				return []tool.Effect{{Kind: tool.Use, Target: args.Action}}, nil
			}
			return []tool.Effect{{Kind: tool.Control, Target: args.Action}}, nil
		}),
	}
}

func (s *Set) job(ctx context.Context, _ tool.Call, args jobArgs) (tool.Result, error) {
	j, err := s.jobs.find(args.ID)
	if err != nil {
		return tool.Result{}, err
	}
	select {
	case <-j.group.Done():
	case <-time.After(seconds(args.Wait)):
	case <-ctx.Done():
		return tool.Result{}, context.Cause(ctx)
	}
	if args.Action == "stop" {
		j.group.Stop()
	}
	state := j.describe() // before the output, so that an ended job's is complete
	text := j.output.take()
	shown, _ := s.withRefusals(ctx, j, text, state.ExitCode != 0)
	note := j.id + " is running"
	if !state.Running {
		note = fmt.Sprintf("%s ended with exit code %d", j.id, state.ExitCode)
	}
	if text == "" {
		note += "; no new output"
	}
	return builtin.Result(builtin.WithNote(shown, note), struct {
		Job
		Output string `json:"output"`
	}{state, text})
}
