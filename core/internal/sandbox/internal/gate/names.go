//go:build linux && (amd64 || arm64)

package gate

import (
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
)

// This file handles the calls that make or remove a name. Landlock guards them all, so one that is bound
// to fail is left to the kernel, which knows best how.

// ownUmask is this process's.
var ownUmask = sync.OnceValues(func() (int, error) { return status("self", "Umask", 8) })

// make has create make the entry, with the mode that the caller's umask leaves, and notes who made it.
func (c *call) make(e *entry, mode uint32, create func(mode uint32) error) error {
	theirs, err := status(c.threadName(), "Umask", 8)
	if err != nil {
		return err
	}
	ours, err := ownUmask()
	if err != nil {
		return err
	}
	if theirs != ours { // otherwise the kernel applies it, unless the folder has a default ACL
		mode &^= uint32(theirs)
	}
	if err := create(mode); err != nil {
		return err
	}
	name := strings.TrimRight(e.name, "/")
	if lost := mode & uint32(ours&^theirs); lost != 0 {
		if made, err := c.findFrom(e.dir.fd, name, false); err == nil && !made.is(unix.S_IFLNK) {
			_ = unix.Chmod(made.name(), uint32(made.stat.Mode)&0o7777|lost) // some file systems have no modes
		}
	}
	if c.Policy.Records(e.path) {
		c.recordMade(e.dir.fd, name)
	}
	return nil
}

// vacant returns the entry that a path names, if the gate may make it.
func (c *call) vacant(p pathAt, kind uint16) (*entry, error) {
	e, err := c.entry(p)
	if err != nil || e.file != nil {
		return nil, errContinue
	}
	return e, c.requireChange(c.creation(e, kind))
}

func (c *call) mkdir(p pathAt, mode uint32) error {
	e, err := c.vacant(p, unix.S_IFDIR)
	if err != nil {
		return err
	}
	return c.make(e, mode, func(mode uint32) error { return unix.Mkdirat(e.dir.fd, e.name, mode) })
}

func (c *call) mknod(p pathAt, typeAndMode uint32) error {
	kind := typeAndMode & unix.S_IFMT
	if kind != 0 && kind != unix.S_IFREG && kind != unix.S_IFIFO && kind != unix.S_IFSOCK {
		return unix.EPERM
	}
	e, err := c.vacant(p, uint16(kind))
	if err != nil {
		return err
	}
	return c.make(e, typeAndMode&^kind, func(mode uint32) error { return unix.Mknodat(e.dir.fd, e.name, kind|mode, 0) })
}

// symlink may point anywhere, since a link gives no access to what it points at.
func (c *call) symlink(targetAddress uint64, p pathAt) error {
	target, err := c.text(targetAddress)
	if err != nil {
		return err
	}
	e, err := c.vacant(p, unix.S_IFLNK)
	if err != nil {
		return err
	}
	return c.make(e, 0, func(uint32) error { return unix.Symlinkat(target, e.dir.fd, e.name) })
}

func (c *call) unlink(p pathAt, flags int) error {
	e, err := c.entry(p)
	if err != nil || e.file == nil || flags&^unix.AT_REMOVEDIR != 0 {
		return errContinue
	}
	switch isDir := e.file.is(unix.S_IFDIR); {
	case isDir && flags == 0:
		return unix.EISDIR
	case !isDir && (flags != 0 || strings.HasSuffix(e.name, "/")):
		return unix.ENOTDIR
	case isDir && !c.inWall(e.path) && holdsFiles(e.file):
		return unix.ENOTEMPTY // git tries this on each folder above a file that it removes
	}
	if err := c.requireChange(c.use(policy.Remove, e.file)); err != nil {
		return err
	}
	err = unix.Unlinkat(e.dir.fd, e.name, flags)
	if err == nil && (flags != 0 || e.file.stat.Nlink == 1) {
		c.Shared.forget(e.file)
		c.Shared.ungrant(e.path)
	}
	return err
}

func holdsFiles(dir *file) bool {
	opened, err := os.Open(dir.name())
	if err != nil {
		return false
	}
	defer opened.Close()
	names, _ := opened.Readdirnames(1) // in doubt the call is judged
	return len(names) > 0
}

// link gives a file a second name, through which it could be changed or read. Where either name would be
// freer than the other, the call fails as if they were on different disks, and programs then make a copy.
func (c *call) link(from, to pathAt, flags int) error {
	if flags&^(unix.AT_SYMLINK_FOLLOW|unix.AT_EMPTY_PATH) != 0 {
		return unix.EINVAL
	}
	lookup := uint32(flags & unix.AT_EMPTY_PATH)
	if flags&unix.AT_SYMLINK_FOLLOW == 0 {
		lookup |= unix.AT_SYMLINK_NOFOLLOW
	}
	f, err := c.findTarget(target{pathAt: from, flags: lookup})
	if err != nil {
		return errContinue
	}
	e, err := c.entry(to)
	if err != nil || e.file != nil {
		return errContinue
	}
	if f.is(unix.S_IFDIR) {
		return unix.EPERM
	}
	uses := []policy.Use{c.creation(e, f.stat.Mode&unix.S_IFMT)}
	if f.path == "" || f.stat.Mnt_id != e.dir.stat.Mnt_id {
		return unix.EXDEV
	}
	if f.stat.Nlink > 0 { // otherwise it was made with O_TMPFILE, or cannot be linked
		change := c.use(policy.Modify, f)
		if len(c.needs(c.use(policy.Read, f))) > 0 || c.wouldOwnSocket(f, e.path) {
			return unix.EXDEV
		}
		if first, second := c.strictClass(change), c.strictClass(uses[0]); first != second {
			if first == policy.Edit || second == policy.Edit {
				c.Judge.Impossible("make a hard link between a file of the project and one that is not")
			}
			return unix.EXDEV
		}
		uses = append(uses, change)
		err = c.requireChange(uses...)
	} else {
		err = c.require(policy.Action{Needs: c.needs(uses...)})
	}
	if err != nil {
		return err
	}
	return unix.Linkat(unix.AT_FDCWD, f.name(), e.dir.fd, e.name, unix.AT_SYMLINK_FOLLOW)
}

// strictClass counts build output as free, since the link itself has a copy kept of it.
func (c *call) strictClass(use policy.Use) policy.Class {
	if class := c.Policy.Classify(use); class != policy.Output {
		return class
	}
	return policy.Free
}
