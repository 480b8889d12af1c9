//go:build linux && (amd64 || arm64)

package gate

import (
	"bytes"
	"context"
	"errors"
	"net/netip"
	"strings"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
)

func (c *call) connect(fd int, at uint64, size int32) error {
	socket, err := c.borrow(fd)
	if err != nil {
		return err
	}
	a, err := c.address(at, size)
	if err != nil {
		return err
	}
	switch a.family() {
	case unix.AF_UNSPEC: // which ends a connection
		return raw(unix.SYS_CONNECT, socket, a)
	case unix.AF_NETLINK:
		if len(bytes.Trim(a[2:], "\x00")) > 0 { // anybody but the kernel
			return unix.EPERM
		}
		return raw(unix.SYS_CONNECT, socket, a)
	case unix.AF_UNIX:
		return c.connectLocal(socket, a)
	}
	to, ok := a.internet()
	if !ok {
		return unix.EAFNOSUPPORT
	}
	return pause(func(ctx context.Context) error { return c.connectInternet(ctx, socket, a, to) })
}

func (c *call) connectInternet(ctx context.Context, socket int, a address, to netip.AddrPort) error {
	if to == c.Proxy {
		return c.connectToProxy(ctx, socket, a)
	}
	if to.Addr().IsUnspecified() {
		// The kernel would choose one of this machine's addresses, by the socket's own.
		a, to = a.toLoopback(to)
	}
	if to.Addr().IsLoopback() {
		if device, _ := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX); device > 1 {
			return unix.ENETUNREACH
		}
		inodes, err := tcpListeners(to)
		if err == nil && len(inodes) == 0 {
			return unix.ECONNREFUSED // as to a script that waits for its server, with no question
		}
		if err == nil && c.Shared.listensOnAll(inodes) {
			return connectWhile(ctx, socket, a)
		}
	}
	if !c.Judge.PermitConnect(ctx, to.String()) {
		return unix.EACCES
	}
	return connectWhile(ctx, socket, a)
}

// toLoopback returns the address with 0.0.0.0 or :: made the loopback address, as connect usually takes it.
func (a address) toLoopback(to netip.AddrPort) (address, netip.AddrPort) {
	ip, end := netip.IPv6Loopback(), 24
	if to.Addr().Is4() {
		ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	if a.family() == unix.AF_INET {
		end = 8
	}
	copy(a[end-ip.BitLen()/8:], ip.AsSlice())
	return a, netip.AddrPortFrom(ip, to.Port())
}

func (c *call) connectToProxy(ctx context.Context, socket int, a address) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	result := connectWhile(ctx, socket, a)
	if c.proxyClients == nil {
		c.proxyClients = map[uint16]bool{}
	}
	switch own, _ := unix.Getsockname(socket); own := own.(type) {
	case *unix.SockaddrInet4:
		c.proxyClients[uint16(own.Port)] = true
	case *unix.SockaddrInet6:
		c.proxyClients[uint16(own.Port)] = true
	}
	return result
}

// TakeProxyClient reports whether the connection that the proxy has accepted from a port is the command's.
// Any program on the machine can reach the proxy.
func (g *Gate) TakeProxyClient(port uint16) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	known := g.proxyClients[port]
	delete(g.proxyClients, port)
	return known
}

// connectWhile gives up when ctx ends, as a blocking socket may wait for minutes.
func connectWhile(ctx context.Context, socket int, a address) error {
	// The copy outlives this function if the wait does, so that its number cannot come to be another file's.
	own, err := unix.FcntlInt(uintptr(socket), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	result := make(chan error, 1)
	go func() {
		err := raw(unix.SYS_CONNECT, own, a)
		for errors.Is(err, unix.EINTR) && ctx.Err() == nil {
			err = raw(unix.SYS_CONNECT, own, a)
		}
		unix.Close(own)
		result <- err
	}()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		_ = unix.Shutdown(socket, unix.SHUT_RDWR) // which ends TCP's wait
		return unix.ECONNABORTED
	}
}

// Sockets through which the C library looks things up.
const (
	// userDatabases tell who a user is, as /etc/passwd does.
	userDatabases = "/run/systemd/userdb/ /var/lib/sss/pipes/nss"
	// nameServices would carry a name, and so anything, to any host. The library does without them.
	nameServices = "/run/nscd/ /var/run/nscd/ /run/systemd/resolve/ /run/avahi-daemon/"
)

func (c *call) connectLocal(socket int, a address) error {
	name, abstract := a.local()
	if abstract {
		return pause(func(ctx context.Context) error {
			inodes, err := abstractListeners(name)
			if err == nil && len(inodes) == 0 {
				return unix.ECONNREFUSED
			}
			if (err != nil || !c.Shared.listensOnAll(inodes)) && !c.Judge.PermitConnect(ctx, "unix:@"+name) {
				return unix.EACCES
			}
			return connectWhile(ctx, socket, a)
		})
	}
	f, err := c.find(unix.AT_FDCWD, name, true)
	switch {
	case err != nil:
		return err
	case !f.is(unix.S_IFSOCK) || f.path == "" || startsWithAny(f.path, nameServices):
		return unix.ECONNREFUSED
	}
	free := c.Policy.InScratch(f.path) || c.makerOf(f) != policy.Somebody || startsWithAny(f.path, userDatabases)
	return pause(func(ctx context.Context) error {
		if !free && !c.Judge.PermitConnect(ctx, "unix:"+f.path) {
			return unix.EACCES
		}
		return connectWhile(ctx, socket, localAddress(f.name()))
	})
}

func startsWithAny(path, prefixes string) bool {
	for prefix := range strings.FieldsSeq(prefixes) {
		if strings.HasPrefix(path, prefix) {
			return true
		}
	}
	return false
}
