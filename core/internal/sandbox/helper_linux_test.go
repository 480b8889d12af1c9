//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// runHelper does, in a confined copy of the test, what a shell cannot.
func runHelper(name string, args []string) int {
	helpers := map[string]func(args []string) error{
		"serve": serve, "dial": dial, "get": get, "swap": swap, "call": makeCall, "calls": compareCalls, "terminal": useTerminal, "device": printDevice,
		"probe": func([]string) error { return errors.New(Probe().Reason) },
	}
	if err := helpers[name](args); err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

// serve greets whoever connects to a network and address.
func serve(args []string) error {
	listener, err := net.Listen(args[0], args[1])
	if err != nil {
		return err
	}
	fmt.Printf("listening on %s.\n", listener.Addr())
	greet(listener)
	return nil
}

func greet(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		_, _ = io.WriteString(conn, "greetings\n")
		conn.Close()
	}
}

func dial(args []string) error {
	conn, err := net.Dial(args[0], args[1])
	if err == nil {
		_, err = io.Copy(os.Stdout, conn)
	}
	return err
}

// get fetches a URL through the proxy, although its host is on loopback.
func get(args []string) error {
	proxy, err := url.Parse(os.Getenv("HTTPS_PROXY"))
	if err != nil {
		return err
	}
	reply, err := (&http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}).Get(args[0])
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if _, err := io.Copy(os.Stdout, reply.Body); err != nil || reply.StatusCode == http.StatusOK {
		return err
	}
	return errors.New(reply.Status)
}

// swap uses a path again and again, while another thread changes it between two of the same length.
func swap(args []string) error {
	action, paths := args[0], [2]string{args[1], args[2]}
	path := append([]byte(paths[0]), 0)
	var stop atomic.Bool
	defer stop.Store(true)
	go func() {
		// The kernel writes, so that the race detector has nothing to report.
		for i := 0; !stop.Load(); i++ {
			from := []unix.Iovec{{Base: unsafe.StringData(paths[i%2]), Len: uint64(len(paths[0]))}}
			to := []unix.RemoteIovec{{Base: uintptr(unsafe.Pointer(&path[0])), Len: len(paths[0])}}
			_, _ = unix.ProcessVMWritev(os.Getpid(), from, to, 0)
		}
	}()
	here, seen := unix.AT_FDCWD, map[string]bool{}
	for range 1500 {
		flags := map[string]uintptr{"read": unix.O_RDONLY, "write": unix.O_WRONLY | unix.O_TRUNC}[action]
		if action == "chmod" {
			_, _, _ = unix.Syscall(unix.SYS_FCHMODAT, uintptr(here), uintptr(unsafe.Pointer(&path[0])), 0o600)
			continue
		}
		fd, _, errno := unix.Syscall(unix.SYS_OPENAT, uintptr(here), uintptr(unsafe.Pointer(&path[0])), flags)
		if errno != 0 {
			continue
		}
		file := os.NewFile(fd, "")
		text, _ := io.ReadAll(file)
		seen[string(text)] = true
		file.Close()
	}
	fmt.Println(seen)
	return nil
}

// makeCall makes one system call, on a path if it takes one.
func makeCall(args []string) error {
	path := args[len(args)-1]
	withFile := func(flags int, f func(fd int) error) error {
		fd, err := unix.Open(path, flags, 0)
		if err != nil {
			return fmt.Errorf("opening: %w", err)
		}
		return f(fd)
	}
	viaProc := func(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }
	socket := func(family, kind, protocol int) error {
		_, err := unix.Socket(family, kind, protocol)
		return err
	}
	switch args[0] {
	case "truncate":
		return unix.Truncate(path, 0)
	case "read-truncate":
		return withFile(unix.O_RDONLY|unix.O_TRUNC, unix.Close)
	case "read-create":
		return withFile(unix.O_RDONLY|unix.O_CREAT, unix.Close)
	case "read-write":
		return withFile(unix.O_RDWR, unix.Close)
	case "fchmod":
		return withFile(unix.O_RDONLY, func(fd int) error { return unix.Fchmod(fd, 0o600) })
	case "futimes":
		return withFile(unix.O_RDONLY, func(fd int) error { return unix.Futimes(fd, []unix.Timeval{{}, {}}) })
	case "fsetxattr":
		return withFile(unix.O_RDONLY, func(fd int) error { return unix.Fsetxattr(fd, "user.a", []byte("b"), 0) })
	case "chattr":
		return withFile(unix.O_RDONLY, func(fd int) error { return unix.IoctlSetPointerInt(fd, unix.FS_IOC_SETFLAGS, 0x40) })
	case "pin-read":
		return withFile(unix.O_PATH, func(fd int) error { return printFile(viaProc(fd)) })
	case "pin-write":
		return withFile(unix.O_PATH, func(fd int) error { return os.WriteFile(viaProc(fd), nil, 0) })
	case "pin-link":
		return withFile(unix.O_PATH, func(fd int) error {
			return unix.Linkat(unix.AT_FDCWD, viaProc(fd), unix.AT_FDCWD, os.TempDir()+"/linked", unix.AT_SYMLINK_FOLLOW)
		})
	case "exchange":
		return unix.Renameat2(unix.AT_FDCWD, args[1], unix.AT_FDCWD, path, unix.RENAME_EXCHANGE)
	case "openat2":
		_, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{})
		return err
	case "udp":
		return socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	case "datagram":
		return socket(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
	case "limit":
		pid, _ := strconv.Atoi(path)
		return unix.Prlimit(pid, unix.RLIMIT_CORE, &unix.Rlimit{}, nil)
	case "tgkill":
		pid, _ := strconv.Atoi(path)
		return unix.Tgkill(pid, pid, unix.SIGTERM)
	case "undumpable":
		return errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), printFile(path))
	}
	return errors.New("no such call")
}

func printFile(path string) error {
	text, err := os.ReadFile(path)
	fmt.Print(string(text))
	return err
}

func useTerminal([]string) error {
	master, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		return err
	}
	index, err := unix.IoctlGetInt(master, unix.TIOCGPTN)
	if err := errors.Join(err, unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0)); err != nil {
		return err
	}
	terminal, err := os.OpenFile("/dev/pts/"+strconv.Itoa(index), unix.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		return err
	}
	cmd := exec.Command("sh", "-ec", "test -t 3 3</dev/tty; test -t 3 3>/dev/tty")
	cmd.Stdin, cmd.SysProcAttr = terminal, &unix.SysProcAttr{Setsid: true, Setctty: true}
	return cmd.Run()
}

// compareCalls tries each call on each of many awkward paths, in a tree of its own under args[0], and prints
// what came of it. The text must be the same confined as outside.
func compareCalls(args []string) error {
	const here = unix.AT_FDCWD
	open := func(flags int) func(string) error {
		return func(path string) error {
			fd, err := unix.Open(path, flags, 0o666)
			if err == nil {
				unix.Close(fd)
			}
			return err
		}
	}
	calls := []struct {
		name string
		call func(path string) error
	}{
		{"read", open(unix.O_RDONLY)}, {"write", open(unix.O_WRONLY | unix.O_TRUNC)}, {"create", open(unix.O_RDWR | unix.O_CREAT)},
		{"exclusive", open(unix.O_WRONLY | unix.O_CREAT | unix.O_EXCL)}, {"lock", open(unix.O_RDONLY | unix.O_CREAT)},
		{"nofollow", open(unix.O_RDONLY | unix.O_NOFOLLOW)}, {"list", open(unix.O_RDONLY | unix.O_DIRECTORY)},
		{"create-nofollow", open(unix.O_WRONLY | unix.O_CREAT | unix.O_NOFOLLOW)}, {"unnamed", open(unix.O_RDWR | unix.O_TMPFILE)},
		{"mkdir", func(p string) error { return unix.Mkdir(p, 0o777) }}, {"mkfifo", func(p string) error { return unix.Mkfifo(p, 0o666) }},
		{"unlink", unix.Unlink}, {"rmdir", unix.Rmdir},
		{"symlink", func(p string) error { return unix.Symlink("x", p) }},
		{"link-to", func(p string) error { return unix.Link("file", p) }}, {"link-from", func(p string) error { return unix.Link(p, "x") }},
		{"link-follow", func(p string) error { return unix.Linkat(here, p, here, "x", unix.AT_SYMLINK_FOLLOW) }},
		{"move-file", func(p string) error { return unix.Rename("file", p) }}, {"move-dir", func(p string) error { return unix.Rename("dir", p) }},
		{"move-away", func(p string) error { return unix.Rename(p, "x") }},
		{"noreplace", func(p string) error { return unix.Renameat2(here, "file", here, p, unix.RENAME_NOREPLACE) }},
		{"exchange", func(p string) error { return unix.Renameat2(here, "file", here, p, unix.RENAME_EXCHANGE) }},
		{"truncate", func(p string) error { return unix.Truncate(p, 1) }}, {"chmod", func(p string) error { return unix.Chmod(p, 0o711) }},
		{"lchown", func(p string) error { return unix.Lchown(p, -1, os.Getgid()) }},
		{"times", func(p string) error { return unix.Utimes(p, []unix.Timeval{{Sec: 1}, {Sec: 2, Usec: 3}}) }},
		{"xattr", func(p string) error { return unix.Lsetxattr(p, "user.a", []byte("b"), 0) }},
	}
	paths := strings.Fields(`file file/ file/x dir dir/ dir/. dir/inner dir/../new empty empty// new new/ new/x tofile tofile/ todir todir/
		todir/new todir/../new dangling dangling/ loop . /proc/self/cwd/new /proc/thread-self/cwd/file`)
	unix.Umask(0o007)
	for i, c := range calls {
		for j, path := range append(paths, "", strings.Repeat("n", 300)) {
			if err := makeTree(fmt.Sprint(args[0], "/", i, "-", j)); err != nil {
				return err
			}
			fmt.Printf("%s %.30q: %v;", c.name, path, c.call(path))
			printTree(".")
			fmt.Println()
		}
	}
	return nil
}

func makeTree(dir string) error {
	if err := errors.Join(os.MkdirAll(dir+"/dir", 0o755), os.Chdir(dir)); err != nil {
		return err
	}
	return errors.Join(os.Mkdir("empty", 0o755), os.WriteFile("file", []byte("text"), 0o644), os.WriteFile("dir/inner", nil, 0o644),
		os.Symlink("file", "tofile"), os.Symlink("dir", "todir"), os.Symlink("nothing", "dangling"), os.Symlink("loop", "loop"))
}

func printTree(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			continue
		}
		fmt.Print(" ", entry.Name(), info.Mode())
		if info.ModTime().Unix() < 10 {
			fmt.Print("@", info.ModTime().UnixNano())
		}
		if info.IsDir() {
			printTree(dir + "/" + entry.Name())
		} else {
			fmt.Print(info.Size())
		}
	}
}
