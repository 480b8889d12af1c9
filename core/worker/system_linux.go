package worker

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// build is the same for host and worker: /proc/self/exe is the running program, even after an upgrade
// has replaced its file.
const build = "self"

func noteBuild() {}

func executable() (string, error) { return "/proc/self/exe", nil }

// processAttributes takes the worker away from the terminal and its Ctrl+C.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// pipe reads through Go's poller, which lets a call run on the thread that read it.
func pipe() (in, out *os.File) {
	_ = unix.SetNonblock(0, true)
	return os.NewFile(0, "host"), os.Stdout
}

func cpuTime(pid int) (time.Duration, bool) {
	var t unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|2), &t) // as clock_getcpuclockid(3) makes it
	return time.Duration(t.Nano()), err == nil
}

// memoryGauge measures the private pages in use. Unlike Go's own figures, that counts what an engine
// maps for itself, and not what it reserves and never touches.
func memoryGauge() func() uint64 {
	statm, err := os.Open("/proc/self/statm")
	if err != nil || raceDetector {
		return goMemory
	}
	return func() uint64 {
		_, private := readStatm(statm)
		return private
	}
}

func readStatm(statm *os.File) (mapped, private uint64) {
	var text [128]byte
	n, _ := statm.ReadAt(text[:], 0)
	var sizes [3]uint64 // mapped, resident and shared
	for i, field := range strings.SplitN(string(text[:n]), " ", len(sizes)+1) {
		if pages, err := strconv.ParseUint(field, 10, 64); err == nil && i < len(sizes) {
			sizes[i] = pages * uint64(os.Getpagesize())
		}
	}
	return sizes[0], sizes[1] - sizes[2]
}

// confine applies each guard that this kernel has.
func confine(opts Options) (guards []string, err error) {
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	if limitAddressSpace(uint64(opts.MemoryMB) << 20) {
		guards = append(guards, "address-space")
	}
	restricted, err := restrict(opts.Dir)
	return append(guards, restricted...), err
}

// limitAddressSpace refuses the one huge allocation that the watchdog would see too late. It leaves
// room for what allocators and threads reserve without using.
func limitAddressSpace(memory uint64) bool {
	statm, err := os.Open("/proc/self/statm")
	if err != nil || raceDetector {
		return false
	}
	defer statm.Close()
	mapped, _ := readStatm(statm)
	limit := mapped + 12*memory + 2<<30
	return unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: limit, Max: limit}) == nil
}
