package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
)

func (h *Host) provider() model.Provider {
	if h.opts.Provider != nil {
		return h.opts.Provider
	}
	return h.Providers()
}

// model returns what is known so far of a model, of which "" is the default one. It makes no request.
func (h *Host) model(name string) (model.Info, error) {
	info, err := h.Providers().Resolve(name)
	if err != nil && h.opts.Provider != nil {
		const anyModelTakes = 8192
		return model.Info{Name: cmp.Or(name, "custom"), MaxOutput: anyModelTakes}, nil
	}
	return info, err
}

// CheckModel says, with no request, what keeps a model from being used, such as a missing key.
// An empty name is the default model. It is for kcode's own modules, and may change in any release.
func (h *Host) CheckModel(name string) error {
	if h.opts.Provider != nil {
		return nil
	}
	return h.Providers().Check(name)
}

// PrepareModel is [Host.CheckModel] for a model that is about to be used: see [provider.Directory.Prepare].
// It is for kcode's own modules, and may change in any release.
func (h *Host) PrepareModel(ctx context.Context, name string) (model.Info, error) {
	if h.opts.Provider != nil {
		return h.model(name)
	}
	return h.Providers().Prepare(ctx, name)
}

// FindModel gives a session that has no model the one that a local server offers, and lets the user choose
// if it offers several. The error wraps [provider.ErrNoKey] if the session still has none, and is
// [ErrCancelled] if the user chose none. It is for kcode's own modules, and may change in any release.
func (s *Session) FindModel(ctx context.Context) error {
	h, name := s.host, s.modelName()
	if _, err := h.model(name); err == nil {
		return nil
	}
	info, err := h.PrepareModel(ctx, name)
	if choice, ok := errors.AsType[*provider.ChoiceError](err); ok && h.Attended(ctx) {
		dialog := Dialog{Kind: Select, Title: "Which model?", Message: "It is saved as your default_model. /model changes it."}
		for _, option := range choice.Models {
			dialog.Items = append(dialog.Items, Item{Label: option})
		}
		answer, err := h.Ask(ctx, dialog)
		if err != nil {
			return err
		}
		if err := config.Set(ctx, config.UserFile(h.Project()), "default_model", choice.Models[answer.Index]); err != nil {
			h.Warn(ctx, "the model could not be saved for later sessions: %v", err)
		}
		return s.SetModel(choice.Models[answer.Index])
	}
	if err != nil {
		return err
	}
	// It is stored, so that the conversation stays where it is when the server's list changes or a key appears.
	return s.SetModel(info.Name)
}

// modelToAsk returns a model for a request under ctx. Under a cost limit, it must be one whose price is known.
func (h *Host) modelToAsk(ctx context.Context, name string) (model.Info, error) {
	t := scopeOf(ctx).turn
	for t != nil && t.in.MaxCost <= 0 {
		t = t.outer
	}
	if t == nil || h.opts.Provider != nil { // A provider of the embedder's counts its own cost.
		return h.PrepareModel(ctx, name)
	}
	info, err := h.Providers().Prepare(ctx, name)
	if err == nil && !info.Priced {
		info, err = h.Providers().Inquire(ctx, name)
	}
	if err == nil && !info.Priced {
		return info, fmt.Errorf("the cost limit of %s cannot be kept, as the price of %s is not known; "+
			"set input_price and output_price under [models.%q], or drop the limit", plain.Dollars(t.in.MaxCost), info.Name, info.Name)
	}
	return info, err
}

// modelName is that of the turn's next request. It hides the session's.
func (t *turn) modelName() string { return cmp.Or(t.fallback, t.in.Model, t.Session.modelName()) }

func (t *turn) model() (model.Info, error) { return t.host.model(t.modelName()) }

// prepareModel returns the turn's model, once it is sure to be usable.
func (t *turn) prepareModel(ctx context.Context) (model.Info, error) {
	if t.in.Model == "" {
		if err := t.FindModel(ctx); err != nil {
			return model.Info{}, err
		}
	}
	info, err := t.host.modelToAsk(ctx, t.modelName())
	if errors.Is(err, model.ErrUnavailable) && t.fallBack(ctx, err) {
		return t.host.modelToAsk(ctx, t.modelName())
	}
	return info, err
}

// fallBack gives the rest of the turn to the fallback_model, and reports whether there was one to give it to.
func (t *turn) fallBack(ctx context.Context, cause error) bool {
	name := t.host.Config().FallbackModel
	if name == "" || t.fallback != "" {
		return false
	}
	failed, _ := t.model() // If it has no name, the fallback is another.
	info, err := t.host.modelToAsk(ctx, name)
	if err != nil {
		t.host.Warn(ctx, "fallback_model cannot take over: %v", err)
		return false
	}
	if info.Name == failed.Name {
		return false
	}
	t.fallback, t.refusedAt = info.Name, 0
	t.host.Warn(ctx, "%s (fallback_model) takes over for this turn, after %v", info.Name, cause)
	return true
}

// maxResult returns the most bytes of one tool result that a model is shown: about a fifth of a small window.
func maxResult(info model.Info) int {
	const least = 2000
	if info.Window == 0 {
		return tool.MaxText
	}
	return min(max(info.Window*model.BytesPerToken/5, least), tool.MaxText)
}
