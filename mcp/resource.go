package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp/internal/content"
	"kcode.invalid/kcode.git/mcp/internal/jsonfile"
	"kcode.invalid/kcode.git/mcp/internal/link"
)

// resourceTool lets a model list and read a server's resources. It is named under the server, so
// that the server's rules cover it. A URI can make a server fetch anything, so it counts as read-only
// only if the server is believed.
func (p *Pool) resourceTool(source Source, believed bool) tool.Tool {
	name := source.Name + ".read_resource"
	for slices.ContainsFunc(source.Tools, func(t tool.Tool) bool { return t.Name == name }) {
		name += "_"
	}
	type args struct{ URI string }
	return tool.Tool{
		Name: name, ReadOnly: believed,
		Description: fmt.Sprintf("Read a resource, such as a document or a record, of the MCP server %q. "+
			"Without a uri, list its resources and URI templates.", source.Name),
		Schema: json.RawMessage(`{"type":"object","properties":{"uri":{"type":"string","description":"A listed URI, ` +
			`or a template filled in"}}}`),
		Run: tool.Func(func(ctx context.Context, _ tool.Call, a args) (tool.Result, error) {
			c, err := p.client(source.Name)
			if err != nil {
				return tool.Result{}, err
			}
			if a.URI == "" {
				return c.listResources(ctx)
			}
			return c.readResource(ctx, a.URI)
		}),
	}
}

func (c *client) listResources(ctx context.Context) (tool.Result, error) {
	do := func(ctx context.Context, send sender) (json.RawMessage, error) { return c.request(ctx, nil, send) }
	fixed, err := pages(ctx, do, "resources", func(cursor string) sender {
		return func(ctx context.Context, s *sdk.ClientSession) (any, error) {
			return s.ListResources(ctx, &sdk.ListResourcesParams{Cursor: cursor})
		}
	})
	if err != nil {
		return tool.Result{}, err
	}
	templates, err := pages(ctx, do, "resourceTemplates", func(cursor string) sender {
		return func(ctx context.Context, s *sdk.ClientSession) (any, error) {
			return s.ListResourceTemplates(ctx, &sdk.ListResourceTemplatesParams{Cursor: cursor})
		}
	})
	if err != nil && !errors.As(err, new(*link.ServerError)) { // Many servers lack this method.
		return tool.Result{}, err
	}
	var text strings.Builder
	for _, raw := range slices.Concat(fixed, templates) {
		var r struct{ URI, URITemplate, Name, Description string }
		_ = json.Unmarshal(raw, &r)
		fmt.Fprintf(&text, "%s\t%s\n", cmp.Or(r.URI, r.URITemplate), strings.Join(strings.Fields(cmp.Or(r.Description, r.Name)), " "))
	}
	structured, err := json.Marshal(map[string]any{"resources": append([]json.RawMessage{}, fixed...),
		"resourceTemplates": append([]json.RawMessage{}, templates...)})
	return tool.Result{Text: cmp.Or(text.String(), "The server lists no resources."), Structured: structured}, err
}

func (c *client) readResource(ctx context.Context, uri string) (tool.Result, error) {
	raw, err := c.request(ctx, nil, func(ctx context.Context, s *sdk.ClientSession) (any, error) {
		return s.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
	})
	if err != nil {
		return tool.Result{}, err
	}
	var read struct{ Contents []content.Block }
	if err := jsonfile.Decode(raw, &read); err != nil {
		return tool.Result{}, c.nameServer(fmt.Errorf("its resource is malformed: %w", err))
	}
	if len(read.Contents) > 1 { // Then each needs its URI as a heading.
		for i, part := range read.Contents {
			read.Contents[i] = content.Block{Resource: &part}
		}
	}
	text, images := content.Render(read.Contents)
	return tool.Result{Text: text, Images: images}, nil
}
