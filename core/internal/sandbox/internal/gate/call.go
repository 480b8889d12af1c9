//go:build linux && (amd64 || arm64)

package gate

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
)

// call is a system call that waits for its answer.
type call struct {
	*Gate
	notification
	attempts int
	// pinned are the descriptors of the current attempt.
	pinned []int
	// permitted are the uses that the judge has allowed this call.
	permitted map[policy.Use]bool
}

// handle runs the handler. Each takes its arguments as the kernel does, by their low halves where they are ints.
func (c *call) handle() error {
	number, a := modernize(c.number, c.args)
	switch number {
	case unix.SYS_OPENAT:
		return c.open(at(a[0], a[1]), int(int32(a[2])), mode(a[3]))
	case unix.SYS_BIND:
		return c.bind(descriptor(a[0]), a[1], int32(a[2]))
	case unix.SYS_LISTEN:
		return c.listen(descriptor(a[0]), int(int32(a[1])))
	case unix.SYS_CONNECT:
		return c.connect(descriptor(a[0]), a[1], int32(a[2]))
	case unix.SYS_SOCKET, unix.SYS_SOCKETPAIR:
		c.Judge.Impossible("use UDP, and so look up a name without the proxy in HTTPS_PROXY")
		return unix.EACCES
	case unix.SYS_KILL:
		return c.kill(int(int32(a[0])), unix.Signal(int32(a[1])))
	case unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO, unix.SYS_PRLIMIT64:
		return c.ifOwn(int(int32(a[0])))
	case unix.SYS_FCNTL: // F_SETOWN
		return c.ifOwn(int(int32(a[2])))
	case unix.SYS_SHMGET, unix.SYS_SEMGET, unix.SYS_MSGGET:
		return c.getIPC(number, a)
	case unix.SYS_SHMAT, unix.SYS_SHMCTL:
		return c.useIPC(unix.SYS_SHMGET, a[0])
	case unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL:
		return c.useIPC(unix.SYS_SEMGET, a[0])
	case unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL:
		return c.useIPC(unix.SYS_MSGGET, a[0])
	}
	if wait := c.awaitSearch(number); wait != nil {
		return wait
	}
	c.Shared.changing.Lock()
	defer c.Shared.changing.Unlock()
	return c.change(number, a)
}

func (c *call) change(number int32, a [6]uint64) error {
	switch number {
	case unix.SYS_MKDIRAT:
		return c.mkdir(at(a[0], a[1]), mode(a[2]))
	case unix.SYS_MKNODAT:
		return c.mknod(at(a[0], a[1]), uint32(uint16(a[2])))
	case unix.SYS_SYMLINKAT:
		return c.symlink(a[0], at(a[1], a[2]))
	case unix.SYS_LINKAT:
		return c.link(at(a[0], a[1]), at(a[2], a[3]), int(int32(a[4])))
	case unix.SYS_UNLINKAT:
		return c.unlink(at(a[0], a[1]), int(int32(a[2])))
	case unix.SYS_RENAMEAT:
		return c.rename(at(a[0], a[1]), at(a[2], a[3]), 0)
	case unix.SYS_RENAMEAT2:
		return c.rename(at(a[0], a[1]), at(a[2], a[3]), uint(uint32(a[4])))
	case unix.SYS_TRUNCATE:
		return c.truncate(named(a[0], 0), int64(a[1]))
	case unix.SYS_FCHMOD:
		return c.chmod(opened(a[0]), mode(a[1]))
	case unix.SYS_FCHMODAT:
		return c.chmod(target{pathAt: at(a[0], a[1])}, mode(a[2]))
	case unix.SYS_FCHMODAT2:
		return c.chmod(target{pathAt: at(a[0], a[1]), flags: uint32(a[3])}, mode(a[2]))
	case unix.SYS_FCHOWN:
		return c.chown(opened(a[0]), a[1], a[2])
	case unix.SYS_FCHOWNAT:
		return c.chown(target{pathAt: at(a[0], a[1]), flags: uint32(a[4])}, a[2], a[3])
	case unix.SYS_UTIMENSAT:
		return c.setTimes(timed(a[0], a[1], a[3]), a[2], nanoseconds)
	case unix.SYS_SETXATTR:
		return c.setAttribute(named(a[0], 0), a)
	case unix.SYS_LSETXATTR:
		return c.setAttribute(named(a[0], unix.AT_SYMLINK_NOFOLLOW), a)
	case unix.SYS_FSETXATTR:
		return c.setAttribute(opened(a[0]), a)
	case unix.SYS_REMOVEXATTR:
		return c.removeAttribute(named(a[0], 0), a[1])
	case unix.SYS_LREMOVEXATTR:
		return c.removeAttribute(named(a[0], unix.AT_SYMLINK_NOFOLLOW), a[1])
	case unix.SYS_FREMOVEXATTR:
		return c.removeAttribute(opened(a[0]), a[1])
	}
	return c.legacyChange(number, a)
}

// pathAt is a path in the caller's memory, and the caller's descriptor of the folder that it starts from.
type pathAt struct {
	dir     int
	address uint64
}

func at(dir, address uint64) pathAt  { return pathAt{descriptor(dir), address} }
func descriptor(argument uint64) int { return int(int32(argument)) }
func mode(argument uint64) uint32    { return uint32(argument) & 0o7777 }

// read fills as much of buffer as it can from the caller's memory.
func (c *call) read(address uint64, buffer []byte) (int, error) {
	local := []unix.Iovec{{Base: unsafe.SliceData(buffer), Len: uint64(len(buffer))}}
	return unix.ProcessVMReadv(int(c.thread), local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(buffer)}}, 0)
}

func (c *call) bytes(address uint64, size int) ([]byte, error) {
	buffer := make([]byte, size)
	if size == 0 {
		return buffer, nil
	}
	if n, _ := c.read(address, buffer); n != size {
		return nil, unix.EFAULT
	}
	return buffer, nil
}

// text reads a C string. Most are short, and the memory after one need not be mapped, so it reads in pieces
// that cross no page.
func (c *call) text(address uint64) (string, error) {
	const piece = 512
	var text []byte
	for len(text) < unix.PathMax {
		var buffer [piece]byte
		n, err := c.read(address, buffer[:min(piece, unix.PathMax-address%unix.PathMax)])
		if err != nil {
			return "", err
		}
		part, _, ended := bytes.Cut(buffer[:n], []byte{0})
		text = append(text, part...)
		if ended && len(text) < unix.PathMax {
			return string(text), nil
		}
		address += uint64(n)
	}
	return "", unix.ENAMETOOLONG
}

// status returns a number from /proc/THREAD/status.
func status(thread, field string, base int) (int, error) {
	text, err := os.ReadFile("/proc/" + thread + "/status")
	if err != nil {
		return 0, unix.ESRCH
	}
	_, rest, _ := strings.Cut(string(text), "\n"+field+":\t") // the name before it has its newlines escaped
	value, _, _ := strings.Cut(rest, "\n")
	number, err := strconv.ParseInt(value, base, 32)
	return int(number), err
}

func (c *call) threadName() string { return strconv.Itoa(int(c.thread)) }

// process returns the ID of the caller's process.
func (c *call) process() (int, error) { return status(c.threadName(), "Tgid", 10) }

// ownDescriptors returns this process's /proc/self/fd, through which a pinned file is named and opened.
var ownDescriptors = sync.OnceValues(func() (int, error) {
	return unix.Open("/proc/self/fd", unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
})

// hold keeps a descriptor that a call has returned until the attempt is over.
func (c *call) hold(fd int, err error) (int, error) {
	if err == nil {
		c.pinned = append(c.pinned, fd)
	}
	return fd, err
}

func (c *call) unpin() {
	for _, fd := range c.pinned {
		unix.Close(fd)
	}
	c.pinned = c.pinned[:0]
}

// stillWaiting must succeed between learning of the caller, by its thread's ID, and acting for it.
func (c *call) stillWaiting() error {
	if !c.listener.waiting(c.id) {
		return unix.ESRCH
	}
	return nil
}

// whileWaiting returns a context that ends soon after the caller has been killed. The kernel tells nobody of that.
func (c *call) whileWaiting() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(c.life)
	c.pausing.Go(func() {
		ticker := time.NewTicker(100 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			if c.stillWaiting() != nil {
				cancel()
			}
		}
	})
	return ctx, cancel
}

// needs returns those of the uses that are not free.
func (c *call) needs(uses ...policy.Use) (needs []policy.Need) {
	for _, use := range uses {
		if class := c.Policy.Classify(use); class != policy.Free {
			needs = append(needs, policy.Need{Use: use, Class: class})
		}
	}
	return needs
}

// require returns nil if the gate may act for the caller, and otherwise the pause in which the judge is asked.
func (c *call) require(action policy.Action) error {
	if i := slices.IndexFunc(action.Needs, c.losesLogins); i >= 0 {
		c.Judge.WouldLoseLogins(action.Needs[i])
		return unix.EACCES
	}
	settled := true
	for _, need := range action.Needs {
		settled = settled && c.permitted[need.Use]
	}
	if settled {
		return c.stillWaiting()
	}
	if c.stillWaiting() == nil && c.Judge.PermitAtOnce(action) {
		return c.stillWaiting()
	}
	return pause(func(ctx context.Context) error {
		if c.stillWaiting() != nil || !c.Judge.Permit(ctx, action) {
			return unix.EACCES
		}
		c.permitted = map[policy.Use]bool{}
		for _, need := range action.Needs {
			c.permitted[need.Use] = true
		}
		return errAgain
	})
}

// requireChange is [call.require] for a change that Landlock guards. It leaves one in a free folder to the kernel.
func (c *call) requireChange(uses ...policy.Use) error {
	needs := c.needs(uses...)
	inWall := len(needs) == 0
	for _, use := range uses {
		inWall = inWall && c.inWall(use.Path)
	}
	if inWall {
		return errContinue
	}
	return c.require(policy.Action{Needs: needs})
}
