package codemode_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"

	"kcode.invalid/kcode.git/codemode"
	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
)

var square = tool.Tool{
	Name: "square", Description: "Multiply a number by itself", ReadOnly: true,
	Schema: json.RawMessage(`{"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}`),
	Run: tool.Func(func(_ context.Context, _ tool.Call, args struct{ N int }) (tool.Result, error) {
		return tool.Result{Text: fmt.Sprint(args.N * args.N)}, nil
	}),
}

// The program calls worker.Main(codemode.Worker()) at the top of main.
func Example() {
	engine, err := codemode.New(codemode.AllowAll, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()
	engine.SetSources(codemode.Source{Name: "math", Tools: []tool.Tool{square}})

	result := engine.Run(context.Background(), `
		const replies = await Promise.all([2, 3, 4].map((n: number) => tools.math.square({ n })));
		return replies.map((reply) => Number(reply.content[0].text));`)
	fmt.Println(string(result.Value))
	// Output: [4,9,16]
}

func ExamplePolicy() {
	weekdaysOnly := func(context.Context, codemode.Request) error { return errors.New("it is Sunday") }
	engine, err := codemode.New(weekdaysOnly, &codemode.Options{Observer: func(e codemode.Event) { fmt.Println(e.Type) }})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()
	engine.SetSources(codemode.Source{Name: "math", Tools: []tool.Tool{square}})

	fmt.Println(engine.Run(context.Background(), "await tools.math.square({ n: 2 })").Diagnostic)
	// Output:
	// execution_started
	// tool_call_queued
	// tool_call_completed
	// execution_completed
	// TOOL_APPROVAL_DENIED: tools.math.square was denied: it is Sunday
}

// The two tools can be served over MCP, or called as any other tool is.
func ExampleEngine_Tools() {
	engine, err := codemode.New(codemode.AllowAll, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()
	engine.SetSources(codemode.Source{Name: "math", Tools: []tool.Tool{square}})

	search := engine.Tools()[1]
	reply, err := search.Run(context.Background(), tool.Call{Args: json.RawMessage(`{"query": "multiply"}`)})
	if err != nil {
		log.Fatal(err)
	}
	var page struct{ Results []struct{ Callable string } }
	fmt.Println(search.Name, json.Unmarshal(reply.Structured, &page), page.Results)
	// Output: search_tools <nil> [{tools.math.square}]
}

func ExampleEngine_Problems() {
	engine, err := codemode.New(codemode.DenyAll, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()
	engine.SetSources(codemode.Source{Name: "math", Tools: []tool.Tool{square}}, codemode.Source{Name: "maps", Err: errors.New("no network")})

	problems, err := engine.Problems(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(problems[0].Message)
	// Output:
	// tools.maps is unavailable: no network
}

func ExampleAttach() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "project")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	p, err := project.Find(dir, dir)
	if err != nil {
		log.Fatal(err)
	}
	host, err := core.Open(ctx, &core.Options{Project: p, Environ: []string{}, Tools: []tool.Tool{square}})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	if err := codemode.Attach(host, nil); err != nil {
		log.Fatal(err)
	}

	// This is the call that a model would make.
	reply := host.Call(ctx, tool.Call{Name: "run_typescript", Args: json.RawMessage(`{"code": "return tools.embedder.square({ n: 5 })"}`)})
	var result codemode.Result
	fmt.Println(json.Unmarshal(reply.Structured, &result), string(result.Value))
	// Output: <nil> {"content":[{"text":"25","type":"text"}]}
}
