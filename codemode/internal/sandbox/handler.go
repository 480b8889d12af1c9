package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"

	"kcode.invalid/kcode.git/codemode/internal/catalog"
	"kcode.invalid/kcode.git/codemode/internal/compile"
	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/worker"
)

// handler answers one call at a time, which is all that the host makes.
type handler struct {
	program *compile.Program
	// guest is the VM of the run in progress, or else the unused one for the next run.
	guest *guest
	// fault is why there is no guest.
	fault error
}

// NewHandler returns the handler of a Code Mode worker.
func NewHandler() worker.Handler {
	// A script's data is outside Go's heap, which holds little else than the compiler's garbage.
	debug.SetGCPercent(50)
	// The engine and the compiler have large frames. One lasting goroutine saves growing a stack for each call.
	jobs := make(chan func(), 1)
	go func() {
		for job := range jobs {
			job()
		}
	}()
	h := &handler{}
	jobs <- func() {
		h.renew()
		_, _ = compile.Script("") // the compiler's first use is its slowest
	}
	return func(ctx context.Context, method string, body []byte, host worker.Func) ([]byte, error) {
		out := &console{send: func(batch []Log) {
			_, _ = host(ctx, "log", rawjson.Of(batch)) // it fails only if the run is over
		}}
		var turn Turn
		answered := make(chan error)
		jobs <- func() {
			var err error
			turn, err = h.answer(method, body, out)
			answered <- err
		}
		err := <-answered
		out.flush()
		if turn.Outcome != nil && method != Compile {
			jobs <- h.renew // while the host is busy with the outcome
		}
		return rawjson.Of(turn), err
	}
}

func (h *handler) renew() {
	if h.guest != nil {
		h.guest.close()
	}
	h.guest, h.fault = newGuest()
}

func (h *handler) answer(method string, body []byte, out *console) (Turn, error) {
	if h.fault != nil {
		return Turn{}, h.fault
	}
	h.guest.console = out
	switch started := h.guest.program != nil; {
	case method == Compile && !started:
		return h.compile(string(body)), nil
	case method == Start && !started && h.program != nil:
		var setup Setup
		if err := json.Unmarshal(body, &setup); err != nil {
			return Turn{}, err
		}
		return h.guest.start(h.program, setup), nil
	case method == Resume && started:
		return h.guest.resume(body), nil
	}
	return Turn{}, fmt.Errorf("the worker did not expect %q", method)
}

func (h *handler) compile(code string) Turn {
	var err error
	h.program, err = compile.Script(code)
	refused, ok := errors.AsType[*compile.Error](err)
	if !ok {
		return Turn{}
	}
	outcome := &Outcome{Ending: BadSyntax, Message: catalog.Cut(refused.Message, maxMessage), At: refused.At}
	if refused.Unsafe {
		outcome.Ending = Unsafe
	}
	return Turn{Outcome: outcome}
}
