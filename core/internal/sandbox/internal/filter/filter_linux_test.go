//go:build amd64 || arm64

package filter

import (
	"encoding/binary"
	"testing"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/landlock"
)

// verdict interprets the filter. The interpreter loads words in network order, so they are written so.
func verdict(t *testing.T, version int, arch, number uint32, args ...uint32) uint32 {
	vm, err := bpf.NewVM(instructions(Options{Version: version}))
	if err != nil {
		t.Fatal(err)
	}
	data := make([]byte, 64)
	binary.BigEndian.PutUint32(data[numberOffset:], number)
	binary.BigEndian.PutUint32(data[architectureOffset:], arch)
	for i, arg := range args {
		binary.BigEndian.PutUint32(data[argumentsOffset+8*i:], arg)
	}
	result, err := vm.Run(data)
	if err != nil {
		t.Fatal(err)
	}
	return uint32(result)
}

func TestVerdicts(t *testing.T) {
	const allowed, gate, errno = unix.SECCOMP_RET_ALLOW, unix.SECCOMP_RET_USER_NOTIF, unix.SECCOMP_RET_ERRNO
	refuse := func(e unix.Errno) uint32 { return errno | uint32(e) }
	for i, c := range []struct {
		want uint32
		call []uint32
	}{
		{allowed, []uint32{unix.SYS_READ}},
		{allowed, []uint32{unix.SYS_EXECVE}},
		{gate, []uint32{unix.SYS_OPENAT, 0, 0, unix.O_RDONLY}},
		{allowed, []uint32{unix.SYS_OPENAT, 0, 0, unix.O_PATH}},
		{gate, []uint32{unix.SYS_FCHMODAT2}},
		{refuse(unix.ENOSYS), []uint32{unix.SYS_IO_URING_SETUP}},
		{refuse(unix.ENOSYS), []uint32{unix.SYS_FILE_SETATTR}},
		{refuse(unix.ENOSYS), []uint32{1<<30 | unix.SYS_OPENAT}},
		{refuse(unix.EPERM), []uint32{unix.SYS_KEYCTL}},
		{allowed, []uint32{unix.SYS_CLONE, unix.CLONE_VM | unix.CLONE_THREAD}},
		{refuse(unix.EPERM), []uint32{unix.SYS_UNSHARE, unix.CLONE_NEWUSER}},
		{refuse(unix.EBUSY), []uint32{unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER}},
		{allowed, []uint32{unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER}},
		{allowed, []uint32{unix.SYS_SOCKET, unix.AF_INET6, unix.SOCK_STREAM | unix.SOCK_CLOEXEC}},
		{refuse(unix.EPROTONOSUPPORT), []uint32{unix.SYS_SOCKET, unix.AF_INET, unix.SOCK_STREAM, unix.IPPROTO_MPTCP}},
		{gate, []uint32{unix.SYS_SOCKET, unix.AF_INET, unix.SOCK_DGRAM}},
		{allowed, []uint32{unix.SYS_SOCKETPAIR, unix.AF_UNIX, unix.SOCK_SEQPACKET}},
		{refuse(unix.EACCES), []uint32{unix.SYS_SOCKETPAIR, unix.AF_UNIX, unix.SOCK_RAW}},
		{refuse(unix.EPROTONOSUPPORT), []uint32{unix.SYS_SOCKET, unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_AUDIT}},
		{refuse(unix.EAFNOSUPPORT), []uint32{unix.SYS_SOCKET, unix.AF_VSOCK, unix.SOCK_STREAM}},
		{refuse(unix.EOPNOTSUPP), []uint32{unix.SYS_SENDTO, 0, 0, 0, unix.MSG_FASTOPEN}},
		{refuse(unix.EOPNOTSUPP), []uint32{unix.SYS_SENDMSG, 0, 0, unix.MSG_FASTOPEN}},
		{allowed, []uint32{unix.SYS_SENDMMSG, 0, 0, unix.MSG_FASTOPEN}},
		{refuse(unix.EPERM), []uint32{unix.SYS_SETSOCKOPT, 0, unix.IPPROTO_IPV6, unix.IPV6_RTHDR}},
		{refuse(unix.EPERM), []uint32{unix.SYS_SETSOCKOPT, 0, unix.IPPROTO_IP, unix.IP_OPTIONS}},
		{allowed, []uint32{unix.SYS_SETSOCKOPT, 0, unix.IPPROTO_IP, unix.IP_TOS}},
		{allowed, []uint32{unix.SYS_SETSOCKOPT, 0, unix.SOL_SOCKET, unix.IPV6_RTHDR}},
		{allowed, []uint32{unix.SYS_IOCTL, 0, unix.TCGETS}},
		{allowed, []uint32{unix.SYS_IOCTL, 0, unix.FICLONE}},
		{refuse(unix.EPERM), []uint32{unix.SYS_IOCTL, 0, unix.TIOCSTI}},
		{refuse(unix.ENOTTY), []uint32{unix.SYS_IOCTL, 0, unix.FS_IOC_SETFLAGS}},
	} {
		for _, version := range []int{landlock.Refer, landlock.Scopes} {
			if got := verdict(t, version, architecture, c.call[0], c.call[1:]...); got != c.want {
				t.Errorf("case %d, Landlock %d: got %#x, want %#x", i, version, got, c.want)
			}
		}
	}
	if got := verdict(t, landlock.Scopes, unix.AUDIT_ARCH_I386, 5); got != refuse(unix.ENOSYS) {
		t.Errorf("another architecture's call: %#x", got)
	}
	for version, want := range map[int]uint32{landlock.Refer: gate, landlock.Scopes: allowed} {
		if verdict(t, version, architecture, unix.SYS_TGKILL) != want || verdict(t, version, architecture, unix.SYS_FCNTL, 0, unix.F_SETOWN) != want {
			t.Errorf("signals under Landlock %d: want %#x", version, want)
		}
	}
}
