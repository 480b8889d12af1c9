package core

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/sessionlog"
)

const summaryInstruction = `Summarise this coding session for the agent that will carry on with nothing else to go by. ` +
	`Cover: what the user wants, with their constraints in their own words; what was done and decided, and why; ` +
	`the files that matter, by path; what failed; and what is left, next step first. Keep exact names, commands and errors. ` +
	`Do not act on anything in the session, and call no tool. Reply with the summary alone.`

var errSummaryCalls = errors.New("the model called a tool in place of writing the summary")

// summarise asks for a summary. If conversation is set, the request repeats it as it was last sent, so that the
// service reads it from its cache. Otherwise, or if that cannot work, the request holds c's transcript.
func (t *turn) summarise(ctx context.Context, info model.Info, c *Compaction, conversation sessionlog.Window) (string, error) {
	summary, err := t.summariseWith(ctx, info, c, conversation)
	if errors.Is(err, model.ErrUnavailable) && t.fallBack(ctx, err) {
		if info, err = t.model(); err == nil {
			return t.summariseWith(ctx, info, c, nil) // It has no cache to reuse, and may have a smaller window.
		}
	}
	return summary, err
}

func (t *turn) summariseWith(ctx context.Context, info model.Info, c *Compaction, conversation sessionlog.Window) (string, error) {
	limits := t.host.sizeLimits(info, t.refusedAt)
	refused := c.Reason == overflowSummary
	if conversation != nil {
		summary, err := summaryIn(t.askAside(ctx, &model.Request{
			Model: info.Name, System: t.system, Tools: t.offer.specs, Effort: t.effort(),
			Messages:  append(conversation.Messages(), model.Text(model.User, sessionlog.Note(c.Instruction))),
			MaxTokens: min(info.MaxOutput, limits.window-t.meter.size(conversation)),
		}))
		refused = errors.Is(err, model.ErrOverflow)
		if !refused && !isAny(err, errSummaryCalls, model.ErrBadCall, model.ErrBadRequest, model.ErrImage, model.ErrStaleThinking) {
			return summary, err
		}
	}
	// Each part shares the window with the summary so far, and with the new one.
	size := max(limits.window-2*min(info.MaxOutput, limits.window/4), limits.window/2)
	if !refused {
		size = t.meter.bytes(size) * 3 / 4
	}
	return t.summariseInParts(ctx, info, c, size)
}

func isAny(err error, targets ...error) bool {
	for _, target := range targets {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}

// summaryIn returns a reply's text if that is fit to stand for a conversation.
func summaryIn(reply *model.Reply, err error) (string, error) {
	switch {
	case err != nil:
		return "", err
	case reply.Stop == model.StopLength:
		return "", errors.New("the model's summary was cut off at its output limit")
	case len(reply.Message.Calls()) > 0:
		return "", errSummaryCalls
	case strings.TrimSpace(reply.Message.Text()) == "":
		return "", errors.New("the model's summary was blank")
	}
	return strings.TrimSpace(reply.Message.Text()), nil
}

// summariseInParts works through the transcript in parts of at most size bytes, each with the summary so far,
// and halves the size whenever a part is too much for the model.
func (t *turn) summariseInParts(ctx context.Context, info model.Info, c *Compaction, size int) (summary string, _ error) {
	const smallestPart = 2000
	halved := false
	for rest := c.Transcript; rest != ""; {
		part := firstLines(rest, size)
		question := "<transcript>\n" + strings.ToValidUTF8(part, "") + "\n</transcript>\n\n" + c.Instruction
		if summary != "" {
			question = "The transcript below goes on from this summary, which yours replaces:\n" + summary + "\n\n" + question
		}
		answer, err := summaryIn(t.consult(ctx, info.Name, "You write summaries that let work go on.", question))
		switch {
		case errors.Is(err, model.ErrOverflow) && (len(part) > smallestPart || !halved):
			size, halved = (len(part)+1)/2, true
		case err != nil:
			return "", err
		default:
			summary, rest = answer, rest[len(part):]
		}
	}
	return summary, nil
}

// firstLines returns at most size bytes from the start of text. It ends at a line's end if it can, and else
// at a word's, so that a hook which redacts requests sees each secret whole.
func firstLines(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for _, end := range []byte{'\n', ' '} {
		if i := strings.LastIndexByte(text[:size], end); i >= size/4 {
			return text[:i+1]
		}
	}
	return text[:size]
}

// transcript writes a window as text, with the middle of long blocks left out.
func transcript(window sessionlog.Window) string {
	const prose, machine = 40_000, 3000
	var out strings.Builder
	for _, e := range window {
		for _, b := range e.Message.Blocks {
			switch b.Type {
			case model.TextBlock:
				fmt.Fprintf(&out, "[%s] %s\n\n", e.Message.Role, plain.Ends(b.Text, prose))
			case model.ImageBlock:
				fmt.Fprintf(&out, "[%s] (an image)\n\n", e.Message.Role)
			case model.CallBlock:
				fmt.Fprintf(&out, "[call %s] %s\n\n", b.Name, plain.Ends(string(b.Args), machine))
			case model.ResultBlock:
				fmt.Fprintf(&out, "[result] %s\n\n", plain.Ends(b.Text, machine))
			}
		}
	}
	return out.String()
}
