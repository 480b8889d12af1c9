package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/bug"
	"kcode.invalid/kcode.git/core/internal/logstore"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/suggest"
	"kcode.invalid/kcode.git/core/tool"
)

const maxParallelCalls = 16

// runCalls answers each of a reply's calls. Neighbours that change nothing, or that only hand out work,
// run side by side; any other call runs alone, in its place in the order.
func (t *turn) runCalls(ctx context.Context, calls []model.Block, stop model.Stop) error {
	ctx = WithOrigin(ctx, "", event.Model)
	t.redirected.Store(false)
	calls = t.offer.resolve(calls)
	for len(calls) > 0 {
		if t.redirected.Load() {
			return t.skipCalls(ctx, calls, "Not run: the user asked for something else.")
		}
		if ctx.Err() != nil {
			return errors.Join(ctx.Err(), t.skipCalls(ctx, calls, "Not run: the turn was interrupted first."))
		}
		n := 1
		for n < len(calls) && t.together(calls[0], calls[n]) {
			n++
		}
		var batch errgroup.Group
		batch.SetLimit(maxParallelCalls)
		for _, call := range calls[:n] {
			batch.Go(func() error { return t.runCall(ctx, call, stop) })
		}
		if err := batch.Wait(); err != nil {
			return err
		}
		calls = calls[n:]
	}
	return ctx.Err()
}

func (t *turn) together(a, b model.Block) bool {
	x, _ := t.meant(a.Name)
	y, _ := t.meant(b.Name)
	return x.ReadOnly && y.ReadOnly || x.Parallel && a.Name == b.Name
}

func (t *turn) runCall(ctx context.Context, block model.Block, stop model.Stop) (err error) {
	defer bug.Catch(&err, "kcode")
	offered, known := t.meant(block.Name)
	call := tool.Call{ID: block.ID, Name: cmp.Or(offered.Name, block.Name), Args: block.Args, Caller: tool.ByModel}
	if info, err := t.model(); err == nil && maxResult(info) < tool.MaxText {
		call.MaxText = maxResult(info)
	}
	var fault error
	switch {
	case !known:
		fault = fmt.Errorf("unknown tool %q%s; use one of the tools that you were given", block.Name,
			suggest.Hint(block.Name, slices.Sorted(maps.Keys(t.offer.tools))))
	case block.Malformed != "" && stop == model.StopLength:
		fault = errors.New("not run: your reply hit the output limit in the middle of this call's arguments; do the work in smaller pieces")
	case block.Malformed != "":
		fault = errors.New("not run: the arguments are not a valid JSON object; send the call again")
	default:
		call.Args = t.mendArguments(call, block.Name)
	}
	began := time.Now()
	store := func(result tool.Result, record sessionlog.CallRecord) {
		t.loops.Add(block, result, offered.ReadOnly, time.Since(began))
		err = t.storeResult(ctx, block.ID, result, record)
	}
	t.host.dispatch(ctx, call, dispatchOptions{fault: fault, store: store})
	return err
}

func (t *turn) skipCalls(ctx context.Context, calls []model.Block, why string) error {
	for _, call := range calls {
		name := cmp.Or(t.offer.tools[call.Name].Name, call.Name)
		if err := t.storeResult(ctx, call.ID, tool.Errorf("%s", why), sessionlog.CallRecord{Tool: name}); err != nil {
			return err
		}
	}
	return nil
}

func (t *turn) storeResult(ctx context.Context, id string, result tool.Result, record sessionlog.CallRecord) error {
	message := logstore.ResultMessage(model.Block{ID: id, Text: result.Text, Images: result.Images, IsError: result.IsError})
	_, err := t.append(ctx, sessionlog.Entry{Type: sessionlog.MessageEntry, Message: &message, Call: &record})
	return err
}
