//go:build linux && (amd64 || arm64)

package gate

import (
	"encoding/binary"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
)

// This file handles the calls that change a file without opening it. Landlock guards none of them but
// truncate, and that only in later versions, so the gate always makes them itself.

// target is the file that such a call names.
type target struct {
	pathAt
	// flags are AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH.
	flags uint32
	// byDescriptor says that dir is the file itself.
	byDescriptor bool
}

func named(address uint64, flags uint32) target {
	return target{pathAt: pathAt{unix.AT_FDCWD, address}, flags: flags}
}

func opened(fd uint64) target { return target{pathAt: at(fd, 0), byDescriptor: true} }

// timed is the target of a call that sets times, to which no path means the descriptor.
func timed(dir, address, flags uint64) target {
	return target{pathAt: at(dir, address), flags: uint32(flags), byDescriptor: address == 0}
}

func (c *call) findTarget(t target) (*file, error) {
	if t.flags&^(unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) != 0 {
		return nil, unix.EINVAL
	}
	if t.byDescriptor && t.dir < 0 {
		return nil, unix.EBADF
	}
	if !t.byDescriptor {
		path, err := c.text(t.address)
		if err != nil {
			return nil, err
		}
		if path != "" || t.flags&unix.AT_EMPTY_PATH == 0 {
			return c.find(t.dir, path, t.flags&unix.AT_SYMLINK_NOFOLLOW == 0)
		}
	}
	fd, err := c.pinDescriptor(t.dir)
	if err != nil {
		return nil, err
	}
	return describe(fd)
}

// changeable returns the target, if the gate may change it.
func (c *call) changeable(t target, op policy.Op) (*file, error) {
	f, err := c.findTarget(t)
	if err != nil {
		return nil, err
	}
	return f, c.requireFor(f, c.metadataUse(op, f))
}

func (c *call) metadataUse(op policy.Op, f *file) policy.Use {
	use := c.use(op, f)
	use.Metadata = true
	return use
}

func (c *call) requireFor(f *file, use policy.Use) error {
	ownTerminal := f.is(unix.S_IFCHR) && f.stat.Rdev_major == pseudoTerminals && c.holdsTerminal(f.stat.Rdev_minor)
	if f.path == "" || f.stat.Nlink == 0 || ownTerminal || use.Op == policy.Touch && isSink(f) {
		return c.stillWaiting()
	}
	return c.require(policy.Action{Needs: c.needs(use)})
}

func (c *call) truncate(t target, size int64) error {
	f, err := c.findTarget(t)
	if err != nil {
		return err
	}
	if _, _, ok := inProcess(f.path); ok {
		return unix.EACCES
	}
	if err := c.requireFor(f, c.use(policy.Modify, f)); err != nil {
		return err
	}
	return unix.Truncate(f.name(), size)
}

func (c *call) chmod(t target, mode uint32) error {
	f, err := c.findTarget(t)
	switch {
	case err != nil:
		return err
	case f.is(unix.S_IFLNK):
		return unix.EOPNOTSUPP
	case uint32(f.stat.Mode)&0o7777 == mode && int(f.stat.Uid) == os.Geteuid():
		return nil // installers do this to files that are right already
	}
	if err := c.requireFor(f, c.metadataUse(policy.Modify, f)); err != nil {
		return err
	}
	return unix.Chmod(f.name(), mode)
}

func (c *call) chown(t target, user, group uint64) error {
	f, err := c.changeable(t, policy.Modify)
	if err != nil {
		return err
	}
	return unix.Fchownat(f.fd, "", int(int32(user)), int(int32(group)), unix.AT_EMPTY_PATH)
}

// precision is how a call counts time. Its value is the nanoseconds in its smallest unit.
type precision int64

const (
	nanoseconds  precision = 1
	microseconds precision = 1e3
	seconds      precision = 1e9
)

func (c *call) setTimes(t target, address uint64, unit precision) error {
	times, err := c.times(address, unit)
	if err != nil {
		return err
	}
	f, err := c.changeable(t, policy.Touch)
	if err != nil {
		return err
	}
	return unix.UtimesNanoAt(f.fd, "", times, unix.AT_EMPTY_PATH)
}

// times reads the times of access and of modification. Nil means now.
func (c *call) times(address uint64, unit precision) (times []unix.Timespec, err error) {
	if address == 0 {
		return nil, nil
	}
	size := 16
	if unit == seconds {
		size = 8
	}
	data, err := c.bytes(address, 2*size)
	for ; len(data) > 0; data = data[size:] {
		t := unix.Timespec{Sec: int64(binary.NativeEndian.Uint64(data))}
		if unit != seconds {
			t.Nsec = int64(binary.NativeEndian.Uint64(data[8:])) * int64(unit)
		}
		times = append(times, t)
	}
	return times, err
}

// attributeName reads the name of an extended attribute. Only those are allowed that take no capability,
// since the gate may have some that the command has not.
func (c *call) attributeName(address uint64) (string, error) {
	name, err := c.text(address)
	if err == nil && !strings.HasPrefix(name, "user.") && !strings.HasPrefix(name, "system.posix_acl_") {
		return "", unix.EOPNOTSUPP
	}
	return name, err
}

func (c *call) setAttribute(t target, a [6]uint64) error {
	const largest = 64 << 10
	nameAddress, valueAddress, size, flags := a[1], a[2], a[3], int(int32(a[4]))
	name, err := c.attributeName(nameAddress)
	if err != nil {
		return err
	}
	if size > largest {
		return unix.E2BIG
	}
	value, err := c.bytes(valueAddress, int(size))
	if err != nil {
		return err
	}
	f, err := c.changeable(t, policy.Modify)
	if err != nil {
		return err
	}
	return unix.Setxattr(f.name(), name, value, flags)
}

func (c *call) removeAttribute(t target, nameAddress uint64) error {
	name, err := c.attributeName(nameAddress)
	if err != nil {
		return err
	}
	f, err := c.changeable(t, policy.Modify)
	if err != nil {
		return err
	}
	return unix.Removexattr(f.name(), name)
}
