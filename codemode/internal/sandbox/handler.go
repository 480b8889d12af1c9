package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"kcode.invalid/kcode.git/codemode/internal/catalog"
	"kcode.invalid/kcode.git/codemode/internal/compile"
	"kcode.invalid/kcode.git/core/worker"
)

// handler answers one call at a time, which is all that the host makes.
type handler struct {
	// fresh delivers the VM for the next run. It is made while nobody waits for it.
	fresh   chan prepared
	program *compile.Program
	guest   *guest
}

type prepared struct {
	guest *guest
	err   error
}

// NewHandler returns the handler of a Code Mode worker.
func NewHandler() worker.Handler {
	h := &handler{fresh: make(chan prepared, 1)}
	go h.renew(nil)
	go func() { _, _ = compile.Script("") }() // the compiler's first use is its slowest
	return func(ctx context.Context, method string, body []byte, host worker.Func) ([]byte, error) {
		out := &console{send: func(batch []Log) {
			_, _ = host(ctx, "log", catalog.JSON(batch)) // it fails only if the run is over
		}}
		turn, err := h.answer(method, body, out)
		out.flush()
		if turn.Outcome != nil && h.guest != nil {
			go h.renew(h.guest)
			h.guest = nil
		}
		return catalog.JSON(turn), err
	}
}

func (h *handler) renew(used *guest) {
	if used != nil {
		used.close()
	}
	g, err := newGuest()
	h.fresh <- prepared{g, err}
}

func (h *handler) answer(method string, body []byte, out *console) (Turn, error) {
	switch {
	case method == Compile:
		return h.compile(string(body)), nil
	case method == Start && h.program != nil:
		var setup Setup
		next := <-h.fresh
		if err := errors.Join(next.err, json.Unmarshal(body, &setup)); err != nil {
			return Turn{}, err
		}
		h.guest = next.guest
		h.guest.console = out
		return h.guest.start(h.program, setup), nil
	case method == Resume && h.guest != nil:
		h.guest.console = out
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
