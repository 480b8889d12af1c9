//go:build unix

// Package termrestore restores the terminal when the process dies with no chance to: by a panic on any goroutine,
// a fatal error of the runtime, or SIGKILL.
package termrestore

import (
	"os"
	"os/exec"
	"runtime/debug"
	"syscall"
)

// modesOff undoes, in this order, the keyboard protocols, the alternate screen, mouse and focus reports,
// bracketed paste, the text's style and the hidden cursor.
const modesOff = "\x1b[<1u\x1b[>4m\x1b[?1049l\x1b[?1002l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[m\x1b[?25h"

// script waits for the first line of a crash report, or for the end of its input. That line went
// to a screen which is now gone, so it is shown again; the runtime prints the rest itself.
const script = `trap '' INT QUIT TERM TSTP TTOU
IFS= read -r line
stty icanon echo isig iexten opost icrnl ixon <&3
printf '%s%s\n' "$1" "$line"
exec cat >/dev/null`

// Watch starts a shell that outlives this process just long enough. It takes over [debug.SetCrashOutput] until
// stop is called. Without a shell, nothing watches.
func Watch(input, output *os.File) (stop func()) {
	syscall.ForkLock.RLock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		syscall.ForkLock.RUnlock()
		return func() {}
	}
	for _, end := range ends {
		syscall.CloseOnExec(end)
		// A report does not fit in so small a buffer. The dying process therefore waits until the terminal is
		// restored, and the user's shell cannot take the raw mode for the normal one.
		_ = syscall.SetsockoptInt(end, syscall.SOL_SOCKET, syscall.SO_SNDBUF, 1)
		_ = syscall.SetsockoptInt(end, syscall.SOL_SOCKET, syscall.SO_RCVBUF, 1)
	}
	syscall.ForkLock.RUnlock()
	ours, theirs := os.NewFile(uintptr(ends[0]), "crash"), os.NewFile(uintptr(ends[1]), "crash")
	defer theirs.Close()
	shell := exec.Command("/bin/sh", "-c", script, "kcode-termrestore", modesOff)
	shell.Stdin, shell.Stdout, shell.ExtraFiles, shell.Env = theirs, output, []*os.File{input}, []string{"PATH=" + os.Getenv("PATH")}
	if shell.Start() != nil {
		ours.Close()
		return func() {}
	}
	_ = debug.SetCrashOutput(ours, debug.CrashOptions{}) // the shell still sees the end of its input
	return func() {
		_ = debug.SetCrashOutput(nil, debug.CrashOptions{})
		_ = shell.Process.Kill() // it may have gone with the terminal
		_ = shell.Wait()
		ours.Close()
	}
}
