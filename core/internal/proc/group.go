package proc

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

const (
	// grace is how long a group has to end by itself before it is killed.
	grace = 500 * time.Millisecond
	// linger is how long an output may stay open after its group has ended, before it counts as held by
	// a process that left the group. Any fork of ours holds it too, until it becomes its program.
	linger = 250 * time.Millisecond
)

// Launcher starts a program. [Start] is one, and a sandbox gives others.
type Launcher func(cmd *exec.Cmd) (*Group, error)

// Status says how a program ended.
type Status struct {
	// Code is the exit code, or 128 plus the number of the signal. It is -1 if it is not known.
	Code int
	// Signal is the signal that ended the program, or 0.
	Signal syscall.Signal
}

func (s Status) String() string {
	if s.Signal != 0 {
		return "signal: " + s.Signal.String()
	}
	return fmt.Sprintf("exit status %d", s.Code)
}

// tree is a system's hold on a running program and its descendants.
type tree interface {
	// wait waits for the program, and reports whether any descendant outlives it.
	wait() (status Status, survivors bool)
	// waitSurvivors returns when they have ended too, or when giveUp is closed.
	waitSurvivors(giveUp <-chan struct{})
	terminate()
	kill()
	// release lets the tree outlive this process, with somebody else to read its outputs.
	release(outputs []*os.File, legacy *Legacy) error
	// close frees the hold, once the waiting is over.
	close()
}

// Group is a running program and its descendants. Its methods are safe for concurrent use.
type Group struct {
	tree    tree
	streams *streams
	status  Status
	exited  chan struct{}
	done    chan struct{}
	killed  chan struct{}
	// stop is used up by stopping the group or by releasing it.
	stop      sync.Once
	onRelease func(release func(*Legacy) error) error
}

// Start starts the program that cmd describes, by its Path, Args, Env, Dir and files. The caller makes
// no other use of cmd, which must not come from [exec.CommandContext].
//
// A Stdout or Stderr that is not a file is written from a goroutine of its own until [Group.Done]. Its
// errors and panics are ignored.
func Start(cmd *exec.Cmd) (*Group, error) { return start(cmd, startTree) }

func start(cmd *exec.Cmd, launch func(*exec.Cmd) (tree, error)) (*Group, error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	g := &Group{streams: &streams{}, exited: make(chan struct{}), done: make(chan struct{}), killed: make(chan struct{})}
	err := g.streams.connect(cmd)
	if err == nil {
		g.tree, err = launch(cmd)
	}
	g.streams.closeChildEnds()
	if err != nil {
		g.streams.close()
		return nil, err
	}
	g.streams.startCopying()
	go g.watch()
	return g, nil
}

// Run is [Launcher.Run] for [Start].
func Run(ctx context.Context, cmd *exec.Cmd) (exitCode int, err error) {
	return Launcher(Start).Run(ctx, cmd)
}

// Run runs cmd to its end, and stops whatever it leaves running. As in package os, the exit code is -1 if
// a signal ended the program. If ctx ends first, Run stops the group and returns the cause.
func (launch Launcher) Run(ctx context.Context, cmd *exec.Cmd) (exitCode int, err error) {
	g, err := launch(cmd)
	if err != nil {
		return 0, err
	}
	defer g.Stop()
	select {
	case <-g.Exited():
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
	if g.status.Signal != 0 {
		return -1, nil
	}
	return g.status.Code, nil
}

func (g *Group) watch() {
	var survivors bool
	g.status, survivors = g.tree.wait()
	drained := g.streams.flush()
	if !survivors && (drained || g.streams.endWithin(linger)) {
		g.tree.close()
		g.streams.close()
		g.streams.copying.Wait()
		close(g.done)
		close(g.exited)
		return
	}
	close(g.exited)
	if survivors {
		g.tree.waitSurvivors(g.killed)
	}
	g.streams.copying.Wait()
	g.tree.close()
	g.streams.close()
	close(g.done)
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

// Status waits for the program, and says how it ended.
func (g *Group) Status() Status {
	<-g.exited
	return g.status
}

// Stop asks the group to end, kills it if it does not, and waits.
func (g *Group) Stop() {
	g.stop.Do(func() {
		if !g.Running() {
			return
		}
		g.tree.terminate()
		select {
		case <-g.done:
		case <-time.After(grace):
			g.tree.kill()
			close(g.killed)
			<-g.exited
			g.streams.close() // a process that left the group may hold them
			<-g.done
		}
	})
}
