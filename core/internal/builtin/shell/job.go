package shell

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core/internal/proc"
	"kcode.invalid/kcode.git/core/internal/sandbox"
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
	// input leads to the standard input of a command that was started in the background.
	input *os.File
	// leftBehind says that the job is what a command left running when its shell exited.
	leftBehind bool
	// stopped says why kcode stopped it, and told is set once the model knows that it has ended.
	stopped atomic.Pointer[string]
	told    atomic.Bool
	// heir is the session that has taken the job over from the call's.
	heir atomic.Pointer[string]
	// kept is closed if the job is left to run on after kcode.
	kept chan struct{}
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
	j.stop("kcode is ending")
	j.output.take()
}

func (j *job) closeInput() {
	if j.input != nil {
		j.input.Close() // a second time does no harm
	}
}

func (j *job) stopAfter(limit time.Duration) {
	expired, cancel := j.confined.Expiry(limit)
	defer cancel()
	select {
	case <-expired:
		j.stop(fmt.Sprintf("it reached its timeout of %v", limit))
	case <-j.kept:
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
	if background {
		var stdin *os.File
		if stdin, j.input, err = os.Pipe(); err != nil {
			return err
		}
		defer stdin.Close()
		cmd.Stdin = stdin
	}
	launch := proc.Start
	if j.confined != nil {
		launch = j.confined.Start
	}
	if j.group, err = launch(cmd); err != nil {
		j.closeInput()
		return fmt.Errorf("starting the shell: %w", err)
	}
	j.started = time.Now()
	js.all = append(js.all, j)
	return nil
}

func (js *jobs) hasRoom() bool {
	js.mu.Lock()
	defer js.mu.Unlock()
	return len(js.named(true)) < maxJobs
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

// close stops every command. With keep, which it tells of each, it leaves the jobs running.
func (js *jobs) close(keep func(command string, pids []int)) {
	js.mu.Lock()
	defer js.mu.Unlock()
	if js.closed {
		return
	}
	js.closed = true
	var stopping sync.WaitGroup
	for _, j := range js.all {
		switch {
		case j.id == "":
			stopping.Go(j.group.Stop) // its call still wants the output
		case keep != nil && j.group.Running() && j.group.Release() == nil:
			close(j.kept)
			keep(j.command, j.group.Processes())
		default:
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
		j.stop("the user stopped it")
	}
	return err
}
