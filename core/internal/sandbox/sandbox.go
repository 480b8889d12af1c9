package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"sync"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/proc"
	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/support/environ"
)

// Sandbox holds what its programs share: a temporary folder, the files that they have made in /tmp, and
// their servers. Programs that must not trust each other, such as two plugins' hooks, get one each.
// The zero value is ready for use, and starts nothing. It is safe for concurrent use.
type Sandbox struct {
	enforcer enforcer

	mu    sync.Mutex
	temp  *tempDir
	areas map[string]*policy.Areas
}

// Profile says what a program may do. Any program may read the system, toolchains and the project less its
// secrets, write the sandbox's temporary folder, and use ports of its own.
type Profile struct {
	// Root is the project's folder, absolute and resolved.
	Root string
	// Permissions returns the rules and the mode that judge all else. fs_read, fs_edit and net rules count,
	// and the mode "accept-edits" lets the project be changed. It is called again as the program runs.
	Permissions func() (access.Engine, permission.Mode)
	// Read and Write are further folders that are free to read, or to read and write. They are absolute and resolved.
	Read, Write []string
	// Build frees what builds write: caches, build output, git's index and new objects, and new files in /tmp.
	Build bool
	// KeepEnv holds patterns for the variables that the program gets although they seem to hold a secret.
	KeepEnv []string
	// Env holds further variables, as NAME=VALUE. None is taken for a secret, and none opens a folder as
	// PATH or JAVA_HOME otherwise does, so they may come from a stranger.
	Env []string
	// Mkdir holds folders that may be made, although nothing in them is free.
	Mkdir []string
	// Ask puts a request to the user, and returns nil for a yes or else why not. If it is nil, the answer is no.
	Ask func(ctx context.Context, request Request) error
	// BeforeChange, BeforeBuild and BeforeMove, if set, are those of a [tool.Call].
	BeforeChange func(path string) error
	BeforeBuild  func(path string) error
	BeforeMove   func(from, to string) error
}

// Request is something that a program waits to do.
type Request struct {
	// Deed is a phrase such as "write /etc/hosts" or "connect to example.com:443".
	Deed string
	// Reason says why it is asked, and what a yes covers.
	Reason string
	// Rules would allow it from now on. There may be none.
	Rules []string
	// Edit says that it is a change to the project's ordinary files, and Host, if set, that it is a connection
	// to that name or address. Neither is set where an ask rule calls for the question.
	Edit bool
	Host string
	// Early says that the program has not started yet.
	Early bool
	// Recheck reports whether the rules and the mode have come to decide the matter, and how.
	Recheck func() (allowed, decided bool)
}

// Run is one confined program, from before its start until all its processes have ended.
type Run struct {
	sandbox *Sandbox
	*judge
	// environ is the environment as it was given, and before anything was taken out of it.
	environ []string
	// search is set if all that the program will read has been judged.
	search *search
}

// Prepare readies a run of a program that is to have an environment. It fails where there is no sandbox.
func (s *Sandbox) Prepare(profile Profile, env []string) (*Run, error) {
	if status := Probe(); !status.Available {
		return nil, errors.New("there is no sandbox, since " + status.Reason)
	}
	engine, _ := profile.Permissions()
	areas, err := s.areasFor(policy.Layout{
		Root: profile.Root, Added: engine.Added, Home: engine.UserHome, Environ: policy.WithoutSecrets(env, profile.KeepEnv),
		Read: profile.Read, Write: profile.Write, Build: profile.Build,
	})
	if err != nil {
		return nil, err
	}
	return &Run{sandbox: s, judge: newJudge(profile, areas), environ: env}, nil
}

// WithoutSecrets returns what a program gets of an environment, given a profile's KeepEnv.
func WithoutSecrets(env, keep []string) []string { return policy.WithoutSecrets(env, keep) }

// Launcher returns a function that starts programs under a profile. onRefusal, which may be nil, hears of
// what each is refused.
func (s *Sandbox) Launcher(profile Profile, onRefusal func(Refusal)) proc.Launcher {
	return func(cmd *exec.Cmd) (*proc.Group, error) {
		run, err := s.Prepare(profile, cmd.Environ())
		if err != nil {
			return nil, err
		}
		run.onRefusal = onRefusal
		return run.Start(cmd)
	}
}

// areasFor adds the temporary folder to a layout, and works that out unless it has been already.
func (s *Sandbox) areasFor(layout policy.Layout) (*policy.Areas, error) {
	const remembered = 16
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.temp == nil || !s.temp.intact() {
		temp, err := newTempDir(environ.Get(layout.Environ, "TMPDIR"), layout.Root)
		if err != nil {
			return nil, fmt.Errorf("making the sandbox's temporary folder: %w", err)
		}
		s.temp = temp
	}
	layout.Write = append([]string{s.temp.path}, layout.Write...)
	key := fmt.Sprintf("%#v", layout)
	if s.areas[key] == nil {
		if s.areas == nil || len(s.areas) == remembered {
			s.areas = map[string]*policy.Areas{}
		}
		s.areas[key] = policy.NewAreas(layout)
	}
	return s.areas[key], nil
}

// TempDir returns the programs' TMPDIR, or "" if none has run.
func (s *Sandbox) TempDir() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.temp == nil {
		return ""
	}
	return s.temp.path
}

// Close removes the temporary folder, unless a program that uses it has been released. Stop the programs first.
func (s *Sandbox) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.temp != nil {
		s.temp.remove()
		s.temp = nil
	}
}

// Start is the run's [proc.Launcher], and may be called once. The environment is the one that the run was
// prepared with, less its secrets.
func (r *Run) Start(cmd *exec.Cmd) (*proc.Group, error) {
	cmd.Env = r.environment()
	return r.sandbox.enforcer.start(r, cmd)
}
