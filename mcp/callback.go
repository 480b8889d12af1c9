package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/mcp/internal/form"
)

// maxQuestions is the most that one server may have waiting for the user.
const maxQuestions = 16

// sdkClient returns a client that answers what the server may ask of it.
//
//nolint:staticcheck // The newest protocol deprecates roots and logging, but most servers predate it.
func (c *client) sdkClient() *sdk.Client {
	opts := &sdk.ClientOptions{
		Capabilities:             &sdk.ClientCapabilities{},
		ToolListChangedHandler:   func(context.Context, *sdk.ToolListChangedRequest) { signal(c.changed) },
		PromptListChangedHandler: func(context.Context, *sdk.PromptListChangedRequest) { signal(c.changed) },
		ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) {
			c.requests.progress(r.Params)
		},
		LoggingMessageHandler: func(_ context.Context, r *sdk.LoggingMessageRequest) {
			_, _ = fmt.Fprintf(c.log, "[%s] %v\n", r.Params.Level, r.Params.Data)
		},
	}
	if c.opts.Ask != nil {
		opts.ElicitationHandler = c.elicit
		opts.Capabilities.Elicitation = &sdk.ElicitationCapabilities{Form: &sdk.FormElicitationCapabilities{},
			URL: &sdk.URLElicitationCapabilities{}}
	}
	roots := c.server.roots(c.opts.Root)
	if len(roots) > 0 {
		opts.Capabilities.RootsV2 = &sdk.RootCapabilities{}
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "kcode", Version: version()}, opts)
	client.AddReceivingMiddleware(recoverPanics)
	client.AddSendingMiddleware(c.keepListening)
	for _, root := range roots {
		address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(root), "/")}
		client.AddRoots(&sdk.Root{URI: address.String(), Name: filepath.Base(root)})
	}
	return client
}

// keepListening opens the stream of change notifications again when it ends, as proxies end idle ones.
// The SDK opens it once. What changed meanwhile is found by listing anew.
func (c *client) keepListening(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		if method != "subscriptions/listen" {
			return next(ctx, method, req)
		}
		for failures := 0; ; failures++ {
			since := time.Now()
			result, err := next(ctx, method, req)
			if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound {
				return result, err
			}
			if time.Since(since) > provenAfter {
				failures = 0
			}
			select {
			case <-ctx.Done():
				return result, err
			case <-time.After(backoff(c.opts.Settings.Reconnect, failures)):
				signal(c.changed)
			}
		}
	}
}

// recoverPanics turns a panic into an error. The SDK has one for some requests that lack their parameters.
func recoverPanics(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (_ sdk.Result, err error) {
		defer func() {
			if fault := recover(); fault != nil {
				err = fmt.Errorf("kcode cannot handle this %s: %v", method, fault)
			}
		}()
		return next(ctx, method, req)
	}
}

func (c *client) elicit(ctx context.Context, req *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	if c.questions.Add(1) > maxQuestions {
		c.questions.Add(-1)
		return &sdk.ElicitResult{Action: "cancel"}, nil
	}
	defer c.questions.Add(-1)
	ctx, end := c.requests.question(ctx)
	defer end()
	c.dialog.Lock()
	defer c.dialog.Unlock()
	return form.Fill(req.Params, func(d core.Dialog) (core.Answer, error) {
		if err := ctx.Err(); err != nil {
			return core.Answer{}, err
		}
		d.From = "mcp:" + c.server.Name
		return c.opts.Ask(ctx, d)
	}), nil
}
