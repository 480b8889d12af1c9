//go:build amd64 || arm64

// Package filter builds the seccomp program of a confined command. It sorts system calls into three: those
// that wait for the gate's verdict, those that are refused, and the rest, which touch nothing outside the
// command or are held in by Landlock.
package filter

import (
	"encoding/binary"
	"slices"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/landlock"
)

// lastReviewed is the highest number of a call that has been thought about. A later kernel's new calls
// seem not to exist, as on an older one.
const lastReviewed = unix.SYS_REMOVEXATTRAT

// gated always wait for the gate.
var gated = []uint32{
	unix.SYS_MKDIRAT, unix.SYS_MKNODAT, unix.SYS_SYMLINKAT, unix.SYS_LINKAT, unix.SYS_UNLINKAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2,
	unix.SYS_TRUNCATE, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT,
	unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR,
	unix.SYS_BIND, unix.SYS_LISTEN, unix.SYS_CONNECT, unix.SYS_KILL,
	unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
	unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
}

// absent would go round the gate, and each has an older form that programs fall back to.
var absent = []uint32{
	unix.SYS_OPENAT2, unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
	unix.SYS_SETXATTRAT, unix.SYS_REMOVEXATTRAT,
}

// refused reach beyond the command. Most also need a capability, which a command never has.
var refused = []uint32{
	unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_FANOTIFY_INIT, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
	unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
	unix.SYS_SETNS, unix.SYS_CHROOT, unix.SYS_OPEN_TREE, unix.SYS_FSOPEN, unix.SYS_FSPICK, unix.SYS_QUOTACTL, unix.SYS_QUOTACTL_FD,
}

const namespaces = unix.CLONE_NEWNS | unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC |
	unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP

// Options say what Landlock does for the filter.
type Options struct {
	// Version is that of Landlock's interface.
	Version int
	// HoldsReading says that it holds reading in too, so that the gate need not.
	HoldsReading bool
}

// Program returns the filter, as the kernel reads it.
func Program(options Options) []byte {
	assembled, err := bpf.Assemble(instructions(options))
	if err != nil {
		panic(err) // the instructions are fixed, and tested
	}
	program, _ := binary.Append(nil, binary.NativeEndian, assembled) // the type has a fixed size
	return program
}

func instructions(options Options) code {
	program := slices.Concat(
		load(architectureOffset), unless(architecture, fail(unix.ENOSYS)),
		load(numberOffset), above(lastReviewed, fail(unix.ENOSYS)), // which covers the calls of x32 too
		when(unix.SYS_OPENAT, open(2, options)),
		legacy(options),
		whenAny(gated, notify()),
		whenAny(absent, fail(unix.ENOSYS)),
		whenAny(refused, fail(unix.EPERM)),
		processes(),
		sockets(),
		when(unix.SYS_IOCTL, controls(options.Version)),
	)
	if options.Version < landlock.Scopes {
		program = append(program, signals()...)
	}
	return append(program, allow()...)
}

// open lets a path be pinned, since such a descriptor gives no access. Each use of it is judged.
func open(flagsArgument int, options Options) code {
	rest := notify()
	if options.HoldsReading {
		rest = slices.Concat(whenSet(unix.O_ACCMODE|unix.O_CREAT|unix.O_TRUNC, notify()), allow())
	}
	return slices.Concat(argument(flagsArgument), whenSet(unix.O_PATH, allow()), rest)
}

func processes() code {
	return slices.Concat(
		whenAny([]uint32{unix.SYS_CLONE, unix.SYS_UNSHARE}, argument(0), whenSet(namespaces, fail(unix.EPERM)), allow()),
		// Once the gate's listener is closed, another could answer in its place.
		when(unix.SYS_SECCOMP, argument(1), whenSet(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, fail(unix.EBUSY)), allow()),
		// The gate could not read the paths of a process that is not dumpable, so that request is taken and ignored.
		when(unix.SYS_PRCTL, argument(0), when(unix.PR_SET_DUMPABLE, fail(0)), allow()),
		when(unix.SYS_PRLIMIT64, argument(0), when(0, allow()), notify()),
	)
}

// sockets allows only the kinds whose every peer passes through connect or listen, and the kernel's list of interfaces.
func sockets() code {
	const typeMask = 0xf
	socketType := slices.Concat(argument(1), code{bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: typeMask}})
	local := slices.Concat(socketType, whenAny([]uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET}, allow()), fail(unix.EACCES))
	tcp := slices.Concat(argument(2), whenAny([]uint32{0, unix.IPPROTO_TCP}, allow()), fail(unix.EPROTONOSUPPORT))
	// TCP Fast Open would connect without connect.
	send := func(flagsArgument int) code {
		return slices.Concat(argument(flagsArgument), whenSet(unix.MSG_FASTOPEN, fail(unix.EOPNOTSUPP)), allow())
	}
	return slices.Concat(
		whenAny([]uint32{unix.SYS_SOCKET, unix.SYS_SOCKETPAIR},
			argument(0),
			when(unix.AF_UNIX, local),
			whenAny([]uint32{unix.AF_INET, unix.AF_INET6}, socketType, when(unix.SOCK_STREAM, tcp), notify()),
			when(unix.AF_NETLINK, argument(2), when(unix.NETLINK_ROUTE, allow()), fail(unix.EPROTONOSUPPORT)),
			fail(unix.EAFNOSUPPORT)),
		whenAny([]uint32{unix.SYS_SENDTO, unix.SYS_SENDMMSG}, send(3)),
		when(unix.SYS_SENDMSG, send(2)),
		// A source route or a routing header would send packets to another host than the one that was judged.
		when(unix.SYS_SETSOCKOPT, argument(1),
			when(unix.IPPROTO_IP, argument(2), when(unix.IP_OPTIONS, fail(unix.EPERM)), allow()),
			unless(unix.IPPROTO_IPV6, allow()), argument(2),
			whenAny([]uint32{unix.IPV6_RTHDR, unix.IPV6_2292RTHDR, unix.IPV6_2292PKTOPTIONS}, fail(unix.EPERM)), allow()),
	)
}

// controls refuses the ioctls with which file systems change a file that is open only for reading, such as
// chattr's, and those that type into a terminal.
func controls(version int) code {
	const (
		fiemap, getAttributes        = 0xc020660b, 0x801c581f
		setOwner, setGroup           = 0x8901, 0x8902
		typeMask                     = 0xff00
		ext, xfs, btrfs, f2fs, inode = 'f' << 8, 'X' << 8, 0x94 << 8, 0xf5 << 8, 'v' << 8
		bcachefs, fat                = 0xbc << 8, 'r' << 8
	)
	blocked := []uint32{unix.TIOCSTI, unix.TIOCLINUX}
	if version < landlock.Scopes {
		blocked = append(blocked, setOwner, setGroup)
	}
	return slices.Concat(
		argument(1),
		whenAny([]uint32{unix.FS_IOC_GETFLAGS, fiemap, getAttributes, unix.FICLONE, unix.FICLONERANGE}, allow()),
		whenAny(blocked, fail(unix.EPERM)),
		code{bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: typeMask}},
		whenAny([]uint32{ext, xfs, btrfs, f2fs, inode, bcachefs, fat}, fail(unix.ENOTTY)),
		allow(),
	)
}

// signals has the gate do what a later Landlock does itself: keep signals inside.
func signals() code {
	return slices.Concat(
		whenAny([]uint32{unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO}, notify()),
		// These name their target in a descriptor or in memory, which could change once the gate had looked.
		whenAny([]uint32{unix.SYS_PIDFD_SEND_SIGNAL}, fail(unix.ENOSYS)),
		when(unix.SYS_FCNTL, argument(1), when(unix.F_SETOWN, notify()), when(unix.F_SETOWN_EX, fail(unix.EPERM)), allow()),
	)
}
