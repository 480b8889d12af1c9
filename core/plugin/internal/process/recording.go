package process

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"kcode.invalid/kcode.git/core/plugin/abi"
)

// Starting a worker costs more than all else in a short run, and most plugins are not used in one.
// So a top level that only registers handlers is recorded. A later host makes the same calls in its
// place, through the same checks, and starts the worker when a handler is first needed.

const (
	recordingVersion = 1
	maxRecording     = 4 << 20
)

// recording is the host calls of one load.
type recording struct {
	Version int `json:"version"`
	// Code is the digest of what was loaded, and of what it was loaded by.
	Code  string         `json:"code"`
	Calls []recordedCall `json:"calls"`
}

type recordedCall struct {
	Name string `json:"name"`
	Args string `json:"args"`
	// Reply is a digest, since a setting may be private.
	Reply string `json:"reply"`
}

// build tells this program from another version of it, under which the same code may register other handlers.
var build = sync.OnceValue(func() string {
	path, _ := os.Executable()
	info, err := os.Stat(path)
	if err != nil {
		return rand.Text() // no other process takes this one's recordings
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
})

// digest includes the limits, since a top level that ran within one may not within a lower one.
func (j Job) digest() string {
	code := j.Code
	data, _ := json.Marshal([]any{build(), j.LoadTime, code.MemoryMB, code.API.Dialect, code.Entry, code.Files}) // these always encode
	return digest(data)
}

// recordingPath returns where the job's load is recorded, or "" if it is not.
func recordingPath(opts *Options, job Job) string {
	runtime, _ := FindRuntime(opts.Runtimes, job.Kind)
	if _, ok := runtime.(abi.Deterministic); !ok || opts.InProcess || opts.RecordingDir == "" {
		return ""
	}
	return filepath.Join(opts.RecordingDir, job.Code.Name+".json")
}

// recorder is a [Process] that keeps the calls of its load, if they can stand in for it.
type recorder struct {
	Process
	path string
	job  Job
}

func (r *recorder) Load(ctx context.Context, host abi.HostFunc) error {
	var mu sync.Mutex // guards the next three, since a late call may outlive Load
	made := recording{Version: recordingVersion, Code: r.job.digest()}
	size := 0
	replayable := true
	err := r.Process.Load(ctx, func(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
		reply, err := host(ctx, name, args)
		f, _ := r.job.Code.API.Find(name)
		mu.Lock()
		defer mu.Unlock()
		size += len(name) + len(args) + sha256.Size
		replayable = replayable && err == nil && f.Replayable && size <= maxRecording
		if replayable {
			made.Calls = append(made.Calls, recordedCall{name, string(args), digest(reply)})
		}
		return reply, err
	})
	mu.Lock()
	defer mu.Unlock()
	// A recording that is missing or torn only costs the next host a load, so errors in keeping it are dropped.
	if err != nil || !replayable {
		_ = os.Remove(r.path)
		return err
	}
	data, _ := json.Marshal(made)
	_ = os.MkdirAll(filepath.Dir(r.path), 0o700)
	_ = os.WriteFile(r.path, data, 0o600)
	return nil
}
