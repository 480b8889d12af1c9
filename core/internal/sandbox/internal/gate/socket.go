//go:build linux && (amd64 || arm64)

package gate

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"unsafe"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
)

// This file handles sockets. The gate borrows the caller's socket and acts on that, since another thread
// could put a different one under the same number.

func (c *call) borrow(fd int) (int, error) {
	process, err := c.process()
	if err != nil {
		return 0, err
	}
	handle, err := c.hold(unix.PidfdOpen(process, 0))
	if err != nil {
		return 0, err
	}
	socket, err := c.hold(unix.PidfdGetfd(handle, fd, 0))
	if err != nil {
		return 0, err
	}
	return socket, c.stillWaiting()
}

// address is a struct sockaddr.
type address []byte

func (c *call) address(at uint64, size int32) (address, error) {
	const largest = 128
	if size < 2 || size > largest {
		return nil, unix.EINVAL
	}
	return c.bytes(at, int(size))
}

func (a address) family() uint16 { return binary.NativeEndian.Uint16(a) }

// internet returns the address that a connection would really go to.
func (a address) internet() (to netip.AddrPort, ok bool) {
	var ip netip.Addr
	switch {
	case a.family() == unix.AF_INET && len(a) >= 8:
		ip = netip.AddrFrom4([4]byte(a[4:8]))
	case a.family() == unix.AF_INET6 && len(a) >= 24:
		ip = netip.AddrFrom16([16]byte(a[8:24])).Unmap()
	default:
		return to, false
	}
	return netip.AddrPortFrom(ip, binary.BigEndian.Uint16(a[2:])), true
}

// local returns a Unix socket's path, or its name in the abstract namespace.
func (a address) local() (name string, abstract bool) {
	if len(a) > 2 && a[2] == 0 {
		return string(a[3:]), true
	}
	path, _, _ := bytes.Cut(a[2:], []byte{0})
	return string(path), false
}

func localAddress(path string) address {
	return append(binary.NativeEndian.AppendUint16(nil, unix.AF_UNIX), path...)
}

// raw calls bind or connect with the very bytes that were judged.
func raw(number uintptr, socket int, a address) error {
	if _, _, errno := unix.Syscall(number, uintptr(socket), uintptr(unsafe.Pointer(&a[0])), uintptr(len(a))); errno != 0 {
		return errno
	}
	return nil
}

// bind matters only where it makes a file, and Landlock guards that. Other addresses are dealt with in listen.
func (c *call) bind(fd int, at uint64, size int32) error {
	a, err := c.address(at, size)
	if err != nil || a.family() != unix.AF_UNIX {
		return errContinue
	}
	path, abstract := a.local()
	if abstract || path == "" {
		return errContinue
	}
	c.Shared.changing.Lock()
	defer c.Shared.changing.Unlock()
	start, err := c.start(unix.AT_FDCWD, path)
	if err != nil {
		return err
	}
	e, err := c.entryFrom(start, path)
	if err != nil || e.file != nil || c.Policy.InScratch(e.path) {
		return errContinue
	}
	socket, err := c.borrow(fd)
	if err != nil {
		return err
	}
	if err := c.require(policy.Action{Needs: c.needs(c.creation(e, unix.S_IFSOCK))}); err != nil {
		return err
	}
	// Programs ask a socket for its name, so it gets the real one where no link can have come into that.
	name := e.path
	if len(name) >= len(unix.RawSockaddrUnix{}.Path) || c.Policy.Overlaps(e.path) {
		name = e.dir.name() + "/" + e.name
	}
	if err := raw(unix.SYS_BIND, socket, localAddress(name)); err != nil {
		return err
	}
	c.recordMade(e.dir.fd, e.name)
	return nil
}

// listen ties a TCP server to the loopback device, whatever address it asked for. Only a capability can undo that.
func (c *call) listen(fd, backlog int) error {
	socket, err := c.borrow(fd)
	if err != nil {
		return err
	}
	family, err := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_DOMAIN)
	if err != nil {
		return err
	}
	if family != unix.AF_UNIX {
		if err := tieToLoopback(socket); err != nil {
			return err
		}
	}
	var stat unix.Stat_t
	if err := unix.Fstat(socket, &stat); err != nil {
		return err
	}
	c.recordListener(stat.Ino)
	return unix.Listen(socket, backlog)
}

func tieToLoopback(socket int) error {
	const loopback = 1 // its index, in every network namespace
	device, err := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX)
	switch {
	case err != nil:
		return err
	case device == 0:
		return unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX, loopback)
	case device != loopback:
		return unix.EACCES
	}
	return nil
}
