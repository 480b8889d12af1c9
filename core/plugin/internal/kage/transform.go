package kage

import (
	"context"
	"encoding/json"
	"errors"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/plugin/internal/hostapi"
	"kcode.invalid/kcode.git/core/plugin/internal/kage/translate"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

// transform passes a payload down a chain, and returns what came out, or nil if no handler returned
// anything. The payload is made only if there is a handler.
func (f *funcs) transform(ctx context.Context, name string, payload func() any) (changed json.RawMessage, _ error) {
	for _, h := range f.chains.Get(name) {
		var arg any = changed
		if changed == nil {
			arg = payload()
		}
		result, err := h.Invoke(ctx, arg)
		if ctx.Err() != nil {
			return nil, nil // nothing will be sent
		}
		if err != nil {
			return nil, f.shared.Unchecked(name, err)
		}
		if !wire.IsNil(result) {
			changed = result
		}
	}
	return changed, nil
}

// transformRequest passes a request down both of its chains, and calls replaced if the first gave new messages.
func (f *funcs) transformRequest(ctx context.Context, s *core.Session, req *model.Request, replaced func()) error {
	changed, err := f.transformContext(ctx, s, req)
	if err != nil {
		return asVeto("transform_context returned a malformed conversation", err)
	}
	if changed {
		replaced()
	}
	if err := f.beforeProviderRequest(ctx, s, req); err != nil {
		return asVeto("before_provider_request returned a malformed request", err)
	}
	return nil
}

// asVeto gives an error that is no veto yet the words for its fault.
func asVeto(fault string, err error) *core.Veto {
	if veto, ok := errors.AsType[*core.Veto](err); ok {
		return veto
	}
	return &core.Veto{Reason: wire.Clip(fault + ": " + err.Error())}
}

func (f *funcs) transformContext(ctx context.Context, s *core.Session, req *model.Request) (changed bool, err error) {
	var translator translate.Translator
	result, err := f.transform(ctx, "transform_context", func() any {
		translator.Entries = s.Entries()
		return translator.Messages(req.Messages)
	})
	if result == nil {
		return false, err
	}
	var messages []translate.Message
	if err := wire.Decode(result, &messages); err != nil {
		return false, err
	}
	if err := translator.SetMessages(req, messages); err != nil {
		return false, err
	}
	return true, hostapi.CheckConversation(req.Messages)
}

func (f *funcs) beforeProviderRequest(ctx context.Context, s *core.Session, req *model.Request) error {
	var translator translate.Translator
	result, err := f.transform(ctx, "before_provider_request", func() any {
		translator.Entries = s.Entries()
		return translator.Request(req)
	})
	if result == nil {
		return err
	}
	var request struct {
		translate.Request
		Temperature, Thinking json.RawMessage
	}
	if err := wire.Decode(result, &request); err != nil {
		return err
	}
	if err := translator.SetRequest(req, request.Request); err != nil {
		return err
	}
	if !wire.IsNil(request.Temperature) || !wire.IsNil(request.Thinking) {
		f.in.Warn(ctx, "before_provider_request: temperature and thinking have no effect in kcode; level sets how much the model thinks")
	}
	return hostapi.CheckConversation(req.Messages)
}

func (f *funcs) prepareCompaction(ctx context.Context, s *core.Session, c *core.Compaction) error {
	plan := struct {
		Transcript  string `json:"transcript"`
		Instruction string `json:"instruction"`
		Prompt      string `json:"prompt"`
		Model       string `json:"model"`
		Summary     string `json:"summary,omitempty"`
	}{Transcript: c.Transcript, Instruction: c.Instruction, Prompt: c.Transcript, Summary: c.Summary}
	result, err := f.transform(ctx, "compact_prepare", func() any {
		plan.Model = s.Status().Model
		return plan
	})
	if err != nil {
		return err
	}
	if err := wire.Decode(result, &plan); err != nil {
		return asVeto("compact_prepare returned a malformed plan", err)
	}
	c.Transcript, c.Instruction, c.Summary = plan.Prompt, plan.Instruction, plan.Summary
	return nil
}
