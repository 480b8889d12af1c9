package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"

	"kcode.invalid/kcode.git/core/internal/proc/internal/keeper"
)

var hasKeeper atomic.Bool

// Main lets copies of this program serve as keepers. Call it at the top of main or TestMain. In a keeper
// it never returns; otherwise it returns at once. successor may be nil if no group is released with a legacy.
func Main(successor Successor) {
	keeper.Succeed(func(file *os.File, data []byte) { successor(Legacy{File: file, Data: data}) })
	hasKeeper.Store(true)
}

// HasKeeper reports whether [Main] has been called.
func HasKeeper() bool { return hasKeeper.Load() }

// maxIdle is how many keepers wait for a next group.
const maxIdle = 2

// keeperLink is this process's end of a keeper.
type keeperLink struct {
	pid    int
	socket *os.File
}

var idle struct {
	sync.Mutex
	keepers []*keeperLink
}

func takeIdle() *keeperLink {
	idle.Lock()
	defer idle.Unlock()
	if len(idle.keepers) == 0 {
		return nil
	}
	k := idle.keepers[0]
	idle.keepers = idle.keepers[1:]
	return k
}

func (k *keeperLink) putIdle() {
	idle.Lock()
	defer idle.Unlock()
	if len(idle.keepers) == maxIdle {
		k.socket.Close()
		return
	}
	idle.keepers = append(idle.keepers, k)
}

func startKeeper() (*keeperLink, error) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(ends[1]), "keeper")
	defer theirs.Close()
	_ = syscall.SetNonblock(ends[0], true) // so that closing it ends a wait; it cannot fail on a new socket
	socket := os.NewFile(uintptr(ends[0]), "keeper")
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", // the running program, even after an upgrade has replaced its file
		Args: []string{os.Args[0], keeper.Flag},
		// The runtime must send no signal from a restricted thread, where that could wait for the sandbox's verdict.
		Env:         []string{"GODEBUG=asyncpreemptoff=1", "GOMAXPROCS=2"},
		Dir:         "/",
		ExtraFiles:  []*os.File{theirs},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		socket.Close()
		return nil, err
	}
	go func() { _ = cmd.Wait() }() // its socket tells of its end
	return &keeperLink{cmd.Process.Pid, socket}, nil
}

// errNoKeeper means that nothing was started.
var errNoKeeper = errors.New("no keeper could be started")

// sendToKeeper returns the keeper that has taken the message.
func sendToKeeper(m keeper.Message) (*keeperLink, error) {
	for k := takeIdle(); k != nil; k = takeIdle() {
		if keeper.Send(k.socket, m) == nil {
			return k, nil
		}
		k.socket.Close() // it was killed while it waited
	}
	k, err := startKeeper()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoKeeper, err)
	}
	if err := keeper.Send(k.socket, m); err != nil {
		k.socket.Close()
		return nil, fmt.Errorf("%w: %w", errNoKeeper, err)
	}
	return k, nil
}
