package mcp_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp"
)

var shout = tool.Tool{Name: "shout", Description: "Say it louder", ReadOnly: true,
	Run: tool.Func(func(_ context.Context, _ tool.Call, args struct{ Text string }) (tool.Result, error) {
		return tool.Result{Text: strings.ToUpper(args.Text)}, nil
	})}

// A Go function is served over HTTP, and comes back as a tool.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	listener, err := mcp.Listen("127.0.0.1:0", false)
	if err != nil {
		log.Fatal(err)
	}
	go func() { _ = mcp.ServeHTTP(ctx, listener, []tool.Tool{shout}, nil) }()

	pool := mcp.Connect([]mcp.Server{{Name: "loud", URL: "http://" + listener.Addr().String() + "/mcp"}}, nil)
	defer pool.Close()
	if err := pool.Wait(ctx); err != nil {
		log.Fatal(err)
	}
	for _, t := range pool.Catalog().Sources[0].Tools {
		result, err := t.Run(ctx, tool.Call{Args: []byte(`{"text": "hello"}`)})
		fmt.Println(t.Name, result.Text, err)
	}
	// Output: loud.shout HELLO <nil>
}

func ExampleConnect() {
	pool := mcp.Connect([]mcp.Server{{Name: "notes", Command: "no-such-program"}}, nil)
	defer pool.Close()
	_ = pool.Wait(context.Background())
	for _, source := range pool.Catalog().Sources {
		fmt.Printf("%s is %s: %s\n", source.Name, source.Status, source.Summary())
	}
	// Output: notes is unavailable: no-such-program is not on PATH; install it, or give its full path
}

func ExampleReadConfig() {
	servers, warnings, err := mcp.ReadConfig("testdata/mcp.json", &mcp.ConfigOptions{Environ: []string{"TOKEN=t0"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(servers[0].Args, servers[1].Headers, warnings)
	// Output: [--dir docs] map[Authorization:Bearer t0] []
}

func ExampleLoadAgentPlugin() {
	plugin, err := mcp.LoadAgentPlugin("testdata/plugin", filepath.Join(os.TempDir(), "tickets-data"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plugin.Servers)
	fmt.Println(plugin.Findings[0])
	// Output:
	// [https://tickets.example.com/mcp]
	// PLUGIN_MCP_SERVER_INVALID: server "old" is skipped: "url" must be HTTPS, or HTTP to this machine
}

func ExampleAttach() {
	home, _ := os.MkdirTemp("", "home")
	defer os.RemoveAll(home)
	p, err := project.Find(home, home)
	if err != nil {
		log.Fatal(err)
	}
	file, _ := mcp.ConfigFiles(p)
	if err := mcp.AddServer(file, mcp.Server{Name: "notes", Command: "notes-server", Disabled: true}); err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	host, err := core.Open(ctx, &core.Options{Project: p, Environ: []string{}})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	pool := mcp.Attach(host)
	_ = host.Ready(ctx)
	fmt.Println(pool.Catalog().Sources[0].Err)
	// Output: MCP server "notes": its entry disables it
}

func ExampleRegister() {
	server := sdk.NewServer(&sdk.Implementation{Name: "mine", Version: "1"}, nil)
	if err := mcp.Register(server, shout); err != nil {
		log.Fatal(err)
	}

	// The server and its transport stay the embedder's.
	ctx := context.Background()
	near, far := sdk.NewInMemoryTransports()
	if _, err := server.Connect(ctx, far, nil); err != nil {
		log.Fatal(err)
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "theirs"}, nil).Connect(ctx, near, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()
	result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: "shout", Arguments: map[string]any{"text": "hello"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Content[0].(*sdk.TextContent).Text)
	// Output: HELLO
}

func ExampleAddServer() {
	dir, _ := os.MkdirTemp("", "project")
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, ".mcp.json")
	if err := mcp.AddServer(file, mcp.Server{Name: "tickets", URL: "https://${HOST}/mcp"}); err != nil {
		log.Fatal(err)
	}
	text, _ := os.ReadFile(file)
	fmt.Print(string(text))
	// Output:
	// {
	//   "mcpServers": {
	//     "tickets": {
	//       "url": "https://${HOST}/mcp"
	//     }
	//   }
	// }
}

func ExampleServeStdio() {
	// With nil options it serves the process's own stdin and stdout.
	request := strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "ping"}`)
	err := mcp.ServeStdio(context.Background(), []tool.Tool{shout}, &mcp.ServeOptions{In: request})
	if err != nil {
		log.Fatal(err)
	}
	// Output: {"jsonrpc":"2.0","id":1,"result":{}}
}
