//go:build linux && (amd64 || arm64)

package gate

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
)

// opening is a call of open.
type opening struct {
	*call
	flags int
	mode  uint32
}

func (o opening) has(flags int) bool { return o.flags&flags == flags }
func (o opening) reads() bool        { return o.flags&unix.O_ACCMODE != unix.O_WRONLY }
func (o opening) writes() bool       { return o.flags&(unix.O_ACCMODE|unix.O_TRUNC) != unix.O_RDONLY }

// guarded reports whether Landlock would hold the call to the free folders. It does not hold one that only reads.
func (o opening) guarded() bool {
	access := o.flags & unix.O_ACCMODE
	return access == unix.O_WRONLY || access == unix.O_RDWR
}

func (c *call) open(p pathAt, flags int, mode uint32) error {
	o := opening{c, flags, mode}
	path, err := c.text(p.address)
	if err != nil {
		return err
	}
	if o.writes() || o.has(unix.O_CREAT) {
		c.Shared.changing.Lock()
		defer c.Shared.changing.Unlock()
	}
	if o.has(unix.O_CREAT) && strings.HasSuffix(path, "/") {
		return o.create(p.dir, path) // which fails as the kernel would
	}
	exclusive := o.has(unix.O_CREAT | unix.O_EXCL)
	f, err := c.find(p.dir, path, !o.has(unix.O_NOFOLLOW) && !exclusive)
	switch {
	case err == nil && exclusive:
		return unix.EEXIST
	case err == nil:
		return o.existing(f)
	case errors.Is(err, unix.ENOENT) && o.has(unix.O_CREAT) && path != "":
		return o.create(p.dir, path)
	case errors.Is(err, unix.ENAMETOOLONG) && o.guarded():
		return errContinue
	case errors.Is(err, unix.ENAMETOOLONG) && !o.writes():
		return o.tooDeep(p.dir, path)
	}
	return err
}

func (o opening) existing(f *file) error {
	switch {
	case o.has(unix.O_DIRECTORY) && !f.is(unix.S_IFDIR):
		return unix.ENOTDIR
	case f.is(unix.S_IFLNK):
		return unix.ELOOP
	case o.has(unix.O_TMPFILE):
		return o.unnamed(f)
	case f.is(unix.S_IFDIR) && (o.writes() || o.has(unix.O_CREAT)):
		return unix.EISDIR
	case f.is(unix.S_IFSOCK):
		return unix.ENXIO
	}
	if o.getsNoLogins(f) {
		if err := o.require(policy.Action{Needs: o.Policy.ForCopy(f.path)}); err != nil {
			return err
		}
		return o.give(o.withoutLogins(f))
	}
	if err := o.admit(f); err != nil {
		return err
	}
	if f.is(unix.S_IFREG) || f.is(unix.S_IFDIR) || f.path == "" || isSink(f) {
		return o.give(o.reopen(f))
	}
	return pause(func(ctx context.Context) error { return o.give(o.reopenSlowly(ctx, f)) })
}

// admit returns nil if the gate may open an existing file for the caller.
func (o opening) admit(f *file) error {
	if f.path == "" { // only one of the command's own descriptors leads here
		return o.stillWaiting()
	}
	if pid, rest, ok := inProcess(f.path); ok {
		return o.admitInProcess(f, pid, rest)
	}
	if f.is(unix.S_IFCHR) || f.is(unix.S_IFBLK) {
		return o.admitDevice(f)
	}
	if f.is(unix.S_IFDIR) && (f.path == "/dev" || f.path == "/dev/pts") {
		return nil
	}
	if !o.writes() {
		needs := o.needs(o.use(policy.Read, f))
		if len(needs) == 0 {
			return nil // if the caller is gone, nothing has changed and nobody gets the descriptor
		}
		return o.require(policy.Action{Needs: needs})
	}
	if !o.guarded() {
		return o.require(policy.Action{Needs: o.needs(o.uses(f)...)})
	}
	return o.requireChange(o.uses(f)...)
}

func (o opening) uses(f *file) (uses []policy.Use) {
	if o.reads() {
		uses = append(uses, o.use(policy.Read, f))
	}
	if o.writes() {
		uses = append(uses, o.use(policy.Modify, f))
	}
	return uses
}

func (o opening) reopen(f *file) (int, error) {
	descriptors, _ := ownDescriptors() // Serve has checked it
	flags := o.flags&^(unix.O_CREAT|unix.O_EXCL|unix.O_NOFOLLOW) | unix.O_CLOEXEC | unix.O_NOCTTY
	return unix.Openat(descriptors, strconv.Itoa(f.fd), flags, 0)
}

// reopenSlowly opens a FIFO or a device, which may wait for somebody at the other end.
func (o opening) reopenSlowly(ctx context.Context, f *file) (int, error) {
	opened := make(chan struct{})
	released := make(chan struct{})
	go func() {
		defer close(released)
		select {
		case <-opened:
			return
		case <-ctx.Done():
		}
		for f.is(unix.S_IFIFO) { // being that somebody, for a moment, ends the wait
			if fd, err := unix.Open(f.name(), unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err == nil {
				unix.Close(fd)
			}
			select {
			case <-opened:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	}()
	fd, err := o.reopen(f)
	for errors.Is(err, unix.EINTR) {
		fd, err = o.reopen(f)
	}
	close(opened)
	<-released
	return fd, err
}

// give answers the call with a descriptor. The gate's own copy is closed first, since a program that is
// still open for writing cannot be run, and a pipe that is still open does not end.
func (o opening) give(fd int, err error) error {
	if err != nil {
		return err
	}
	theirs, err := o.listener.give(o.id, fd, o.has(unix.O_CLOEXEC))
	unix.Close(fd)
	if err != nil {
		return err
	}
	o.listener.answer(response{id: o.id, value: int64(theirs)})
	return errAnswered
}

// create makes the file that a path names, or that the dangling link at its end does.
func (o opening) create(dir int, path string) error {
	start, err := o.start(dir, path)
	if err != nil {
		return err
	}
	for range maxLinks {
		e, err := o.entryFrom(start, path)
		switch {
		case errors.Is(err, errNoEntry) && strings.HasSuffix(path, "/"):
			return unix.EISDIR
		case errors.Is(err, errNoEntry):
			return unix.ENOENT
		case errors.Is(err, unix.ENAMETOOLONG) && o.guarded():
			return errContinue
		case err != nil:
			return err
		case strings.HasSuffix(e.name, "/"):
			return unix.EISDIR
		case e.file == nil:
			return o.createEntry(e)
		case !e.file.is(unix.S_IFLNK) || o.has(unix.O_EXCL) || o.has(unix.O_NOFOLLOW):
			return errAgain
		}
		start = e.dir.fd
		if path, err = readlink(e.file.fd, ""); err != nil {
			return err
		}
	}
	return unix.ELOOP
}

func (o opening) createEntry(e *entry) error {
	if err := o.requireMaking(o.creation(e, unix.S_IFREG)); err != nil {
		return err
	}
	fd := -1
	err := o.make(e, o.mode, func(mode uint32) (err error) {
		fd, err = unix.Openat(e.dir.fd, e.name, o.flags|unix.O_EXCL|unix.O_CLOEXEC, mode)
		return err
	})
	if errors.Is(err, unix.EEXIST) {
		return errAgain
	}
	return o.give(fd, err)
}

func (o opening) requireMaking(use policy.Use) error {
	if o.guarded() {
		return o.requireChange(use)
	}
	return o.require(policy.Action{Needs: o.needs(use)})
}

// unnamed makes a file with O_TMPFILE. It changes nothing until it is linked, and that is judged.
func (o opening) unnamed(dir *file) error {
	if !o.guarded() || o.inWall(dir.path+"/unnamed") {
		return errContinue // with no write access the kernel refuses it
	}
	if len(o.needs(o.use(policy.Read, dir))) > 0 {
		return unix.EOPNOTSUPP // which has programs make a named file instead
	}
	umask, err := status(o.threadName(), "Umask", 8)
	if err != nil {
		return err
	}
	fd, err := unix.Openat(dir.fd, ".", o.flags|unix.O_CLOEXEC, o.mode&^uint32(umask))
	if err == nil {
		o.recordMade(fd, "")
	}
	return o.give(fd, err)
}

// tooDeep opens a folder that lies so deep that the kernel cannot tell its path, if it is in a free one.
// Without that, such a tree could be made but not removed.
func (o opening) tooDeep(dir int, path string) error {
	start, err := o.start(dir, path)
	if err != nil {
		return err
	}
	fd, err := o.hold(unix.Openat2(start, path, &unix.OpenHow{Flags: pinFlags | unix.O_DIRECTORY, Resolve: unix.RESOLVE_NO_SYMLINKS}))
	if err != nil {
		return unix.ENAMETOOLONG
	}
	w := walker{at: -1}
	defer func() { unix.Close(w.at) }()
	for from := fd; w.moveTo(unix.Openat(from, "..", pinFlags, 0)) == nil; from = w.at {
		above, err := describe(w.at)
		if err == nil && o.inWall(above.path) {
			return o.give(o.reopen(&file{fd: fd}))
		}
		if !errors.Is(err, unix.ENAMETOOLONG) {
			break
		}
	}
	return unix.ENAMETOOLONG
}
