//go:build !linux

package worker

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// build tells this executable from one that later takes its place.
var build string

func noteBuild() {
	if path, err := executable(); err == nil {
		if info, err := os.Stat(path); err == nil {
			build = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
	}
}

func executable() (string, error) { return os.Executable() }

func processAttributes() *syscall.SysProcAttr { return nil }

func pipe() (in, out *os.File) { return os.Stdin, os.Stdout }

func cpuTime(int) (time.Duration, bool) { return 0, false }

func memoryGauge() func() uint64 { return goMemory }

func confine(Options) ([]string, error) {
	signal.Ignore(os.Interrupt) // Ctrl+C is for the host
	return nil, nil
}
