package codemode

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"kcode.invalid/kcode.git/codemode/internal/catalog"
	"kcode.invalid/kcode.git/codemode/internal/sandbox"
	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/support/suggest"
	"kcode.invalid/kcode.git/core/tool"
)

// The most characters that a diagnostic repeats of a tool's error and of a policy's reason.
const (
	maxToolError    = 900
	maxPolicyReason = 256
)

func lookUp(c *catalog.Catalog, source, name string) (*catalog.Tool, *Diagnostic) {
	s := c.Source(source)
	if s == nil {
		return nil, sourceNotFound.with("there is no source %s%s", catalog.Callable(source),
			cmp.Or(elsewhere(c, name), nearest(source, c.Names())))
	}
	if s.Err != nil {
		return nil, unavailable(sourceUnavailable, s)
	}
	if t := s.Tool(name); t != nil {
		return t, nil
	}
	if reason, ok := s.Unsupported[name]; ok {
		return nil, schemaUnsupported.with("%s cannot be used: %s", catalog.Callable(source, name), catalog.Cut(reason, maxToolError))
	}
	return nil, toolNotFound.with("there is no tool %s%s", catalog.Callable(source, name),
		cmp.Or(elsewhere(c, name), nearest(name, s.Names())))
}

func unavailable(f fault, s *catalog.Source) *Diagnostic {
	return f.with("%s is unavailable: %s", catalog.Callable(s.Name), catalog.Cut(s.Err.Error(), maxToolError))
}

// elsewhere says where a tool of that name is, or returns "".
func elsewhere(c *catalog.Catalog, name string) string {
	holders := c.Holders(name)
	if len(holders) == 0 {
		return ""
	}
	return "; did you mean " + strings.Join(holders[:min(len(holders), 3)], " or ") + "?"
}

func nearest(wanted string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "; the nearest names are: " + strings.Join(suggest.Closest(wanted, names, 3), ", ")
}

// checkInput returns the input to call t with.
func (b *bridge) checkInput(t *catalog.Tool, c sandbox.Call) (json.RawMessage, *Diagnostic) {
	switch {
	case c.Fault != "":
		return nil, inputInvalid.with("the input of %s is not JSON: %s", t.Callable(), c.Fault)
	case c.Input == nil: // too large to have been sent, which is refused next
		return nil, nil
	case c.Input[0] != '{':
		return nil, inputInvalid.with("the input of %s must be an object", t.Callable())
	}
	input, err := t.Input().Arguments(c.Input)
	if err != nil {
		if withNumbers, again := t.Input().Arguments(b.large.unquote(c.Input)); again == nil {
			return withNumbers, nil
		}
		return nil, inputInvalid.with("invalid input for %s: %v", t.Callable(), err)
	}
	return input, nil
}

// perform takes a call that has a slot through policy, the tool and the checks on its result.
func (b *bridge) perform(c *call) ([]byte, *Diagnostic) {
	err := catchPanic(func() error {
		return b.engine.policy(b.ctx, Request{
			ExecutionID: b.id, CallID: c.id, Source: c.Source, Tool: c.Tool,
			Input: bytes.Clone(c.Input), Annotations: c.tool.Def.Hints, ReadOnly: c.tool.Def.ReadOnly,
		})
	})
	if err != nil && b.ctx.Err() == nil {
		return nil, denial(c, err.Error())
	}
	if !b.begin(c) {
		return nil, runOver()
	}
	result, failure := b.invoke(c)
	if failure != nil {
		return nil, failure
	}
	return b.checkResult(c, result)
}

func denial(c *call, reason string) *Diagnostic {
	return approvalDenied.with("%s was denied: %s", c.tool.Callable(), catalog.Cut(reason, maxPolicyReason))
}

var errCallTimeout = errors.New("the tool call timed out")

func (b *bridge) invoke(c *call) (result tool.Result, _ *Diagnostic) {
	ctx, cancel := context.WithCancelCause(b.ctx)
	defer cancel(nil)
	timeout := func() *Diagnostic {
		return callTimeout.with("%s did not answer in %d ms, and was cancelled; it may have taken effect", c.tool.Callable(),
			b.limits.ToolCallTimeMs)
	}
	limit := startClock(b.limits.ToolCallTimeMs, func() time.Duration {
		cancel(errCallTimeout)
		b.abandon(c, timeout())
		return 0
	})
	defer limit.stop()
	// The time that a person takes to answer is not the script's.
	ctx = core.WithAsking(ctx, func() func() {
		resumeCall, resumeRun := limit.pause(), b.wall.pause()
		return func() {
			resumeCall()
			resumeRun()
		}
	})
	err := catchPanic(func() (err error) {
		result, err = c.tool.Def.Run(ctx, tool.Call{Name: c.tool.Def.Name, Args: c.Input, Caller: tool.ByCodeMode, ID: c.id})
		return err
	})
	switch failed := err != nil || result.IsError; {
	case b.ctx.Err() != nil:
		return result, runOver()
	case failed && ctx.Err() != nil:
		return result, timeout()
	case err != nil:
		result.Text = err.Error()
	case result.Denied:
		return result, denial(c, result.Text)
	case !failed:
		return result, nil
	}
	return result, callFailed.with("%s failed: %s", c.tool.Callable(), catalog.Cut(cmp.Or(result.Text, "it gave no reason"), maxToolError))
}

// catchPanic runs an embedder's function, and turns its panic into an error.
func catchPanic(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("it panicked: %v", p)
		}
	}()
	return f()
}

// checkResult returns the JSON that the script gets for a result.
func (b *bridge) checkResult(c *call, result tool.Result) ([]byte, *Diagnostic) {
	if string(result.Structured) == "null" {
		result.Structured = nil
	}
	if output := c.tool.Output; output != nil {
		if len(result.Structured) == 0 {
			return nil, resultInvalid.with("%s has an output schema, but gave no structuredContent", c.tool.Callable())
		}
		if err := output.Validate(result.Structured); err != nil {
			return nil, resultInvalid.with("the result of %s breaks its own output schema: %v", c.tool.Callable(), err)
		}
	}
	data := rawjson.Of(struct {
		Content    any             `json:"content"`
		Structured json.RawMessage `json:"structuredContent,omitempty"`
		*tool.HTTPResponse
	}{contentOf(result), b.large.quote(result.Structured), result.HTTP})
	switch {
	case len(data) == 0:
		return nil, resultInvalid.with("the result of %s is not valid JSON", c.tool.Callable())
	case len(data) > b.limits.ToolResultBytes:
		return nil, resultTooLarge.with("the result of %s is %d bytes, and the limit is %d; ask it for less", c.tool.Callable(), len(data),
			b.limits.ToolResultBytes)
	}
	return data, nil
}

// contentOf returns a result's MCP content blocks, making them for a tool that has none of its own.
func contentOf(result tool.Result) any {
	if len(result.Content) > 0 {
		return result.Content
	}
	blocks := []map[string]any{}
	if result.Text != "" {
		blocks = append(blocks, map[string]any{"type": "text", "text": result.Text})
	}
	for _, image := range result.Images {
		blocks = append(blocks, map[string]any{"type": "image", "mimeType": image.MediaType, "data": image.Data})
	}
	return blocks
}
