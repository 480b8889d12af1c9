package codemode

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"kcode.invalid/kcode.git/codemode/internal/catalog"
	"kcode.invalid/kcode.git/codemode/internal/sandbox"
	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/worker"
)

// run is one execution of a script.
type run struct {
	engine   *Engine
	limits   Limits
	id       string
	catalog  *catalog.Catalog
	progress *progress
	// abort ends the run. Its cause, a *Diagnostic, is the run's.
	abort context.CancelCauseFunc
	wall  *clock

	worker *worker.Worker
	// compute is paused between turns; resumeCompute ends that pause.
	compute       *clock
	resumeCompute func()

	logsMu sync.Mutex
	logs   logBuffer
}

// Run runs code as the body of an async function. Whatever goes wrong is in the result's diagnostic.
// Ending ctx stops the script and cancels its calls.
func (e *Engine) Run(ctx context.Context, code string) Result { return e.run(ctx, code, nil) }

func (e *Engine) run(ctx context.Context, code string, onProgress func(string)) Result {
	r := &run{
		engine: e, limits: e.limits, id: uuid.NewString(), progress: &progress{send: onProgress},
		logs: logBuffer{maxEntries: e.limits.LogEntries, maxBytes: e.limits.LogBytes},
	}
	began := time.Now()
	r.observe(Event{Type: runStarted, SourceBytes: new(len(code))})
	value, failure := r.supervise(ctx, code)
	result := Result{OK: failure == nil, ExecutionID: r.id, Value: value, Diagnostic: failure, Logs: r.logs.all()}

	done := completion(runCompleted, began, failure)
	done.LogEntries = new(len(result.Logs))
	r.observe(done)
	r.progress.last(ended("The script", failure))
	return result
}

func ended(what string, failure *Diagnostic) string {
	if failure != nil {
		return what + " failed with " + failure.Code
	}
	return what + " finished"
}

// supervise ties the run to the engine's life and the wall limit, and lends it a worker.
func (r *run) supervise(ctx context.Context, code string) (json.RawMessage, *Diagnostic) {
	if len(code) > r.limits.SourceBytes {
		return nil, sourceTooLarge.with("the code is %d bytes, and the limit is %d; have tools fetch large data instead of writing it out",
			len(code), r.limits.SourceBytes)
	}
	if !r.engine.beginRun() {
		return nil, cancelled.with("%v", errClosed)
	}
	defer r.engine.runs.Done()
	ctx, r.abort = context.WithCancelCause(ctx)
	defer r.abort(nil)
	defer context.AfterFunc(r.engine.life, func() { r.abort(errClosed) })()

	var err error
	if r.catalog, err = r.engine.catalog(ctx); err != nil {
		return nil, r.explain(ctx, err)
	}
	r.wall = startClock(r.limits.WallTimeMs, func() time.Duration {
		r.abort(&stop{r, wallLimit.with("the script was stopped after %d ms; do less in one run, or make calls at once with Promise.all",
			r.limits.WallTimeMs)})
		return 0
	})
	defer r.wall.stop()
	if r.worker, err = r.engine.workers.take(ctx); err != nil {
		return nil, r.explain(ctx, err)
	}
	// Nothing short of this stops a script that is inside a slow built-in.
	spare := context.AfterFunc(ctx, r.worker.Kill)
	calls := newBridge(ctx, r)
	outcome, err := r.takeTurns(ctx, code, calls)
	r.engine.workers.give(r.worker, spare() && err == nil && outcome.Ending != sandbox.OutOfMemory)
	calls.close()
	if err != nil {
		return nil, r.explain(ctx, err)
	}
	return outcome.Value, r.diagnose(outcome, calls)
}

// beginRun counts a run in, unless the engine is closed.
func (e *Engine) beginRun() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.life.Err() != nil {
		return false
	}
	e.runs.Add(1)
	return true
}

// takeTurns takes turns with the worker until the script has an outcome.
func (r *run) takeTurns(ctx context.Context, code string, calls *bridge) (*sandbox.Outcome, error) {
	r.startCompute()
	r.progress.step("Compiling the script")
	turn, err := r.turn(ctx, sandbox.Compile, []byte(code))
	if errors.Is(err, worker.ErrMemory) {
		return nil, &stop{r, compileFailed.with("the code is nested too deeply to compile")}
	}
	if err == nil && turn.Outcome == nil {
		r.progress.step("Running the script")
		turn, err = r.turn(ctx, sandbox.Start, r.setup())
	}
	for err == nil && turn.Outcome == nil {
		var replies []byte
		if replies, err = calls.exchange(turn.Calls); err == nil {
			turn, err = r.turn(ctx, sandbox.Resume, replies)
		}
	}
	return turn.Outcome, err
}

// startCompute starts the compute clock, paused. Where the system counts a process's own time, a
// busy machine does not use up the script's.
func (r *run) startCompute() {
	before, counted := r.worker.CPU()
	r.compute = startClock(r.limits.ComputeTimeMs, func() time.Duration {
		now, alive := r.worker.CPU()
		if left := time.Duration(r.limits.ComputeTimeMs)*time.Millisecond - (now - before); counted && alive && left > 0 {
			return max(left, time.Millisecond)
		}
		r.abort(&stop{r, computeLimit.with("the script was stopped after computing for %d ms; look for an endless loop, or work on less data",
			r.limits.ComputeTimeMs)})
		return 0
	})
	r.resumeCompute = r.compute.pause()
}

func (r *run) setup() []byte {
	setup := sandbox.Setup{
		Tools: [][]string{}, InputBytes: min(r.limits.TotalBridgeBytes, maxMessageBytes), ValueBytes: r.limits.FinalResultBytes,
		LogBytes: r.limits.LogBytes / 4, MemoryBytes: r.limits.MemoryBytes,
	}
	for _, s := range r.catalog.Sources {
		setup.Tools = append(setup.Tools, append([]string{s.Name}, s.Names()...))
	}
	return rawjson.Of(setup)
}

func (r *run) turn(ctx context.Context, method string, body []byte) (turn sandbox.Turn, err error) {
	r.resumeCompute()
	reply, err := r.worker.Call(ctx, method, body, r.receiveLogs)
	r.resumeCompute = r.compute.pause()
	if err == nil {
		err = json.Unmarshal(reply, &turn)
	}
	return turn, err
}

func (r *run) receiveLogs(_ context.Context, _ string, body []byte) ([]byte, error) {
	var batch []Log
	err := json.Unmarshal(body, &batch)
	r.logsMu.Lock()
	defer r.logsMu.Unlock()
	for _, entry := range batch {
		r.logs.add(entry)
	}
	return nil, err
}

// stop is a run's own reason to end. It names the run because a tool may start another run under
// this one's context, and that one is merely cancelled.
type stop struct {
	run *run
	*Diagnostic
}

// explain gives the diagnostic for a run that ended without an outcome.
func (r *run) explain(ctx context.Context, err error) *Diagnostic {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	switch own, ok := errors.AsType[*stop](err); {
	case ok && own.run == r:
		return own.Diagnostic
	case ctx.Err() != nil:
		return cancelled.with("the run was cancelled")
	case errors.Is(err, worker.ErrMemory):
		return r.outOfMemory("the script ran out of memory")
	}
	return internalFault.with("the sandbox failed: %v", err)
}

func (r *run) outOfMemory(lead string) *Diagnostic {
	return runtimeFailed.with("%s; the limit is %d bytes, so hold less data at once", lead, r.limits.MemoryBytes)
}

// diagnose gives the diagnostic for an outcome, or nil if the script returned.
func (r *run) diagnose(o *sandbox.Outcome, calls *bridge) (d *Diagnostic) {
	switch o.Ending {
	case sandbox.Returned:
		return nil
	case sandbox.BadSyntax:
		d = compileFailed.with("%s", o.Message)
	case sandbox.Unsafe:
		d = unsafeSyntax.with("%s", o.Message)
	case sandbox.TooLarge:
		d = valueTooLarge.with("the returned value is %d bytes of JSON, and the limit is %d; return only the part that you need", o.Bytes,
			r.limits.FinalResultBytes)
	case sandbox.Stuck:
		d = wallLimit.with("the script awaits a promise that nothing can settle, so it would never finish; there are no timers")
	case sandbox.OutOfMemory:
		d = r.outOfMemory("the script ran out of memory")
		if o.Message == "null" {
			d = r.outOfMemory("the script threw null, as it does when it runs out of memory")
		}
	case sandbox.CallFailed:
		d = calls.failure(o.Call)
	}
	if d == nil {
		d = runtimeFailed.with("%s%s%s", o.Message, missingGlobalHint(o.Message), elsewhere(r.catalog, o.Callee))
	}
	if o.At.Line > 0 {
		d.Location = new(Location(o.At))
	}
	return d
}

// missingGlobalHint explains the absence of what a model knows from Node.js or a browser.
func missingGlobalHint(message string) string {
	const expected = " setTimeout setInterval queueMicrotask fetch process require Buffer URL URLSearchParams TextEncoder " +
		"TextDecoder atob btoa structuredClone crypto performance Intl window Deno "
	if name, ok := strings.CutPrefix(message, "ReferenceError: '"); ok &&
		strings.Contains(expected, " "+strings.TrimSuffix(name, "' is not defined")+" ") {
		return "; a script has only the language's own built-ins, console and tools"
	}
	return ""
}
