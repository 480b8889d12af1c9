package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp/internal/lines"
)

// servedCaller is the [tool.Call.Caller] of a call from an MCP client.
const servedCaller = "mcp-client"

// ServeOptions configures a server.
type ServeOptions struct {
	// Name and Version identify it. They default to "kcode" and the program's version.
	Name, Version string
	// Instructions tell a client's model how to use the tools.
	Instructions string

	// In and Out replace stdin and stdout for [ServeStdio].
	In  io.Reader
	Out io.Writer

	// AllowedHosts and AllowedOrigins are the host names that [ServeHTTP] accepts, besides this
	// machine's, in the Host and Origin headers. Ports and schemes are ignored.
	AllowedHosts, AllowedOrigins []string
	// Token, if set, is what [ServeHTTP] demands of each request as "Authorization: Bearer TOKEN".
	Token string
}

// Register adds tools to an embedder's own server, or none of them if a schema is not JSON.
//
// Calls run concurrently, and their arguments are not checked against the schema. A tool's Hints
// become its annotations. An error from Run becomes an error result. [tool.Call.OnProgress] is set
// if the client asked for progress, and each use sends one notification.
func Register(server *sdk.Server, tools ...tool.Tool) (err error) {
	var described []*sdk.Tool
	for _, t := range tools {
		d, err := describeTool(t)
		if err != nil {
			return fmt.Errorf("serving tool %q: %w", t.Name, err)
		}
		described = append(described, d)
	}
	defer func() {
		if fault := recover(); fault != nil { // The SDK panics on a schema that it does not accept.
			err = fmt.Errorf("serving tools: %v", fault)
		}
	}()
	for i, t := range tools {
		server.AddTool(described[i], func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return toWire(runServed(ctx, t, req)), nil
		})
	}
	return nil
}

func describeTool(t tool.Tool) (*sdk.Tool, error) {
	d := &sdk.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Schema}
	schema := members{}
	if t.Schema != nil && (json.Unmarshal(t.Schema, &schema) != nil || schema == nil) {
		return nil, errors.New("its schema is not a JSON object")
	}
	if schema["type"] == nil {
		schema["type"] = json.RawMessage(`"object"`)
		d.InputSchema = schema
	}
	// Clients of all but the newest protocol refuse a listing with any other kind of output.
	var output struct{ Type string }
	if json.Unmarshal(t.OutputSchema, &output) == nil && output.Type == "object" {
		d.OutputSchema = t.OutputSchema
	}
	if t.Hints != nil || t.ReadOnly {
		d.Annotations = &sdk.ToolAnnotations{ReadOnlyHint: t.ReadOnly}
		_ = json.Unmarshal(t.Hints, d.Annotations)
	}
	return d, nil
}

// carrierKey holds the context of what carries a request: a stream, or an HTTP request. The SDK
// keeps that context's values but not its end.
type carrierKey struct{}

func withCarrier(ctx context.Context) context.Context {
	return context.WithValue(ctx, carrierKey{}, ctx)
}

func runServed(ctx context.Context, t tool.Tool, req *sdk.CallToolRequest) (result tool.Result) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if carrier, ok := ctx.Value(carrierKey{}).(context.Context); ok {
		defer context.AfterFunc(carrier, cancel)()
	}
	call := tool.Call{Name: t.Name, Args: req.Params.Arguments, Caller: servedCaller}
	if len(call.Args) == 0 || string(call.Args) == "null" {
		call.Args = json.RawMessage("{}")
	}
	if token := req.Params.GetProgressToken(); token != nil {
		var mu sync.Mutex
		var step float64
		call.OnProgress = func(text string) {
			mu.Lock()
			defer mu.Unlock()
			step++
			_ = req.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: step,
				Message: strings.TrimSpace(text)})
		}
	}
	defer func() {
		if fault := recover(); fault != nil {
			result = tool.Errorf("%s failed: %v", t.Name, fault)
		}
	}()
	result, err := t.Run(ctx, call)
	if err != nil {
		return tool.Errorf("%v", err)
	}
	return result
}

func toWire(r tool.Result) *sdk.CallToolResult {
	wire := &sdk.CallToolResult{}
	if r.Content == nil || json.Unmarshal(fmt.Appendf(nil, `{"content":%s}`, r.Content), wire) != nil {
		if text := cmp.Or(r.Text, string(r.Structured)); text != "" || len(r.Images) == 0 {
			wire.Content = []sdk.Content{&sdk.TextContent{Text: text}}
		}
		for _, image := range r.Images {
			wire.Content = append(wire.Content, &sdk.ImageContent{MIMEType: image.MediaType, Data: image.Data})
		}
	}
	wire.IsError = r.IsError
	if len(r.Structured) > 0 && r.Structured[0] == '{' {
		wire.StructuredContent = r.Structured
	}
	return wire
}

func newServer(tools []tool.Tool, opts *ServeOptions) (*sdk.Server, error) {
	server := sdk.NewServer(
		&sdk.Implementation{Name: cmp.Or(opts.Name, "kcode"), Version: cmp.Or(opts.Version, version())},
		&sdk.ServerOptions{Instructions: opts.Instructions, Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}},
	)
	return server, Register(server, tools...)
}

// ServeStdio serves tools, as [Register] describes, until the input or ctx ends, which is no error.
// Calls that are still running are cancelled: after a second, if it was the input that ended.
func ServeStdio(ctx context.Context, tools []tool.Tool, opts *ServeOptions) error {
	opts = cmp.Or(opts, &ServeOptions{})
	server, err := newServer(tools, opts)
	if err != nil {
		return err
	}
	conn := lines.New(cmp.Or[io.Reader](opts.In, os.Stdin), cmp.Or[io.Writer](opts.Out, os.Stdout), func(c *lines.Conn, _ []byte) {
		_ = c.WriteLine(ctx, []byte(`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"expected one JSON-RPC message on each line"}}`))
	})
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	session, err := server.Connect(withCarrier(ctx), lines.Linger(conn), nil)
	if err != nil {
		return err
	}
	if err := session.Wait(); err != nil && ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("the MCP client: %w", err)
	}
	return nil
}

// version is that of the running program, as servers and clients are told it.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
