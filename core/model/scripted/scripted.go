// Package scripted is a model that says what it was told to, for tests and demonstrations.
//
// It is as strict as a real service: a request that one would refuse fails here too, and uses up no step.
package scripted

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/model"
)

// Step is the answer to one request. The functions of this package make the usual ones.
type Step struct {
	// Blocks are streamed in order. A call without an ID is given one.
	Blocks []model.Block
	// Stop defaults to [model.StopEnd].
	Stop model.Stop
	// Usage defaults to one token for every four bytes.
	Usage model.Usage
	// Pace is the wait before each word. Zero sends them at once.
	Pace time.Duration

	err   error
	stall bool
	pick  func(*model.Request) Step
}

// Say answers with text.
func Say(text string) Step {
	return Step{Blocks: []model.Block{{Type: model.TextBlock, Text: text}}}
}

// Think answers with thinking. Join it to an answer with [Parts].
func Think(text string) Step {
	return Step{Blocks: []model.Block{{Type: model.ThinkingBlock, Text: text}}}
}

// Call answers with a call of the named tool. Arguments that are no JSON object arrive in
// [model.Block.Malformed].
func Call(name, args string) Step {
	call := model.Block{Type: model.CallBlock, Name: name, Args: json.RawMessage(cmp.Or(strings.TrimSpace(args), "{}"))}
	if call.Args[0] != '{' || !json.Valid(call.Args) {
		call.Args, call.Malformed = json.RawMessage("{}"), args
	}
	return Step{Blocks: []model.Block{call}}
}

// Fail answers with err.
func Fail(err error) Step { return Step{err: err} }

// Stall answers nothing until the request's context ends.
func Stall() Step { return Step{stall: true} }

// Func answers with the step that pick returns. It may block, and may call [Provider.Add].
func Func(pick func(*model.Request) Step) Step { return Step{pick: pick} }

// Parts joins steps into one reply. A [Fail] or a [Stall] among them takes effect once the blocks
// have been streamed.
func Parts(steps ...Step) Step {
	return Func(func(req *model.Request) Step {
		var all Step
		for _, s := range steps {
			s = s.resolve(req)
			all.Blocks = append(all.Blocks, s.Blocks...)
			all.Stop, all.Usage, all.Pace = cmp.Or(s.Stop, all.Stop), cmp.Or(s.Usage, all.Usage), cmp.Or(s.Pace, all.Pace)
			all.stall = all.stall || s.stall
			if all.err == nil {
				all.err = s.err
			}
		}
		return all
	})
}

func (s Step) resolve(req *model.Request) Step {
	for s.pick != nil {
		s = s.pick(req)
	}
	return s
}

// Provider answers each request with its next step, and with "done" when it has none.
// It is safe for concurrent use.
type Provider struct {
	mu       sync.Mutex
	steps    []Step
	requests []model.Request
	calls    int
	paused   bool
}

// New returns a provider that plays steps.
func New(steps ...Step) *Provider { return &Provider{steps: slices.Clone(steps)} }

// Add appends steps to the script.
func (p *Provider) Add(steps ...Step) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.steps = append(p.steps, steps...)
}

// Requests returns every request so far, the refused ones too, oldest first.
func (p *Provider) Requests() []model.Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Stream implements [model.Provider]. emit may be nil.
func (p *Provider) Stream(ctx context.Context, req *model.Request, emit func(model.Delta)) (*model.Reply, error) {
	step, err := p.next(req)
	if err != nil {
		return nil, err
	}
	for _, b := range step.Blocks {
		if err := step.play(ctx, b, emit); err != nil {
			return nil, err
		}
	}
	if err := step.end(ctx); err != nil {
		return nil, err
	}
	message := model.Message{Role: model.Assistant, Blocks: step.Blocks, Model: req.Model}
	return &model.Reply{Message: message, Usage: step.Usage, Stop: step.Stop}, nil
}

// next records req and returns its answer, with every default filled in.
func (p *Provider) next(req *model.Request) (Step, error) {
	step, err := p.take(req)
	if err != nil {
		return Step{}, fmt.Errorf("a service would refuse this request: %w", err)
	}
	step = step.resolve(req)
	step.Blocks = slices.Clone(step.Blocks)
	step.Stop = cmp.Or(step.Stop, model.StopEnd)
	step.Usage = cmp.Or(step.Usage, estimate(req, step.Blocks))

	p.mu.Lock()
	defer p.mu.Unlock()
	p.paused = step.Stop == model.StopPause
	for i := range step.Blocks {
		if b := &step.Blocks[i]; b.Type == model.CallBlock && b.ID == "" {
			b.ID = p.newID(req)
		}
	}
	return step, nil
}

func (p *Provider) take(req *model.Request) (Step, error) {
	kept := *req
	kept.Tools, kept.Messages = slices.Clone(req.Tools), slices.Clone(req.Messages)
	for i := range kept.Messages {
		kept.Messages[i].Blocks = slices.Clone(kept.Messages[i].Blocks)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, kept)
	if err := check(req, p.paused); err != nil {
		return Step{}, err
	}
	if len(p.steps) == 0 {
		return Say("done"), nil
	}
	step := p.steps[0]
	p.steps = p.steps[1:]
	return step, nil
}

// newID passes over the ids in req, which a resumed session got from an earlier provider.
func (p *Provider) newID(req *model.Request) string {
	for {
		p.calls++
		id := fmt.Sprintf("call_%d", p.calls)
		if !slices.ContainsFunc(req.Messages, func(m model.Message) bool { return m.Role == model.ToolResult && m.Blocks[0].ID == id }) {
			return id
		}
	}
}

// play emits one block, a word at a time.
func (s Step) play(ctx context.Context, b model.Block, emit func(model.Delta)) error {
	if emit == nil {
		return nil
	}
	if b.Type == model.CallBlock {
		emit(model.Delta{Call: b.Name})
	}
	for word := range strings.SplitAfterSeq(b.Text, " ") {
		if s.Pace > 0 {
			select {
			case <-time.After(s.Pace):
			case <-ctx.Done():
			}
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case word == "":
		case b.Type == model.ThinkingBlock:
			emit(model.Delta{Thinking: word})
		default:
			emit(model.Delta{Text: word})
		}
	}
	return nil
}

func (s Step) end(ctx context.Context) error {
	if s.stall {
		<-ctx.Done()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return s.err
}

func estimate(req *model.Request, reply []model.Block) model.Usage {
	in := len(req.System)
	for _, t := range req.Tools {
		in += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	for _, m := range req.Messages {
		in += size(m.Blocks)
	}
	return model.Usage{Input: in/4 + 1, Output: size(reply)/4 + 1}
}

func size(blocks []model.Block) (n int) {
	for _, b := range blocks {
		n += len(b.Text) + len(b.Name) + len(b.Args)
	}
	return n
}
