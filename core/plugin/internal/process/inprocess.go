package process

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/worker"
)

// stopGrace is how long code in this process has to return once its context has ended.
const stopGrace = 500 * time.Millisecond

// inProcess runs a trusted plugin with no worker. Code that will not stop is left behind.
type inProcess struct {
	runtime abi.Runtime
	code    *abi.Code
	program abi.Program
	failure atomic.Pointer[error]
}

func (p *inProcess) Load(ctx context.Context, host abi.HostFunc) error {
	var program abi.Program
	_, err := p.run(ctx, func() (_ json.RawMessage, err error) {
		program, err = p.runtime.Load(ctx, p.code, host)
		return nil, err
	})
	if err == nil {
		p.program = program
	}
	return err
}

func (*inProcess) Wake(context.Context) error { return nil }

func (p *inProcess) Invoke(ctx context.Context, call abi.Invocation, host abi.HostFunc) (json.RawMessage, error) {
	return p.run(ctx, func() (json.RawMessage, error) { return p.program.Invoke(ctx, call, host) })
}

// run does work on a goroutine of its own, so that neither a panic nor an endless loop reaches the caller.
func (p *inProcess) run(ctx context.Context, work func() (json.RawMessage, error)) (json.RawMessage, error) {
	var value json.RawMessage
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- p.fail(fmt.Errorf("its runtime crashed: %v", cause))
			}
		}()
		var err error
		value, err = work()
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
	case <-time.After(stopGrace):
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

func (*inProcess) CPU() (time.Duration, bool) { return 0, false }

func (p *inProcess) Close() error {
	closed := worker.ErrKilled
	healthy := p.failure.CompareAndSwap(nil, &closed)
	if !healthy || p.program == nil { // code that was left behind may hold the program's lock
		return nil
	}
	return p.program.Close()
}
