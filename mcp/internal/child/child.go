// Package child finds a server's program, and runs it with pipes to its input and output.
package child

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/support/environ"
	"kcode.invalid/kcode.git/core/support/launch"
)

// closeGrace is how long a program has to leave after its input is closed.
const closeGrace = 500 * time.Millisecond

// Program is what to run.
type Program struct {
	Command string
	Args    []string
	// Env is the whole environment. Its PATH is searched for Command.
	Env []string
	Dir string
	// Launch, if set, starts it in place of [launch.Start].
	Launch launch.Func
}

// Process is a running program and its descendants.
type Process struct {
	Stdin  *os.File
	Stdout *os.File

	group launch.Group
	stop  sync.Once
}

// Start runs a program. Call [Process.Stop] even if it exits by itself.
func Start(p Program, stderr io.Writer) (*Process, error) {
	if info, err := os.Stat(p.Dir); p.Dir != "" && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("its working directory %s is not a folder", p.Dir)
	}
	path, err := find(p)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, p.Args...)
	cmd.Env, cmd.Dir, cmd.Stderr = append([]string{}, p.Env...), p.Dir, stderr

	inRead, inWrite, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer inRead.Close()
	outRead, outWrite, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, inWrite.Close())
	}
	defer outWrite.Close()
	cmd.Stdin, cmd.Stdout = inRead, outWrite

	start := p.Launch
	if start == nil {
		start = launch.Start
	}
	group, err := start(cmd)
	if err != nil {
		return nil, errors.Join(err, inWrite.Close(), outRead.Close())
	}
	return &Process{Stdin: inWrite, Stdout: outRead, group: group}, nil
}

// find looks on the program's own PATH, which its configuration may have set.
func find(p Program) (string, error) {
	if path := p.Command; filepath.Base(path) != path {
		if !filepath.IsAbs(path) {
			path, _ = filepath.Abs(filepath.Join(p.Dir, path))
		}
		switch _, err := exec.LookPath(path); {
		case errors.Is(err, fs.ErrPermission):
			return "", fmt.Errorf("%s may not be run; `chmod +x` it, or give its interpreter as the command", path)
		case err != nil && strings.Contains(p.Command, " "):
			return "", fmt.Errorf(`there is no program %s; put any arguments in "args"`, path)
		case err != nil:
			return "", fmt.Errorf("there is no program %s", path)
		}
		return path, nil
	}
	for _, folder := range filepath.SplitList(environ.Get(p.Env, "PATH")) {
		if !filepath.IsAbs(folder) {
			continue // "." would leave a bare name, which is looked for on kcode's own PATH
		}
		if path, err := exec.LookPath(filepath.Join(folder, p.Command)); err == nil {
			return path, nil
		}
	}
	if strings.Contains(p.Command, " ") {
		return "", errors.New(`no program on PATH has that name; put its arguments in "args"`)
	}
	return "", fmt.Errorf("%s is not on PATH; install it, or give its full path", p.Command)
}

// Exited is closed once the program has exited and its stderr has been read.
func (p *Process) Exited() <-chan struct{} { return p.group.Exited() }

// Status waits briefly for the program to exit and says how it did, or returns "".
func (p *Process) Status() string {
	if !p.waitFor(closeGrace) {
		return ""
	}
	return p.group.Status().String()
}

// Stop closes the program's input, then signals it, then kills it and all that it started.
func (p *Process) Stop() {
	p.stop.Do(func() {
		_ = p.Stdin.Close()
		p.waitFor(closeGrace)
		p.group.Stop()
		_ = p.Stdout.Close()
	})
}

func (p *Process) waitFor(limit time.Duration) bool {
	select {
	case <-p.Exited():
		return true
	case <-time.After(limit):
		return false
	}
}
