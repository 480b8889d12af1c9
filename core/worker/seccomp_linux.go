//go:build amd64 || arm64

package worker

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// computeCalls are what Go's runtime and the C library need to compute and to use the open pipe.
var computeCalls = []uint32{
	unix.SYS_READ, unix.SYS_WRITE, unix.SYS_FUTEX, unix.SYS_EPOLL_PWAIT, unix.SYS_NANOSLEEP, unix.SYS_SCHED_YIELD,
	unix.SYS_PREAD64, unix.SYS_WRITEV, unix.SYS_CLOSE, unix.SYS_FSTAT, unix.SYS_LSEEK,
	unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MPROTECT, unix.SYS_MREMAP, unix.SYS_MADVISE, unix.SYS_BRK,
	unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_SIGALTSTACK, unix.SYS_RESTART_SYSCALL,
	unix.SYS_CLOCK_GETTIME, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_GETTIMEOFDAY, unix.SYS_GETRUSAGE, unix.SYS_GETRANDOM,
	unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EVENTFD2,
	unix.SYS_GETPID, unix.SYS_GETTID, unix.SYS_SCHED_GETAFFINITY, unix.SYS_SET_ROBUST_LIST, unix.SYS_RSEQ,
	unix.SYS_EXIT, unix.SYS_EXIT_GROUP,
}

// fileCalls are added for a worker that Landlock holds to one folder.
var fileCalls = []uint32{
	unix.SYS_OPENAT, unix.SYS_NEWFSTATAT, unix.SYS_GETDENTS64, unix.SYS_MKDIRAT, unix.SYS_UNLINKAT,
	unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_FSYNC, unix.SYS_FTRUNCATE, unix.SYS_PWRITE64,
}

// seccomp makes every system call fail that is not listed, and reports whether the kernel could.
func seccomp(files bool) bool {
	// Offsets in struct seccomp_data; the arguments' are of their low halves.
	const number, architecture, arg0, arg1 = 0, 4, 16, 24
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	// unless skips the next n instructions unless the loaded value passes the test.
	unless := func(test uint16, k uint32, n uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: k, Jf: n}
	}
	verdict := func(k uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: k} }
	allow, deny := verdict(unix.SECCOMP_RET_ALLOW), verdict(unix.SECCOMP_RET_ERRNO|uint32(unix.EPERM))

	native := uint32(unix.AUDIT_ARCH_X86_64)
	if runtime.GOARCH == "arm64" {
		native = unix.AUDIT_ARCH_AARCH64
	}
	filter := []unix.SockFilter{load(architecture), {Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: native, Jt: 1}, deny, load(number)}
	calls := computeCalls
	if files {
		calls = append(calls, fileCalls...)
	}
	for _, call := range calls {
		filter = append(filter, unless(unix.BPF_JEQ, call, 1), allow)
	}
	filter = append(filter,
		// New threads, but no new processes. A filter cannot read clone3's flags; the C library falls back to clone.
		unless(unix.BPF_JEQ, unix.SYS_CLONE, 4), load(arg0), unless(unix.BPF_JSET, unix.CLONE_THREAD, 1), allow, deny,
		unless(unix.BPF_JEQ, unix.SYS_CLONE3, 1), verdict(unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS)),
		// Signals to itself only, which rules out fcntl's F_SETOWN too.
		unless(unix.BPF_JEQ, unix.SYS_TGKILL, 4), load(arg0), unless(unix.BPF_JEQ, uint32(os.Getpid()), 1), allow, deny,
		unless(unix.BPF_JEQ, unix.SYS_FCNTL, 4), load(arg1), unless(unix.BPF_JGT, unix.F_SETFL, 1), deny, allow,
		deny)
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	const allThreads = unix.SECCOMP_FILTER_FLAG_TSYNC
	failedThread, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, allThreads, uintptr(unsafe.Pointer(&program)))
	return errno == 0 && failedThread == 0
}
