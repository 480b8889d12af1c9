package plugin

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// Starting a worker costs more than all else in a short run, and most plugins are not used in one.
// So a top level that only registers handlers is recorded. A later host makes the same calls in its
// place, through the same checks, and starts the worker when a handler is first needed.

const recordingVersion = 1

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
	// Reply is a digest, since a setting may be a secret.
	Reply string `json:"reply"`
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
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

// codeDigest includes the limits, since a top level that ran within one may not within a lower one.
func (g *guest) codeDigest(code *Code) string {
	data, _ := json.Marshal([]any{build(), g.limits, code.Dialect, code.Entry, code.Files}) // strings, numbers and bytes always encode
	return digest(data)
}

// registers reports whether a function does nothing but describe the plugin to the host, or the reverse.
func registers(name string) bool {
	return slices.ContainsFunc([]string{"register_", "override_", "on_", "ui.set_"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
		slices.Contains([]string{"on", "intercept", "add_autocomplete_provider", "settings.get", "plugin_config", "request_capabilities"}, name)
}

// recordingPath returns where the guest's load is recorded, or "" if it is not.
func (g *guest) recordingPath() string {
	l := g.slot.loader
	runtime, _ := findRuntime(l.opts.Runtimes, Kind(g.Manifest.Kind))
	if _, repeats := runtime.(Repeater); !repeats || l.opts.InProcess || l.recordings == "" {
		return ""
	}
	return filepath.Join(l.recordings, g.slot.name+".json")
}

// record loads code, and keeps the calls that it made if they can stand in for it.
func (g *guest) record(ctx context.Context, kind Kind, code *Code, host Host) error {
	path := g.recordingPath()
	if path == "" {
		return g.process.load(ctx, kind, code, host)
	}
	const most = 4 << 20
	var mu sync.Mutex
	r, size, repeatable := recording{Version: recordingVersion, Code: g.codeDigest(code)}, 0, true
	err := g.process.load(ctx, kind, code, func(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
		reply, err := host(ctx, name, args)
		mu.Lock()
		defer mu.Unlock()
		size += len(name) + len(args) + sha256.Size
		if repeatable = repeatable && err == nil && registers(name) && size <= most; repeatable {
			r.Calls = append(r.Calls, recordedCall{name, string(args), digest(reply)})
		}
		return reply, err
	})
	mu.Lock()
	defer mu.Unlock()
	// A recording that is missing or torn only costs the next host a load.
	if data, _ := json.Marshal(r); err == nil && repeatable && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.WriteFile(path, data, 0o600)
	} else {
		_ = os.Remove(path)
	}
	return err
}

// dormant is a process that has not been started.
type dormant struct {
	recording
	// replies are what this host answered to the recorded calls.
	replies []json.RawMessage
	start   func()
	stop    context.CancelFunc
	// started is closed once worker or failure is set.
	started chan struct{}
	worker  process
	failure error
}

// errStale says that a recording does not fit what the plugin would do now.
var errStale = errors.New("its top level no longer does what was recorded")

// staleKey marks the context of the load that follows errStale.
type staleKey struct{}

// recorded returns a process that stands in for the code, if there is a recording of it. Only a host's
// first load takes one: after a reload or a failure, the user is waiting to see the code run.
func (g *guest) recorded(ctx context.Context, kind Kind, code *Code) *dormant {
	l, d := g.slot.loader, &dormant{started: make(chan struct{})}
	data, err := os.ReadFile(g.recordingPath())
	if err != nil || g.slot.current.Load() != nil || ctx.Value(staleKey{}) != nil || json.Unmarshal(data, &d.recording) != nil ||
		d.Version != recordingVersion || d.Code != g.codeDigest(code) {
		return nil
	}
	life, stop := context.WithCancel(l.life)
	d.stop, d.start = stop, sync.OnceFunc(func() {
		go func() {
			defer close(d.started)
			ctx, cancel := context.WithTimeout(life, min(patience*g.limits.ToolTime, loadTime))
			defer cancel()
			if d.failure = ctx.Err(); d.failure != nil {
				return
			}
			if d.worker, d.failure = startProcess(ctx, &l.opts, kind, code, l.cache); d.failure == nil {
				d.failure = d.repeat(ctx, kind, code)
			}
		}()
	})
	return d
}

// load makes the recorded calls.
func (d *dormant) load(ctx context.Context, _ Kind, _ *Code, host Host) error {
	everyTurn := false
	for _, call := range d.Calls {
		if !registers(call.Name) {
			return errStale
		}
		reply, err := host(ctx, call.Name, json.RawMessage(call.Args))
		if err != nil || digest(reply) != call.Reply {
			return errStale
		}
		d.replies = append(d.replies, reply)
		everyTurn = everyTurn || slices.Contains([]string{"on", "on_input", "intercept"}, call.Name)
	}
	if everyTurn { // a turn would wait for these one after another
		d.start()
	}
	return nil
}

// repeat runs the top level, which must make the calls that the host has already answered.
func (d *dormant) repeat(ctx context.Context, kind Kind, code *Code) error {
	var mu sync.Mutex
	next, differs := 0, false
	err := d.worker.load(ctx, kind, code, func(_ context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
		mu.Lock()
		defer mu.Unlock()
		if differs = differs || next == len(d.Calls) || name != d.Calls[next].Name || !bytes.Equal(args, []byte(d.Calls[next].Args)); differs {
			return nil, errStale
		}
		next++
		return d.replies[next-1], nil
	})
	mu.Lock()
	defer mu.Unlock()
	if differs || err == nil && next < len(d.Calls) {
		return errStale
	}
	return err
}

// wake waits for the worker. If that has failed, [dormant.Err] says so, and the plugin is restarted.
func (d *dormant) wake(ctx context.Context) error {
	d.start()
	select {
	case <-d.started:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (d *dormant) awake() bool {
	select {
	case <-d.started:
		return true
	default:
		return false
	}
}

func (d *dormant) Invoke(ctx context.Context, call Invocation, host Host) (json.RawMessage, error) {
	return d.worker.Invoke(ctx, call, host)
}

func (d *dormant) Err() error {
	switch {
	case !d.awake():
		return nil
	case d.failure != nil:
		return d.failure
	}
	return d.worker.Err()
}

func (d *dormant) CPU() (time.Duration, bool) {
	if !d.awake() || d.failure != nil {
		return 0, true
	}
	return d.worker.CPU()
}

func (d *dormant) Close() error {
	d.stop()
	d.start() // it now fails at once, unless it has begun
	<-d.started
	if d.worker == nil {
		return nil
	}
	return d.worker.Close()
}
