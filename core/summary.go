package core

import (
	"context"
	"errors"

	"kcode.invalid/kcode.git/core/internal/compaction"
	"kcode.invalid/kcode.git/core/internal/logstore"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// summarise asks for a summary. If conversation is set, the request repeats it as it was last sent, so that the
// service reads it from its cache. Otherwise, or if that cannot work, the request holds c's transcript.
func (t *turn) summarise(ctx context.Context, info model.Info, c *Compaction, conversation logstore.Window) (string, error) {
	summary, err := t.summariseWith(ctx, info, c, conversation)
	if errors.Is(err, model.ErrUnavailable) && t.fallBack(ctx, err) {
		if info, err = t.model(); err == nil {
			return t.summariseWith(ctx, info, c, nil) // It has no cache to reuse, and may have a smaller window.
		}
	}
	return summary, err
}

func (t *turn) summariseWith(ctx context.Context, info model.Info, c *Compaction, conversation logstore.Window) (string, error) {
	limits := t.limits(info)
	refused := c.Reason == compaction.ForOverflow
	if conversation != nil {
		summary, err := compaction.SummaryIn(t.askAside(ctx, &model.Request{
			Model: info.Name, System: t.system, Tools: t.offer.specs, Effort: t.effort(),
			Messages:  append(conversation.Messages(), model.Text(model.User, sessionlog.Note(c.Instruction))),
			MaxTokens: min(info.MaxOutput, limits.Window-t.meter.Size(conversation)),
		}))
		refused = errors.Is(err, model.ErrOverflow)
		if !refused && !isAny(err, compaction.ErrCalledTool, model.ErrBadCall, model.ErrBadRequest, model.ErrImage, model.ErrStaleThinking) {
			return summary, err
		}
	}
	// Each part shares the window with the summary so far, and with the new one.
	size := max(limits.Window-2*min(info.MaxOutput, limits.Window/4), limits.Window/2)
	if !refused {
		size = t.meter.Bytes(size) * 3 / 4
	}
	return compaction.SummariseInParts(c.Transcript, c.Instruction, size, func(system, question string) (*model.Reply, error) {
		return t.consult(ctx, info.Name, system, question)
	})
}

func isAny(err error, targets ...error) bool {
	for _, target := range targets {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}
