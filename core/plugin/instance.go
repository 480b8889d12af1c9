package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core/worker"
)

// process is where one plugin's code runs: a worker, or this process.
type process interface {
	Instance
	load(ctx context.Context, kind Kind, code *Code, host Host) error
	// Err is why it can run nothing more, or nil.
	Err() error
	CPU() (time.Duration, bool)
}

// What a [Compiler] may use.
const (
	compileTime     = 2 * time.Minute
	compileMemoryMB = 1024
)

// startProcess returns a process that is ready to load the code. cache is the folder for compilers' caches.
func startProcess(ctx context.Context, opts *Options, kind Kind, code *Code, cache string) (process, error) {
	runtime, err := findRuntime(opts.Runtimes, kind)
	if err != nil {
		return nil, err
	}
	compiler, compiles := runtime.(Compiler)
	bounds := worker.Options{MemoryMB: code.MemoryMB, Cores: 1}
	if compiles {
		code.CacheDir = cacheDir(cache, code.Name, code.Files[code.Entry])
		bounds = worker.Options{MemoryMB: max(code.MemoryMB, compileMemoryMB), Dir: code.CacheDir}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, compileTime, fmt.Errorf("it was not ready after %v", compileTime))
	defer cancel()
	if opts.InProcess {
		if compiles {
			err = compiler.Compile(ctx, code)
		}
		return &inProcess{runtime: runtime}, err
	}
	w, err := worker.Start(ctx, workerKind, &bounds)
	if err != nil {
		return nil, err
	}
	if compiles {
		if _, err = w.Call(ctx, compilePrefix+string(kind), encodeCode(code), nil); err == nil {
			err = w.Limit(ctx, code.MemoryMB)
		}
		if err != nil {
			w.Kill()
			return nil, err
		}
	}
	return confined{Worker: w, compiled: compiles}, nil
}

func cacheIn(home string) string { return filepath.Join(home, "cache", "wasm") }

// cacheDir returns a folder for the compiled form of these bytes, or "" if there can be none. A cache
// holds native code, so no two programs share one. Making a new folder clears out the least used, and
// the plugin's own first, of which each rebuild leaves one.
func cacheDir(cache, name string, entry []byte) string {
	const keep, most, mostBuilds = 30 * 24 * time.Hour, 32, 3
	dir, now := filepath.Join(cache, name+"."+digest(entry)), time.Now()
	if os.Chtimes(dir, now, now) == nil {
		return dir
	}
	entries, _ := os.ReadDir(cache)
	var others []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			others = append(others, info)
		}
	}
	slices.SortFunc(others, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	kept, builds := 1, 1
	for _, other := range others {
		own := strings.HasPrefix(other.Name(), name+".")
		if kept == most || own && builds == mostBuilds || now.Sub(other.ModTime()) > keep {
			_ = os.RemoveAll(filepath.Join(cache, other.Name())) // what stays is tried again next time
		} else if kept++; own {
			builds++
		}
	}
	if os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	return dir
}

// inProcess runs a trusted plugin with no worker. Code that will not stop is left behind.
type inProcess struct {
	runtime  Runtime
	instance Instance
	failure  atomic.Pointer[error]
}

func (p *inProcess) load(ctx context.Context, _ Kind, code *Code, host Host) error {
	var instance Instance
	_, err := p.guard(ctx, func() (_ json.RawMessage, err error) {
		instance, err = p.runtime.Load(ctx, code, host)
		return nil, err
	})
	if err == nil {
		p.instance = instance
	}
	return err
}

func (p *inProcess) Invoke(ctx context.Context, call Invocation, host Host) (json.RawMessage, error) {
	return p.guard(ctx, func() (json.RawMessage, error) { return p.instance.Invoke(ctx, call, host) })
}

func (p *inProcess) guard(ctx context.Context, run func() (json.RawMessage, error)) (json.RawMessage, error) {
	var value json.RawMessage
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- p.fail(fmt.Errorf("its runtime crashed: %v", cause))
			}
		}()
		var err error
		value, err = run()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return nil, errors.Join(context.Cause(ctx), err)
	case <-time.After(500 * time.Millisecond):
		_ = p.fail(errors.New("a call did not end when told to"))
	}
	return nil, context.Cause(ctx)
}

func (p *inProcess) fail(err error) error {
	p.failure.CompareAndSwap(nil, &err)
	return err
}

func (p *inProcess) Err() error {
	if err := p.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (p *inProcess) CPU() (time.Duration, bool) { return 0, false }

func (p *inProcess) Close() error {
	// Code that was left behind may hold the instance's lock.
	if closed := worker.ErrKilled; !p.failure.CompareAndSwap(nil, &closed) || p.instance == nil {
		return nil
	}
	return p.instance.Close()
}
