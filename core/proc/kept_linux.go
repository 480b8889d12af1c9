package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// maxIdle is how many keepers wait for a next group.
const maxIdle = 2

// keeper is this process's end of a keeper.
type keeper struct {
	pid  int
	conn *net.UnixConn
}

var idle struct {
	sync.Mutex
	keepers []*keeper
}

func takeIdle() *keeper {
	idle.Lock()
	defer idle.Unlock()
	if len(idle.keepers) == 0 {
		return nil
	}
	k := idle.keepers[0]
	idle.keepers = idle.keepers[1:]
	return k
}

func (k *keeper) putIdle() {
	idle.Lock()
	defer idle.Unlock()
	if len(idle.keepers) == maxIdle {
		k.conn.Close()
		return
	}
	idle.keepers = append(idle.keepers, k)
}

func startKeeper() (*keeper, error) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(ends[1]), "keeper")
	defer theirs.Close()
	conn, err := unixConn(ends[0])
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", // the running program, even after an upgrade has replaced its file
		Args: []string{os.Args[0], keeperFlag},
		// The runtime must send no signal from a restricted thread, where that could wait for the sandbox's verdict.
		Env:         []string{"GODEBUG=asyncpreemptoff=1", "GOMAXPROCS=2"},
		Dir:         "/",
		ExtraFiles:  []*os.File{theirs},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		conn.Close()
		return nil, err
	}
	go func() { _ = cmd.Wait() }() // its socket tells of its end
	return &keeper{cmd.Process.Pid, conn}, nil
}

// errNoKeeper means that nothing was started.
var errNoKeeper = errors.New("no keeper could be started")

// sendToKeeper returns the keeper that has taken the message.
func sendToKeeper(m message) (*keeper, error) {
	for k := takeIdle(); k != nil; k = takeIdle() {
		if send(k.conn, m) == nil {
			return k, nil
		}
		k.conn.Close() // it was killed while it waited
	}
	k, err := startKeeper()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoKeeper, err)
	}
	if err := send(k.conn, m); err != nil {
		k.conn.Close()
		return nil, fmt.Errorf("%w: %w", errNoKeeper, err)
	}
	return k, nil
}

// kept is a tree below a keeper.
type kept struct {
	*keeper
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
	t, _, err := startKept(cmd, nil)
	if errors.Is(err, errNoKeeper) { // as where /proc is not mounted
		return startSession(cmd)
	}
	return t, err
}

func startKept(cmd *exec.Cmd, restriction *Restriction) (_ tree, listener *os.File, err error) {
	l := launch{path: cmd.Path, args: cmd.Args, env: cmd.Environ()}
	if l.dir, err = filepath.Abs(cmd.Dir); err != nil {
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
	files = append(files, cmd.ExtraFiles...)
	if restriction != nil {
		l.filter = string(restriction.Filter)
		files = append(files, restriction.Ruleset)
	}
	k, err := sendToKeeper(l.message(files))
	if err != nil {
		return nil, nil, err
	}
	reply, err := receive(k.conn)
	if err != nil {
		k.conn.Close()
		return nil, nil, fmt.Errorf("the keeper of %s has ended: %w", cmd.Path, err)
	}
	if reply.kind == failed {
		k.putIdle()
		return nil, nil, &fs.PathError{Op: reply.fields[0], Path: cmd.Path, Err: syscall.Errno(reply.number)}
	}
	if len(reply.files) > 0 {
		listener = reply.files[0]
	}
	return &kept{keeper: k, leader: int(reply.number)}, listener, nil
}

func (t *kept) wait() (Status, bool) {
	m, err := receive(t.conn)
	if err != nil {
		t.lose()
		return Status{Code: -1}, false
	}
	return statusOf(syscall.WaitStatus(m.number)), m.kind == exitedFirst
}

func (t *kept) waitSurvivors(giveUp <-chan struct{}) {
	received := make(chan error, 1)
	go func() {
		_, err := receive(t.conn)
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
		signalDescendants(t.pid, syscall.SIGTERM)
	}
}

func (t *kept) kill() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ended {
		killDescendants(t.pid)
	}
}

func (t *kept) release(outputs []*os.File, legacy *Legacy) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		return nil
	}
	t.spent = true
	m := message{kind: releaseGroup, number: uint32(len(outputs)), files: outputs}
	if legacy != nil {
		m.files = append(m.files, legacy.File)
		m.fields = []string{string(legacy.Data)}
	}
	return send(t.conn, m)
}

func (t *kept) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ended = true
	if t.spent {
		t.conn.Close()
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
	if keeper := g.Keeper(); keeper != 0 {
		return Descendants(keeper)
	}
	return nil
}
