// Package proc runs a program in a process group of its own, with no terminal, so that it can be
// stopped together with all that it starts, also when this process is killed.
package proc

import (
	"context"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/internal/bug"
)

const (
	// grace is how long a group has to end by itself before it is killed.
	grace = 500 * time.Millisecond
	// linger is how long an output may stay open after its group has ended, before it counts as held by
	// a process that left the group. Any fork of ours holds it too, until it becomes its program.
	linger = 250 * time.Millisecond
	// Nothing reports the end of a process that is not our child, so those are polled.
	firstPoll, lastPoll = 2 * time.Millisecond, 250 * time.Millisecond
)

// Group is a running program and its descendants. Its methods are safe for concurrent use.
type Group struct {
	cmd    *exec.Cmd
	pipes  []*pipe
	exited chan struct{}
	done   chan struct{}
	killed chan struct{}
	stop   sync.Once
}

// Start starts cmd, which must not come from [exec.CommandContext]. Its Stdout and Stderr are
// written from separate goroutines until [Group.Done]; their errors and panics are ignored.
func Start(cmd *exec.Cmd) (*Group, error) {
	g := &Group{cmd: cmd, exited: make(chan struct{}), done: make(chan struct{}), killed: make(chan struct{})}
	for _, output := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		if *output == nil {
			continue
		}
		r, w, err := os.Pipe()
		if err != nil {
			g.closePipes()
			return nil, err
		}
		defer w.Close()
		g.pipes = append(g.pipes, &pipe{file: r, to: shielded{*output}, ended: make(chan struct{})})
		*output = w
	}
	detach(cmd)
	cmd.WaitDelay = grace // for a Stdin that a descendant holds open and does not read
	if err := cmd.Start(); err != nil {
		g.closePipes()
		return nil, err
	}
	go g.watch(g.entrust())
	return g, nil
}

// Run runs cmd to its end and returns its exit code. It stops whatever cmd leaves running. If ctx
// ends first, it stops the group and returns the cause.
func Run(ctx context.Context, cmd *exec.Cmd) (int, error) {
	g, err := Start(cmd)
	if err != nil {
		return 0, err
	}
	defer g.Stop()
	select {
	case <-g.Exited():
		return g.ExitCode(), nil
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
}

func (g *Group) watch(release func()) {
	var copying sync.WaitGroup
	for _, p := range g.pipes {
		copying.Go(p.copy)
	}
	_ = g.cmd.Wait() // the exit code says all there is to say
	ended := true
	for _, p := range g.pipes {
		ended = p.flush() && ended
	}
	if !g.alive() && (ended || g.pipesEndSoon()) {
		release()
		g.closePipes()
		copying.Wait()
		close(g.done)
		close(g.exited)
		return
	}
	close(g.exited)
	g.awaitDescendants()
	release()
	copying.Wait()
	g.closePipes()
	close(g.done)
}

func (g *Group) pipesEndSoon() bool {
	late := time.After(linger)
	for _, p := range g.pipes {
		select {
		case <-p.ended:
		case <-late:
			return false
		}
	}
	return true
}

func (g *Group) awaitDescendants() {
	for pause := firstPoll; g.alive(); pause = min(pause+pause/4, lastPoll) {
		select {
		case <-g.killed:
			return
		case <-time.After(pause):
		}
	}
}

func (g *Group) closePipes() {
	for _, p := range g.pipes {
		p.file.Close()
	}
}

// Exited is closed when the program itself has ended and all that it wrote has been delivered.
// It does not wait for the end of processes that it started, even if they hold its output open.
func (g *Group) Exited() <-chan struct{} { return g.exited }

// Done is closed when the rest of the group has ended too. If none outlived the program, it is
// closed by the time that [Group.Exited] is.
func (g *Group) Done() <-chan struct{} { return g.done }

// Running reports whether [Group.Done] is still open.
func (g *Group) Running() bool {
	select {
	case <-g.done:
		return false
	default:
		return true
	}
}

// ExitCode waits for the program, and returns its status: 128 plus the number if a signal ended it.
func (g *Group) ExitCode() int {
	<-g.exited
	return exitCode(g.cmd.ProcessState)
}

// Stop asks the group to end, kills it if it does not, and waits.
func (g *Group) Stop() {
	g.stop.Do(func() {
		if !g.Running() {
			return
		}
		g.terminate()
		select {
		case <-g.done:
		case <-time.After(grace):
			g.kill()
			close(g.killed)
			<-g.exited
			g.closePipes() // a process that left the group may hold them
			<-g.done
		}
	})
}

// shielded keeps a writer's panic, on a goroutine that its owner cannot guard, from ending the process.
type shielded struct{ to io.Writer }

func (s shielded) Write(p []byte) (int, error) {
	_ = bug.Run("a writer", func() error {
		_, err := s.to.Write(p)
		return err
	})
	return len(p), nil
}

// pipe carries one output of the group.
type pipe struct {
	file  *os.File
	to    io.Writer
	ended chan struct{}
	// mu makes a read and its delivery one step.
	mu sync.Mutex
}
