//go:build linux && (amd64 || arm64)

package gate

import (
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
)

// This file finds the file that a path means to the caller. That differs from what it means to the gate
// in its start, and wherever it leads through /proc/self, as /dev/stdout and /dev/fd do.

const (
	maxLinks = 40
	pinFlags = unix.O_PATH | unix.O_CLOEXEC
)

// file is a pinned file.
type file struct {
	fd int
	// path is where it really is. It is empty for what has no place, such as a pipe.
	path string
	stat unix.Statx_t
}

func (f *file) is(kind uint16) bool { return f.stat.Mode&unix.S_IFMT == kind }

// name returns a path that leads to the file, and to nothing else, for as long as it is pinned.
func (f *file) name() string { return "/proc/self/fd/" + strconv.Itoa(f.fd) }

// use describes an operation on an existing file.
func (c *call) use(op policy.Op, f *file) policy.Use {
	return policy.Use{
		Op: op, Path: f.path, Dir: f.is(unix.S_IFDIR), Link: f.is(unix.S_IFLNK),
		Private: f.stat.Mode&unix.S_IROTH == 0, Maker: c.makerOf(f),
	}
}

// start pins the folder that a path starts from.
func (c *call) start(dir int, path string) (int, error) {
	if strings.HasPrefix(path, "/") {
		return unix.AT_FDCWD, nil
	}
	return c.pinDescriptor(dir)
}

// pinDescriptor pins the file that one of the caller's descriptors refers to.
func (c *call) pinDescriptor(fd int) (int, error) {
	link := "/proc/" + c.threadName() + "/cwd"
	if fd != unix.AT_FDCWD {
		link = "/proc/" + c.threadName() + "/fd/" + strconv.Itoa(fd)
	}
	pinned, err := c.hold(unix.Open(link, pinFlags, 0))
	if errors.Is(err, unix.ENOENT) {
		return 0, unix.EBADF
	}
	return pinned, err
}

// find pins the existing file that a path leads to.
func (c *call) find(dir int, path string, follow bool) (*file, error) {
	if path == "" {
		return nil, unix.ENOENT
	}
	start, err := c.start(dir, path)
	if err != nil {
		return nil, err
	}
	return c.findFrom(start, path, follow)
}

func (c *call) findFrom(start int, path string, follow bool) (*file, error) {
	// A path without links means the same to everybody, and the kernel can walk it in one call.
	how := unix.OpenHow{Flags: pinFlags, Resolve: unix.RESOLVE_NO_SYMLINKS}
	if !follow {
		how.Flags |= unix.O_NOFOLLOW
	}
	fd, err := c.hold(unix.Openat2(start, path, &how))
	if errors.Is(err, unix.ELOOP) {
		fd, err = c.hold(c.walk(start, path, follow))
	}
	if err != nil {
		return nil, err
	}
	return describe(fd)
}

// walk follows a path name by name, and returns a descriptor for the caller to close.
func (c *call) walk(start int, path string, follow bool) (fd int, err error) {
	w := walker{call: c, at: -1, rest: path}
	defer func() {
		if err != nil && w.at >= 0 {
			unix.Close(w.at)
		}
	}()
	first := "."
	if strings.HasPrefix(path, "/") {
		first = "/"
	}
	if err := w.moveTo(unix.Openat(start, first, pinFlags, 0)); err != nil {
		return 0, err
	}
	for w.rest != "" {
		if err := w.step(follow); err != nil {
			return 0, err
		}
	}
	return w.at, nil
}

// walker is a place on the way along a path.
type walker struct {
	*call
	at    int
	rest  string
	links int
}

func (w *walker) moveTo(fd int, err error) error {
	if err != nil {
		return err
	}
	if w.at >= 0 {
		unix.Close(w.at)
	}
	w.at = fd
	return nil
}

func (w *walker) step(followLast bool) error {
	name, after, more := strings.Cut(strings.TrimLeft(w.rest, "/"), "/")
	w.rest = ""
	if more {
		w.rest = "/" + after
	}
	if name == "" { // a trailing slash, which calls for a folder
		name = "."
	}
	if more || followLast {
		if target, err := readlink(w.at, name); err == nil {
			return w.follow(name, target)
		}
	}
	// If the name has just become a link, this pins the link, which leads nowhere.
	return w.moveTo(unix.Openat(w.at, name, pinFlags|unix.O_NOFOLLOW, 0))
}

func (w *walker) follow(name, target string) error {
	w.links++
	if w.links > maxLinks {
		return unix.ELOOP
	}
	var fs unix.Statfs_t
	if err := unix.Fstatfs(w.at, &fs); err != nil {
		return err
	}
	if fs.Type == unix.PROC_SUPER_MAGIC {
		return w.followInProc(name, target)
	}
	return w.splice(target)
}

func (w *walker) splice(target string) error {
	w.rest = target + w.rest
	if strings.HasPrefix(target, "/") {
		return w.moveTo(unix.Open("/", pinFlags, 0))
	}
	return nil
}

// followInProc gives "self" the caller's meaning, and follows the links that jump to a process's own files
// only for the command's processes.
func (w *walker) followInProc(name, target string) error {
	dir, err := describe(w.at)
	if err != nil {
		return err
	}
	if pid, _, ok := inProcess(dir.path); ok {
		if !w.owns(pid) {
			return unix.EACCES
		}
		return w.moveTo(unix.Openat(w.at, name, pinFlags, 0))
	}
	if name != "self" && name != "thread-self" {
		return w.splice(target)
	}
	process, err := w.process()
	if err != nil {
		return err
	}
	if name == "self" {
		return w.splice(strconv.Itoa(process))
	}
	return w.splice(strconv.Itoa(process) + "/task/" + w.threadName())
}

func readlink(dir int, name string) (string, error) {
	var buffer [unix.PathMax]byte
	n, err := unix.Readlinkat(dir, name, buffer[:])
	if err != nil {
		return "", err
	}
	return string(buffer[:n]), nil
}

func statx(dir int, name string, stat *unix.Statx_t) error {
	const wanted = unix.STATX_BASIC_STATS | unix.STATX_BTIME | unix.STATX_MNT_ID
	return unix.Statx(dir, name, unix.AT_EMPTY_PATH|unix.AT_SYMLINK_NOFOLLOW, wanted, stat)
}

// describe asks the kernel what and where a pinned file is.
func describe(fd int) (*file, error) {
	f := &file{fd: fd}
	if err := statx(fd, "", &f.stat); err != nil {
		return nil, err
	}
	descriptors, _ := ownDescriptors() // Serve has checked it
	path, err := readlink(descriptors, strconv.Itoa(fd))
	if err != nil {
		return nil, err
	}
	// A file that has been removed is judged by the name that it had.
	if former, marked := strings.CutSuffix(path, " (deleted)"); marked {
		var named unix.Statx_t
		if statx(unix.AT_FDCWD, path, &named) != nil || idOf(&named) != idOf(&f.stat) {
			path = former
		}
	}
	inMemory := strings.HasPrefix(path, "/memfd:") && f.stat.Nlink == 0
	if strings.HasPrefix(path, "/") && !inMemory {
		f.path = path
	}
	return f, nil
}

// entry is a name in a pinned folder.
type entry struct {
	dir *file
	// name keeps a trailing slash, so that the kernel can say what that means to each call.
	name string
	path string
	// file is nil if the name does not exist.
	file *file
}

// errNoEntry is for a path that ends in no name, as "/" and "a/.." do.
var errNoEntry = errors.New("the path has no last name")

// entry pins the folder of a path's last name, and does not follow that name.
func (c *call) entry(p pathAt) (*entry, error) {
	path, err := c.text(p.address)
	if err != nil {
		return nil, err
	}
	start, err := c.start(p.dir, path)
	if err != nil {
		return nil, err
	}
	return c.entryFrom(start, path)
}

func (c *call) entryFrom(start int, path string) (e *entry, err error) {
	parent, name := filepath.Split(strings.TrimRight(path, "/"))
	if name == "" || name == "." || name == ".." {
		return nil, errNoEntry
	}
	e = &entry{name: path[len(parent):]}
	if e.dir, err = c.findFrom(start, parent+".", true); err != nil {
		return nil, err
	}
	if e.dir.path == "" {
		return nil, unix.ENOTDIR
	}
	e.path = filepath.Join(e.dir.path, name)
	fd, err := c.hold(unix.Openat(e.dir.fd, name, pinFlags|unix.O_NOFOLLOW, 0))
	if errors.Is(err, unix.ENOENT) {
		return e, nil
	}
	if err != nil {
		return nil, err
	}
	e.file = &file{fd: fd, path: e.path}
	return e, statx(fd, "", &e.file.stat)
}

// creation describes the making of the entry.
func (c *call) creation(e *entry, kind uint16) policy.Use {
	return policy.Use{Op: policy.Create, Path: e.path, Dir: kind == unix.S_IFDIR, Link: kind == unix.S_IFLNK, Maker: c.makerOf(e.dir)}
}
