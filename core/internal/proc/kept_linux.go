package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"kcode.invalid/kcode.git/core/internal/proc/internal/keeper"
	"kcode.invalid/kcode.git/core/internal/procfs"
)

// kept is a tree below a keeper.
type kept struct {
	*keeperLink
	leader int
	// mu is held while the keeper's descendants are taken for this tree's, which they are until ended is set.
	mu    sync.Mutex
	ended bool
	// spent marks a keeper that can serve no other group.
	spent bool
}

func startTree(cmd *exec.Cmd) (tree, error) {
	if !HasKeeper() {
		return startSession(cmd)
	}
	t, _, err := startKept(cmd, Restriction{})
	if errors.Is(err, errNoKeeper) { // as where /proc is not mounted
		return startSession(cmd)
	}
	return t, err
}

func startKept(cmd *exec.Cmd, restriction Restriction) (_ tree, listener *os.File, err error) {
	l := keeper.Launch{Path: cmd.Path, Args: cmd.Args, Env: cmd.Environ(), Filter: string(restriction.Filter), Ruleset: restriction.Ruleset}
	if l.Dir, err = filepath.Abs(cmd.Dir); err != nil {
		return nil, nil, err
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, nil, err
	}
	defer null.Close()
	files := []*os.File{null, null, null}
	for i, stream := range []any{cmd.Stdin, cmd.Stdout, cmd.Stderr} {
		if file, ok := stream.(*os.File); ok {
			files[i] = file
		}
	}
	l.Files = append(files, cmd.ExtraFiles...)
	k, err := sendToKeeper(l.Message())
	if err != nil {
		return nil, nil, err
	}
	reply, err := keeper.Receive(k.socket)
	if err != nil {
		k.socket.Close()
		return nil, nil, fmt.Errorf("the keeper of %s has ended: %w", cmd.Path, err)
	}
	if reply.Kind == keeper.Failed {
		k.putIdle()
		return nil, nil, &fs.PathError{Op: reply.Fields[0], Path: cmd.Path, Err: syscall.Errno(reply.Number)}
	}
	if len(reply.Files) > 0 {
		listener = reply.Files[0]
	}
	return &kept{keeperLink: k, leader: int(reply.Number)}, listener, nil
}

func (t *kept) wait() (Status, bool) {
	m, err := keeper.Receive(t.socket)
	if err != nil {
		t.lose()
		return Status{Code: -1}, false
	}
	return statusOf(syscall.WaitStatus(m.Number)), m.Kind == keeper.ExitedFirst
}

func (t *kept) waitSurvivors(giveUp <-chan struct{}) {
	received := make(chan error, 1)
	go func() {
		_, err := keeper.Receive(t.socket)
		received <- err
	}()
	select {
	case err := <-received:
		if err != nil {
			t.lose()
		}
		return
	case <-giveUp:
	}
	select {
	case err := <-received:
		if err == nil {
			return
		}
	case <-time.After(grace): // a survivor may be another user's
	}
	t.lose()
}

// lose gives up a keeper that has died or is stuck, and ends what can still be found of its group.
func (t *kept) lose() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spent = true
	signalSession(t.leader, syscall.SIGKILL)
}

func (t *kept) terminate() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ended {
		procfs.SignalDescendants(t.pid, syscall.SIGTERM)
	}
}

func (t *kept) kill() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ended {
		procfs.KillDescendants(t.pid)
	}
}

func (t *kept) release(outputs []*os.File, legacy *Legacy) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		return nil
	}
	t.spent = true
	m := keeper.Message{Kind: keeper.ReleaseGroup, Number: uint32(len(outputs)), Files: outputs}
	if legacy != nil {
		m.Files = append(m.Files, legacy.File)
		m.Fields = []string{string(legacy.Data)}
	}
	return keeper.Send(t.socket, m)
}

func (t *kept) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ended = true
	if t.spent {
		t.socket.Close()
		return
	}
	t.putIdle()
}

// Keeper returns the process whose descendants are the group, for as long as the group runs. Without one it returns 0.
func (g *Group) Keeper() int {
	t, ok := g.tree.(*kept)
	if !ok {
		return 0
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		return 0
	}
	return t.pid
}

// Processes returns those of the group, where the system can tell.
func (g *Group) Processes() []int {
	if pid := g.Keeper(); pid != 0 {
		return procfs.Descendants(pid)
	}
	return nil
}
