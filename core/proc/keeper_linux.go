package proc

import (
	"errors"
	"io"
	"math"
	"net"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const keeperFlag = "--kcode-keeper"

var hasKeeper atomic.Bool

// Main lets copies of this program serve as keepers. Call it at the top of main or TestMain. In a keeper
// it never returns; otherwise it returns at once. successor may be nil.
func Main(successor Successor) {
	if len(os.Args) != 2 || os.Args[1] != keeperFlag {
		hasKeeper.Store(true)
		return
	}
	conn, err := unixConn(3)
	if err == nil {
		err = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	}
	if err == nil {
		// A restricted program shares its Landlock domain with the thread that started it, and could otherwise trace that.
		err = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	}
	if err != nil {
		os.Exit(2)
	}
	// What this program inherited from its own parent is not for its children. The call needs Linux 5.11, as a sandbox does.
	_ = unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	_ = os.WriteFile("/proc/self/comm", []byte("kcode-keeper"), 0) // ps would show "exe"
	(&keeperProcess{conn: conn, successor: successor}).serve()
	os.Exit(0)
}

// HasKeeper reports whether [Main] has been called.
func HasKeeper() bool { return hasKeeper.Load() }

// keeperProcess is the state inside a keeper.
type keeperProcess struct {
	conn      *net.UnixConn
	successor Successor
	// reaping counts the groups that have not ended: one or none.
	reaping sync.WaitGroup
}

// serve starts programs until its parent is gone, or releases the group.
func (k *keeperProcess) serve() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	go func() {
		<-signals
		endDescendants()
		os.Exit(1)
	}()
	for {
		m, err := receive(k.conn)
		if err != nil {
			endDescendants()
			return
		}
		if m.kind == releaseGroup {
			k.outlive(m)
			return
		}
		k.start(m)
	}
}

// stepError is the failure of one step in starting a program.
type stepError struct {
	step string
	err  error
}

func (k *keeperProcess) start(m message) {
	l := launchIn(m)
	var pid int
	var listener *os.File
	var failure *stepError
	if l.filter == "" {
		pid, failure = l.fork(m.files)
	} else {
		pid, listener, failure = l.forkRestricted(m.files)
	}
	m.closeFiles()
	if failure != nil {
		errno := syscall.EINVAL
		errors.As(failure.err, &errno)
		_ = send(k.conn, message{kind: failed, number: uint32(errno), fields: []string{failure.step}})
		return
	}
	reply := message{kind: started, number: uint32(pid)}
	if listener != nil {
		reply.files = []*os.File{listener}
	}
	_ = send(k.conn, reply) // if the parent is gone, the next receive says so
	reply.closeFiles()
	k.reaping.Go(func() { k.reap(pid) })
}

func (l launch) fork(files []*os.File) (int, *stepError) {
	attributes := &syscall.ProcAttr{Dir: l.dir, Env: l.env, Sys: &syscall.SysProcAttr{Setsid: true}}
	for _, file := range files {
		attributes.Files = append(attributes.Files, file.Fd())
	}
	pid, err := syscall.ForkExec(l.path, l.args, attributes)
	if err != nil {
		return 0, &stepError{"fork/exec", err}
	}
	return pid, nil
}

// reap waits for the program and for every orphan, and reports the end of the first and of the last.
func (k *keeperProcess) reap(leader int) {
	var status syscall.WaitStatus
	for pid := 0; pid != leader; {
		var err error
		if pid, status, err = waitAny(0); err != nil {
			os.Exit(1) // the parent takes that for the group's loss
		}
	}
	if !reapAll(syscall.WNOHANG) {
		_ = send(k.conn, message{kind: exitedAlone, number: uint32(status)})
		return
	}
	_ = send(k.conn, message{kind: exitedFirst, number: uint32(status)})
	reapAll(0)
	_ = send(k.conn, message{kind: allHaveEnded})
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

// outlive stays with a released group until it has ended.
func (k *keeperProcess) outlive(m message) {
	for _, output := range m.files[:m.number] {
		go func() { _, _ = io.Copy(io.Discard, output) }()
	}
	if legacy := m.files[m.number:]; len(legacy) > 0 && k.successor != nil {
		k.successor(Legacy{File: legacy[0], Data: []byte(m.fields[0])})
	}
	k.reaping.Wait()
}

// endDescendants asks the keeper's group to end, and kills what has not within a second.
func endDescendants() {
	var info unix.Siginfo
	hasChildren := func() bool {
		return unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil) == nil
	}
	if !hasChildren() {
		return
	}
	signalDescendants(os.Getpid(), syscall.SIGTERM)
	for deadline := time.Now().Add(time.Second); hasChildren() && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	killDescendants(os.Getpid())
}
