package keeper

import (
	"errors"
	"io"
	"math"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"kcode.invalid/kcode.git/core/internal/procfs"
)

// Flag, as its only argument, makes a copy of this program a keeper. Its first extra file is its socket.
const Flag = "--kcode-keeper"

const socketFD = 3

// released is set in a keeper whose group was released with a legacy. Only such a keeper goes on to main.
var released *keeper

func init() {
	if len(os.Args) != 2 || os.Args[1] != Flag {
		return
	}
	if !startedByItsOwnUser() || becomeKeeper() != nil {
		os.Exit(2)
	}
	k := &keeper{socket: os.NewFile(socketFD, "keeper")}
	k.serve()
	if k.legacy == nil {
		k.exitWithGroup()
	}
	released = k
}

// Succeed returns at once, except in a keeper that was left a legacy. There it hands that to successor,
// and ends the process when the group has ended.
func Succeed(successor func(file *os.File, data []byte)) {
	if released == nil {
		return
	}
	successor(released.legacy, released.legacyData)
	released.exitWithGroup()
}

// startedByItsOwnUser keeps a program that is set-user-ID from starting other programs for whoever gives it the flag.
func startedByItsOwnUser() bool {
	peer, err := syscall.GetsockoptUcred(socketFD, syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	return err == nil && int(peer.Uid) == os.Geteuid() && int(peer.Gid) == os.Getegid()
}

func becomeKeeper() error {
	if err := prctl(setChildSubreaper, 1); err != nil {
		return err
	}
	// A restricted program shares its Landlock domain with the thread that started it, and could otherwise trace that.
	if err := prctl(syscall.PR_SET_DUMPABLE, 0); err != nil {
		return err
	}
	syscall.CloseOnExec(socketFD)
	// What this program inherited from its own parent is not for its children. The call needs Linux 5.11, as a sandbox does.
	_, _, _ = syscall.RawSyscall(sysCloseRange, socketFD, math.MaxUint32, closeRangeCloexec)
	_ = os.WriteFile("/proc/self/comm", []byte("kcode-keeper"), 0) // ps would show "exe"
	return nil
}

// keeper is the state inside a keeper.
type keeper struct {
	socket *os.File
	// reaping counts the groups that have not ended: one or none.
	reaping sync.WaitGroup
	// legacy and legacyData may come with the release of the group.
	legacy     *os.File
	legacyData []byte
}

// serve starts programs until its parent releases the group. If the parent is gone first, the process ends.
func (k *keeper) serve() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	go func() {
		<-signals
		endDescendants()
		os.Exit(1)
	}()
	for {
		m, err := Receive(k.socket)
		if err != nil {
			endDescendants()
			os.Exit(0)
		}
		if m.Kind == ReleaseGroup {
			k.release(m)
			return
		}
		k.start(m)
	}
}

func (k *keeper) start(m Message) {
	l := launchIn(m)
	var pid int
	var listener *os.File
	var failure *stepError
	if l.Filter == "" {
		pid, failure = l.fork()
	} else {
		pid, listener, failure = l.forkRestricted()
	}
	m.closeFiles()
	if failure != nil {
		errno := syscall.EINVAL
		errors.As(failure.err, &errno)
		_ = Send(k.socket, Message{Kind: Failed, Number: uint32(errno), Fields: []string{failure.step}})
		return
	}
	reply := Message{Kind: Started, Number: uint32(pid)}
	if listener != nil {
		reply.Files = []*os.File{listener}
	}
	_ = Send(k.socket, reply) // if the parent is gone, the next Receive says so
	reply.closeFiles()
	k.reaping.Go(func() { k.reap(pid) })
}

// reap waits for the program and for every orphan, and reports the end of the first and of the last.
func (k *keeper) reap(leader int) {
	var status syscall.WaitStatus
	for pid := 0; pid != leader; {
		var err error
		if pid, status, err = waitAny(0); err != nil {
			os.Exit(1) // the parent takes that for the group's loss
		}
	}
	if !reapAll(syscall.WNOHANG) {
		_ = Send(k.socket, Message{Kind: ExitedAlone, Number: uint32(status)})
		return
	}
	_ = Send(k.socket, Message{Kind: ExitedFirst, Number: uint32(status)})
	reapAll(0)
	_ = Send(k.socket, Message{Kind: AllHaveEnded})
}

// reapAll collects children for as long as wait4 gives one, and reports whether any is left.
func reapAll(options int) (left bool) {
	for {
		pid, _, err := waitAny(options)
		if err != nil || pid == 0 {
			return err == nil
		}
	}
}

func waitAny(options int) (pid int, status syscall.WaitStatus, err error) {
	for {
		pid, err = syscall.Wait4(-1, &status, options|syscall.WALL, nil)
		if !errors.Is(err, syscall.EINTR) {
			return pid, status, err
		}
	}
}

// release takes over the outputs of a group that is to outlive the parent.
func (k *keeper) release(m Message) {
	for _, output := range m.Files[:m.Number] {
		go func() { _, _ = io.Copy(io.Discard, output) }()
	}
	if legacy := m.Files[m.Number:]; len(legacy) > 0 {
		k.legacy, k.legacyData = legacy[0], []byte(m.Fields[0])
	}
}

func (k *keeper) exitWithGroup() {
	k.reaping.Wait()
	os.Exit(0)
}

// endDescendants asks the keeper's group to end, and kills what has not within a second.
func endDescendants() {
	if !hasChildren() {
		return
	}
	procfs.SignalDescendants(os.Getpid(), syscall.SIGTERM)
	for deadline := time.Now().Add(time.Second); hasChildren() && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	procfs.KillDescendants(os.Getpid())
}

// hasChildren asks waitid(2) about any child, without collecting one.
func hasChildren() bool {
	const anyChild = 0
	const options = syscall.WEXITED | syscall.WNOHANG | syscall.WNOWAIT | syscall.WALL
	_, _, errno := syscall.Syscall6(syscall.SYS_WAITID, anyChild, 0, 0, options, 0, 0)
	return errno == 0
}
