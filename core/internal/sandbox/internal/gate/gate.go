//go:build linux && (amd64 || arm64)

package gate

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/bug"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
)

// Judge gives the permissions that the policy calls for. Its methods may wait for a person, and are called
// from several goroutines at once. ctx ends when the call that needs the answer has been abandoned.
type Judge interface {
	Permit(ctx context.Context, action policy.Action) bool
	// PermitAtOnce reports whether an action could be permitted with no chance of a question. It does not wait.
	PermitAtOnce(action policy.Action) bool
	// Withholds reports whether the logins in git's settings are to be kept from the command. It does not wait.
	Withholds(need policy.Need) bool
	// WouldLoseLogins hears that a change to those settings was refused, as it could drop what was withheld.
	WouldLoseLogins(need policy.Need)
	// PermitConnect is given HOST:PORT, or unix: and a path.
	PermitConnect(ctx context.Context, target string) bool
	// Impossible hears, at once, of a deed that no permission could allow, such as "use UDP".
	Impossible(deed string)
}

// Config is what a gate goes by.
type Config struct {
	Policy *policy.Policy
	Judge  Judge
	Shared *Shared
	// Proxy is the address of the command's own proxy.
	Proxy netip.AddrPort
	// Search is set for a command whose reading has been judged beforehand.
	Search *Search
}

// Gate answers the system calls of one command.
type Gate struct {
	Config
	listener listener
	// keeper returns the process whose descendants are the command's, or 0 once it has ended.
	keeper func() int
	// granted are the folders in which Landlock lets the command change anything. [Shared.mu] guards it.
	granted []string
	// serial tells this command from the sandbox's others.
	serial int
	// stop is an eventfd that ends the receiving.
	stop    int
	life    context.Context
	end     context.CancelFunc
	pausing sync.WaitGroup
	stopped chan struct{}

	mu sync.Mutex
	// proxyClients are the ports from which the command has called its proxy.
	proxyClients map[uint16]bool
	// withheld holds the paths of the settings that the command last read without their logins.
	withheld sync.Map
}

// Serve answers the calls that come to a filter's listener, until no process uses the filter or [Gate.Detach]
// is called. Afterwards the caller closes the gate.
func Serve(file *os.File, keeper func() int, granted []string, config Config) (*Gate, error) {
	stop, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err == nil {
		_, err = ownDescriptors()
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	g := &Gate{Config: config, listener: newListener(file), keeper: keeper, granted: granted, stop: stop, stopped: make(chan struct{})}
	g.life, g.end = context.WithCancel(context.Background())
	g.Shared.join(g)
	go g.receive()
	return g, nil
}

func (g *Gate) receive() {
	defer close(g.stopped)
	defer g.pausing.Wait()
	defer g.end()
	for {
		n, ok := g.listener.receive(g.stop)
		if !ok {
			return
		}
		c := &call{Gate: g, notification: n}
		if p := c.attempt(); p != nil {
			g.pausing.Go(func() { c.resume(p) })
		}
	}
}

// Stopped is closed when the gate answers no more calls.
func (g *Gate) Stopped() <-chan struct{} { return g.stopped }

// Detach stops answering, so that another process can take over. It refuses the calls that are waiting for
// a permission, and returns what [Serve] needs. The file stays the gate's.
func (g *Gate) Detach() (listener *os.File, granted []string) {
	g.mu.Lock()
	if g.stop >= 0 {
		_, _ = unix.Write(g.stop, []byte{1, 0, 0, 0, 0, 0, 0, 0}) // an eventfd takes this at once
	}
	g.mu.Unlock()
	<-g.stopped
	g.Shared.mu.RLock()
	defer g.Shared.mu.RUnlock()
	return g.listener.file, g.granted
}

// Close frees the gate. From then on, each call that needs it fails.
func (g *Gate) Close() {
	g.Detach()
	g.Shared.leave(g)
	g.Shared.endSearch(g.Search)
	g.listener.file.Close()
	g.mu.Lock()
	defer g.mu.Unlock()
	unix.Close(g.stop)
	g.stop = -1
}

// inWall reports whether Landlock lets the command make or remove the name at a path, or change the file there.
func (g *Gate) inWall(path string) bool {
	g.Shared.mu.RLock()
	defer g.Shared.mu.RUnlock()
	return slices.ContainsFunc(g.granted, func(dir string) bool {
		rel, inside := paths.Inside(dir, path)
		return inside && rel != "."
	})
}

// The errors with which a handler says something else than that the call has failed.
var (
	// errContinue has the kernel carry on with the call. See the package's overview for when that is safe.
	errContinue = errors.New("continue")
	// errAnswered says that the handler has sent the answer.
	errAnswered = errors.New("answered")
	// errAgain has the handler run again, since a file came or went under it.
	errAgain = errors.New("again")
)

// pause is a wait that a handler needs. It ends with errAgain, or with the call's outcome.
type pause func(ctx context.Context) error

func (pause) Error() string { return "paused" }

// maxAttempts bounds how often one call is judged anew.
const maxAttempts = 16

// attempt runs the call's handler and answers, unless a pause is needed first.
func (c *call) attempt() pause {
	err := errAgain
	for errors.Is(err, errAgain) && c.attempts < maxAttempts {
		c.attempts++
		c.unpin()
		err = bug.Run("the sandbox", c.handle)
	}
	var p pause
	if errors.As(err, &p) {
		return p
	}
	c.finish(err)
	return nil
}

func (c *call) resume(p pause) {
	ctx, cancel := c.whileWaiting()
	defer cancel()
	for p != nil {
		err := bug.Run("the sandbox", func() error { return p(ctx) })
		if !errors.Is(err, errAgain) {
			c.finish(err)
			return
		}
		p = c.attempt()
	}
}

func (c *call) finish(err error) {
	defer c.unpin()
	var errno unix.Errno
	switch {
	case err == nil:
		c.listener.answer(response{id: c.id})
	case errors.Is(err, errAnswered):
	case errors.Is(err, errContinue):
		c.listener.answer(response{id: c.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
	case errors.As(err, &errno):
		c.listener.answer(response{id: c.id, error: -int32(errno)})
	default:
		c.listener.answer(response{id: c.id, error: -int32(unix.EACCES)})
	}
}
