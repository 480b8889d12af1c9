package provider

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/wire"
)

// exchange is one request, through all of its attempts.
type exchange struct {
	service  *service
	endpoint endpoint
	target   wire.Target
	encoder  *wire.Encoder
	req      *model.Request
	emit     func(model.Delta)
	idle     time.Duration
	credential
	retries retries
	body    []byte
	// namedWindow is the model's, if the service gave it when it found the conversation too long.
	namedWindow int

	emitted     bool // the latest attempt has emitted part of a reply
	renewed     bool // the key command has been run again
	shortened   bool // the output limit was lowered to what the account can pay for
	outOfMemory bool // the window was lowered to what Ollama can load
}

func (x *exchange) run(ctx context.Context) (_ *model.Reply, err error) {
	if x.body, err = x.encoder.Encode(x.target, x.req); err != nil {
		return nil, err
	}
	for {
		reply, f := x.attempt(ctx)
		if f == nil {
			return reply, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if x.adapt(ctx, f) {
			if x.emitted {
				x.emit(model.Delta{Retry: &model.Retry{Attempt: 1, Of: 1, Cause: errors.New(x.redact(f.cause.Error()))}})
			}
			continue
		}
		x.judge(f)
		retry, err := x.retries.next(f)
		if err != nil {
			return nil, err
		}
		x.emit(model.Delta{Retry: retry})
		select {
		case <-time.After(retry.Wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// adapt changes the request in a way that the failure calls for, and reports whether it did. Each change
// goes one way and has an end, so the attempts that follow count as no retries.
func (x *exchange) adapt(ctx context.Context, f *failure) bool {
	refusal, ok := errors.AsType[*wire.Error](f.cause)
	if !ok {
		return false
	}
	return x.resizeWindow(refusal) || !x.emitted && (x.dropOption(refusal) || x.shortenReply(refusal) || x.renewKey(ctx, refusal))
}

// retarget makes the request anew for another target, and reports whether that changed it.
func (x *exchange) retarget(t wire.Target) bool {
	body, err := x.encoder.Encode(t, x.req)
	if err != nil || bytes.Equal(body, x.body) {
		return false
	}
	x.target, x.body = t, body
	return true
}

// dropOption leaves out an option that the service has refused.
func (x *exchange) dropOption(refusal *wire.Error) bool {
	for _, option := range refusal.Blames() {
		simpler := x.target
		simpler.Refused |= option
		if x.retarget(simpler) {
			return true
		}
	}
	return false
}

// shortenReply lowers the output limit to what the account's balance covers.
func (x *exchange) shortenReply(refusal *wire.Error) bool {
	const leastUseful = 256
	asked := x.target.Model.MaxOutput
	if x.req.MaxTokens > 0 {
		asked = min(asked, x.req.MaxTokens)
	}
	shorter := x.target
	shorter.Model.MaxOutput = refusal.Affordable(asked)
	if shorter.Model.MaxOutput < leastUseful || !x.retarget(shorter) {
		return false
	}
	x.shortened = true
	return true
}

// renewKey runs the key command again, once, in case its key has expired.
func (x *exchange) renewKey(ctx context.Context, refusal *wire.Error) bool {
	if refusal.Status != http.StatusUnauthorized && refusal.Status != http.StatusForbidden || x.command == nil || x.renewed {
		return false
	}
	x.renewed = true
	key, err := x.command.Key(ctx, x.key)
	if err != nil || key == x.key {
		return false
	}
	x.key = key
	return true
}

func (x *exchange) warnings(reply *model.Reply) (warnings []string) {
	name := x.target.Name
	if x.target.Refused&wire.Effort != 0 && x.req.Effort != "" {
		warnings = append(warnings, name+" refused the effort setting, so it runs at its own default")
	}
	if x.shortened {
		warnings = append(warnings, fmt.Sprintf("the balance at %s is low, so replies are kept shorter than usual", x.service.name))
	}
	if x.outOfMemory {
		warnings = append(warnings, fmt.Sprintf("Ollama has memory for a window of only %d tokens for %s", x.target.Model.Window, name))
	}
	if x.target.Dialect == wire.Ollama && x.target.API != wire.OllamaChat && cutShort(x.req, reply.Usage) {
		warnings = append(warnings, fmt.Sprintf("Ollama seems to have cut the prompt, and its own API, which takes a window, is out of reach; "+
			"restart it with OLLAMA_CONTEXT_LENGTH=65536, and set the same context_window under [models.%q]", name))
	}
	return warnings
}
