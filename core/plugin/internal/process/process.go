// Package process runs a plugin's code somewhere: in a confined worker, in this process, or not until it is needed.
//
// All three are a [Process]. It carries calls to the code and the code's calls back, and knows nothing of
// what they mean: grants and time limits belong to package instance.
package process

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

// Process holds the code of one plugin. It is safe for concurrent use once Load has returned.
type Process interface {
	// Load runs the code's top level. It is called once, before Wake and Invoke.
	Load(ctx context.Context, host abi.HostFunc) error
	// Wake does whatever Load has put off, so that the time for it is not charged to a handler. If that
	// fails, Err says so. The error of Wake itself is the context's.
	Wake(ctx context.Context) error
	Invoke(ctx context.Context, call abi.Invocation, host abi.HostFunc) (json.RawMessage, error)
	// Err says why the process can run nothing more, or is nil.
	Err() error
	// CPU returns the processor time that the process has used, if the system can tell.
	CPU() (time.Duration, bool)
	Close() error
}

// Options say how processes are started.
type Options struct {
	Runtimes []abi.Runtime
	// InProcess runs code with no worker.
	InProcess bool
	// CacheDir is the folder for compiled code.
	CacheDir string
	// RecordingDir is the folder for recorded loads. With none, each top level runs.
	RecordingDir string
}

// What an [abi.Compiler] may use.
const (
	compileTime     = 2 * time.Minute
	compileMemoryMB = 1024
)

// Job is the code for one process.
type Job struct {
	Kind abi.Kind
	Code *abi.Code
	// LoadTime bounds a load that was put off. Together with the code it decides whether a recording still holds.
	LoadTime time.Duration
}

// Start returns a process that is ready to load the code, and that records the load if it can.
func Start(ctx context.Context, opts *Options, job Job) (Process, error) {
	p, err := start(ctx, opts, job)
	if err != nil {
		return nil, err
	}
	if path := recordingPath(opts, job); path != "" {
		return &recorder{Process: p, path: path, job: job}, nil
	}
	return p, nil
}

func start(ctx context.Context, opts *Options, job Job) (Process, error) {
	runtime, err := FindRuntime(opts.Runtimes, job.Kind)
	if err != nil {
		return nil, err
	}
	code := job.Code
	compiler, compiles := runtime.(abi.Compiler)
	if compiles {
		code.CacheDir = cacheDir(opts.CacheDir, code.Name, code.Files[code.Entry])
	}
	ctx, cancel := context.WithTimeoutCause(ctx, compileTime, fmt.Errorf("it was not ready after %v", compileTime))
	defer cancel()
	if !opts.InProcess {
		return startWorker(ctx, job, compiles)
	}
	if compiles {
		if err := compiler.Compile(ctx, code); err != nil {
			return nil, err
		}
	}
	return &inProcess{runtime: runtime, code: code}, nil
}

// FindRuntime returns the runtime for a kind of plugin.
func FindRuntime(runtimes []abi.Runtime, kind abi.Kind) (abi.Runtime, error) {
	i := slices.IndexFunc(runtimes, func(r abi.Runtime) bool { return r.Kind() == kind })
	if i < 0 {
		return nil, fmt.Errorf("this program has no runtime for %s plugins; add runtime-%s", kind, strings.ToLower(string(kind)))
	}
	return runtimes[i], nil
}

// CheckSize refuses a handler's result that is past the limit.
func CheckSize(result json.RawMessage) error {
	if len(result) > wire.MaxData {
		return fmt.Errorf("its result of %d bytes is past the limit of %d MB; return less", len(result), wire.MaxData>>20)
	}
	return nil
}
