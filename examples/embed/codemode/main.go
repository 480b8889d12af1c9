// Command codemode is an MCP server of your own, on stdio, that lets its clients script Go functions in TypeScript.
package main

import (
	"context"
	"encoding/json"
	"log"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kcode.invalid/kcode.git/codemode"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/core/worker"
	"kcode.invalid/kcode.git/mcp"
)

var count = tool.Tool{
	Name: "count", Description: "Count the words of a text.", ReadOnly: true,
	Schema:       []byte(`{"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}`),
	OutputSchema: []byte(`{"type": "object", "properties": {"words": {"type": "integer"}}, "required": ["words"]}`),
	Run: tool.Func(func(_ context.Context, _ tool.Call, args struct{ Text string }) (tool.Result, error) {
		structured, err := json.Marshal(map[string]int{"words": len(strings.Fields(args.Text))})
		return tool.Result{Structured: structured}, err
	}),
}

func main() {
	worker.Main(codemode.Worker()) // scripts run in a copy of this program, where this never returns
	if err := serve(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func serve(ctx context.Context) error {
	engine, err := codemode.New(codemode.AllowAll, nil)
	if err != nil {
		return err
	}
	defer engine.Close()
	engine.SetSources(codemode.Source{Name: "text", Tools: []tool.Tool{count}})

	server := sdk.NewServer(&sdk.Implementation{Name: "words", Version: "1.0.0"}, nil)
	if err := mcp.Register(server, engine.Tools()...); err != nil {
		return err
	}
	return server.Run(ctx, &sdk.StdioTransport{})
}
