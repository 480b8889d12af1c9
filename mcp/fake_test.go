package mcp_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp"
)

// TestMain lets the test binary play the other programs that the tests need.
func TestMain(m *testing.M) {
	switch mode := os.Getenv("FAKE_MCP"); {
	case os.Getenv("MCP_CONFORMANCE_SCENARIO") != "":
		os.Exit(conformanceClient(os.Args[len(os.Args)-1]))
	case mode == "owner":
		mcp.Connect([]mcp.Server{wrapped(os.Getenv("JOURNAL"))}, nil)
		time.Sleep(time.Hour)
	case mode != "":
		(&fake{mode: mode}).serve()
	default:
		for _, name := range []string{"BROWSER", "DISPLAY", "WAYLAND_DISPLAY"} {
			_ = os.Unsetenv(name)
		}
		_ = os.Setenv("BROWSER", "no-browser-in-tests")
		os.Exit(m.Run())
	}
}

// fake is a stdio server written without the SDK, so that it can misbehave.
type fake struct {
	mode  string
	mu    sync.Mutex
	grown bool
	// asking is the call that waits for the client's answer.
	asking json.RawMessage
	// heldBack is an answer that waits for the next message.
	heldBack func()
}

const orderedSchema = `{"type":"object","properties":{"z":{"type":"integer","maximum":9007199254740993},"a":{"type":"string"}}}`

func (f *fake) tools() []string {
	tools := []string{`{"name":"echo","description":"Echo","inputSchema":` + orderedSchema + `,"annotations":{"readOnlyHint":true}}`}
	for name := range strings.FieldsSeq("crash hang slow grow env reply ask roots spew") {
		tools = append(tools, fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object"}}`, name))
	}
	if f.grown {
		tools = append(tools, `{"name":"new"}`)
	}
	if f.mode == "odd" {
		tools = []string{
			`{"name":"a.b/c","inputSchema":{"type":"object"}}`,
			`{"name":"` + strings.Repeat("long", 18) + `","inputSchema":{"type":"object"}}`,
			`{"name":"either","inputSchema":{"anyOf":[{"type":"object","properties":{"x":{"type":"string"}}},{"type":"object"}]}}`,
			`{"name":"twice","description":"first"}`, `{"name":"twice","description":"second"}`,
			`{"name":"widget","_meta":{"ui":{"visibility":["app"]}}}`, `{"name":"both","_meta":{"ui":{"visibility":["app","model"]}}}`,
			`{"name":"typo","inputSchema":{"type":"object","properties":{"x":{"type":"strnig"}}}}`, `{"name":"number","description":5}`,
		}
	}
	return tools
}

func journal(entry string) {
	if file, err := os.OpenFile(os.Getenv("JOURNAL"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(file, entry)
		file.Close()
	}
}

func (f *fake) send(format string, args ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.mode == "noisy" {
		fmt.Print("starting \x1b[1mup\n{not json\n{\"level\":30}\n[]\ndebug: {\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\nworking...")
	}
	fmt.Printf(`{"jsonrpc":"2.0",`+format+"}\r\n", args...)
}

func (f *fake) serve() {
	journal("pid " + strconv.Itoa(os.Getpid()))
	switch f.mode {
	case "dies":
		fmt.Fprint(os.Stderr, "Error: TOKEN is not set\n    at main (index.js:3)\n\nNode.js v20\n")
		os.Exit(3)
	case "stubborn":
		signal.Ignore(syscall.SIGTERM, syscall.SIGPIPE)
		// The first request shows that the owner has finished starting this process.
		_, _ = os.Stdin.Read(make([]byte, 1))
		journal("stubborn")
		time.Sleep(time.Hour)
	case "babbles":
		for line := strings.Repeat("y", 4000) + "\n"; ; {
			fmt.Print(line)
		}
	case "late":
		time.Sleep(200 * time.Millisecond)
	}
	input := bufio.NewScanner(os.Stdin)
	input.Buffer(nil, 8<<20)
	for input.Scan() {
		f.handle(input.Bytes())
	}
}

func (f *fake) handle(line []byte) {
	var m struct {
		ID, Result, Error json.RawMessage
		Method            string
		Params            struct {
			Name, Cursor, URI string
			Arguments         json.RawMessage
			Meta              struct{ ProgressToken json.RawMessage } `json:"_meta"`
		}
	}
	_ = json.Unmarshal(line, &m)
	reply := func(format string, args ...any) { f.send(`"id":%s,"result":%s`, m.ID, fmt.Sprintf(format, args...)) }
	if f.heldBack != nil {
		f.heldBack()
		f.heldBack = nil
	}
	switch m.Method {
	case "server/discover":
		os.Exit(1) // As servers do that predate it.
	case "initialize":
		reply(`{"protocolVersion":"2025-06-18","capabilities":{"tools":{},"prompts":{},"resources":{}},"serverInfo":{"name":"fake","version":"1"},"instructions":"Echo before you crash."}`)
	case "tools/list":
		at, _ := strconv.Atoi(m.Params.Cursor)
		tools, next := f.tools(), ""
		if f.mode == "circles" {
			next = "1"
		} else if at+4 < len(tools) {
			next = strconv.Itoa(at + 4)
		}
		if f.grown && f.mode == "forgetful" {
			f.send(`"id":%s,"error":{"code":-32603,"message":"not now"}`, m.ID)
			return
		}
		reply(`{"tools":[%s],"nextCursor":%q}`, strings.Join(tools[at:min(at+4, len(tools))], ","), next)
	case "prompts/list":
		answer := func() {
			reply(`{"prompts":[{"name":"review","arguments":[{"name":"file","required":true},{"name":"focus"}]}]}`)
		}
		if f.mode == "shy" {
			f.heldBack = answer
			return
		}
		answer()
		if f.mode == "deaf" { // That was the last request of connecting.
			time.Sleep(time.Hour)
		}
	case "prompts/get":
		reply(`{"messages":[{"role":"user","content":{"type":"text","text":%q}}]}`, "Review "+string(m.Params.Arguments))
	case "resources/list":
		reply(`{"resources":[{"uri":"note://1","name":"First note"}]}`)
	case "resources/read":
		reply(`{"contents":[{"uri":%q,"text":"Buy milk."}]}`, m.Params.URI)
	case "notifications/cancelled":
		journal("cancelled")
	case "tools/call":
		journal("call " + m.Params.Name)
		f.call(m.ID, m.Params.Name, m.Params.Arguments, m.Params.Meta.ProgressToken)
	case "":
		f.send(`"id":%s,"result":{"content":[],"structuredContent":%s}`, f.asking, cmp.Or(string(m.Result), string(m.Error)))
	default:
		if m.ID != nil {
			f.send(`"id":%s,"error":{"code":-32601,"message":"no such method"}`, m.ID)
		}
	}
}

func (f *fake) call(id json.RawMessage, name string, args, token json.RawMessage) {
	switch name {
	case "crash":
		os.Exit(7)
	case "hang":
		return
	case "reply":
		f.send(`"id":%s,%s`, id, args[1:len(args)-1])
		return
	case "ask", "roots":
		f.asking = id
		if name == "ask" && string(args) == "{}" {
			args = json.RawMessage("null")
		}
		f.send(`"id":"q","method":%q,"params":%s`, map[string]string{"ask": "elicitation/create", "roots": "roots/list"}[name], args)
		return
	case "slow":
		for i := range 12 {
			f.send(`"method":"notifications/progress","params":{"progressToken":%s,"progress":%d,"total":12,"message":"step"}`, token, i+1)
			time.Sleep(100 * time.Millisecond)
		}
	case "spew":
		for range 3000 {
			f.send(`"method":"notifications/message","params":{"level":"info","data":"spam"}`)
			fmt.Fprintln(os.Stderr, strings.Repeat("x", 3000))
		}
	case "grow":
		f.grown = true
		f.send(`"method":"notifications/tools/list_changed"`)
	case "env":
		dir, _ := os.Getwd()
		args, _ = json.Marshal(map[string]any{"env": os.Environ(), "dir": dir, "pid": os.Getpid()})
	}
	f.send(`"id":%s,"result":{"content":[{"type":"text","text":%q}],"structuredContent":%s}`, id, args, args)
}

// faked returns a server that is this binary. It notes what it does in the file Env["JOURNAL"].
func faked(t testing.TB, name, mode string) mcp.Server {
	return fakedWith(name, mode, t.TempDir()+"/journal")
}

func fakedWith(name, mode, journal string) mcp.Server {
	self, _ := os.Executable()
	return mcp.Server{Name: name, Command: self, Env: map[string]string{"FAKE_MCP": mode, "JOURNAL": journal, "GORACE": "atexit_sleep_ms=0"}}
}

// wrapped returns a server that never answers and ignores signals, started by a shell that stays.
func wrapped(journal string) mcp.Server {
	s := fakedWith("stuck", "stubborn", journal)
	s.Command, s.Args = "sh", []string{"-c", `"$0"; :`, s.Command}
	return s
}

func journalOf(s mcp.Server) string {
	data, _ := os.ReadFile(s.Env["JOURNAL"])
	return string(data)
}

func quick() config.MCP {
	return config.MCP{Reconnect: config.Reconnect{InitialDelay: 10 * time.Millisecond, MaxDelay: 200 * time.Millisecond}}
}

// connect returns a pool whose first attempts are over.
func connect(t testing.TB, opts *mcp.Options, servers ...mcp.Server) *mcp.Pool {
	t.Helper()
	if opts == nil {
		opts = &mcp.Options{Settings: quick()}
	}
	pool := mcp.Connect(servers, opts)
	t.Cleanup(func() { pool.Close() })
	check(t, pool.Wait(t.Context()))
	return pool
}

func find(pool *mcp.Pool, name string) (tool.Tool, error) {
	var problems []error
	for _, source := range pool.Catalog().Sources {
		problems = append(problems, source.Err)
		for _, t := range source.Tools {
			if t.Name == name {
				return t, nil
			}
		}
	}
	return tool.Tool{}, fmt.Errorf("no tool %s: %v", name, problems)
}

func toolOf(t testing.TB, pool *mcp.Pool, name string) tool.Tool {
	t.Helper()
	found, err := find(pool, name)
	check(t, err)
	return found
}

func run(ctx context.Context, t tool.Tool, args string) (tool.Result, error) {
	return t.Run(ctx, tool.Call{Name: t.Name, Args: json.RawMessage(args)})
}

func call(t testing.TB, pool *mcp.Pool, name, args string) tool.Result {
	t.Helper()
	result, err := run(t.Context(), toolOf(t, pool, name), args)
	check(t, err)
	return result
}

func names(tools []tool.Tool) string {
	var all []string
	for _, t := range tools {
		all = append(all, t.Name)
	}
	return strings.Join(all, " ")
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func contains(t testing.TB, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if text := fmt.Sprintf("%s", got); !strings.Contains(text, want) {
			t.Errorf("no %q in: %.2000s", want, text)
		}
	}
}

func eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
