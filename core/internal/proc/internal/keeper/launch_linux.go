package keeper

import (
	"os"
	"slices"
	"syscall"
)

// Launch is a program to start.
type Launch struct {
	Path, Dir string
	Args, Env []string
	// Files are those that the program inherits.
	Files []*os.File
	// Filter, a seccomp program, and Ruleset, one of Landlock, are set together for a restricted program.
	Filter  string
	Ruleset *os.File
}

// Message asks for the launch.
func (l Launch) Message() Message {
	m := Message{Kind: StartProgram, Number: uint32(len(l.Args)), Files: l.Files}
	m.Fields = slices.Concat([]string{l.Path, l.Dir, l.Filter}, l.Args, l.Env)
	if l.Filter != "" {
		m.Files = append(slices.Clip(l.Files), l.Ruleset)
	}
	return m
}

func launchIn(m Message) Launch {
	rest := m.Fields[3:]
	l := Launch{Path: m.Fields[0], Dir: m.Fields[1], Filter: m.Fields[2], Args: rest[:m.Number], Env: rest[m.Number:], Files: m.Files}
	if l.Filter != "" {
		last := len(m.Files) - 1
		l.Files, l.Ruleset = m.Files[:last], m.Files[last]
	}
	return l
}

// stepError is the failure of one step in starting a program.
type stepError struct {
	step string
	err  error
}

func (l Launch) fork() (int, *stepError) {
	attributes := &syscall.ProcAttr{Dir: l.Dir, Env: l.Env, Sys: &syscall.SysProcAttr{Setsid: true}}
	for _, file := range l.Files {
		attributes.Files = append(attributes.Files, file.Fd())
	}
	pid, err := syscall.ForkExec(l.Path, l.Args, attributes)
	if err != nil {
		return 0, &stepError{"fork/exec", err}
	}
	return pid, nil
}
