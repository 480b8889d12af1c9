package mcp_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp"
)

// offered returns tools to serve. The one named "wait" reports its start and its cancellation.
func offered() (tools []tool.Tool, waits chan string) {
	waits = make(chan string, 10)
	returning := func(name string, r tool.Result, err error) tool.Tool {
		return tool.Tool{Name: name, Run: func(context.Context, tool.Call) (tool.Result, error) { return r, err }}
	}
	return []tool.Tool{
		echoTool(new(atomic.Int32)),
		returning("fail", tool.Result{}, errors.New("out of cheese")),
		returning("draw", tool.Result{Images: []model.Image{{MediaType: "image/gif", Data: []byte("GIF89a")}}}, nil),
		{Name: "bug", Hints: []byte(`{"destructiveHint":true}`), Run: func(context.Context, tool.Call) (tool.Result, error) { panic("oops") }},
		{Name: "wait", ReadOnly: true, Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
			call.Progress("halfway")
			waits <- "started"
			<-ctx.Done()
			waits <- "cancelled"
			return tool.Result{}, ctx.Err()
		}},
	}, waits
}

func TestServeStdio(t *testing.T) {
	t.Parallel()
	tools, waits := offered()
	in, send := io.Pipe()
	replies, out := io.Pipe()
	done := make(chan error, 1)
	go func() {
		done <- mcp.ServeStdio(t.Context(), tools, &mcp.ServeOptions{In: in, Out: out, Instructions: "Be kind."})
	}()
	lines := bufio.NewScanner(replies)
	ask := func(id int, method, params string) string {
		fmt.Fprintf(send, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\r\n", id, method, params)
		lines.Scan()
		return lines.Text()
	}
	contains(t, ask(1, "initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}`), "Be kind.")
	fmt.Fprintln(send, "hello?")
	lines.Scan()
	contains(t, lines.Text(), "-32700")
	contains(t, ask(2, "tools/list", "{}"), orderedSchema, `"destructiveHint":true`, `"readOnlyHint":true`)
	contains(t, ask(3, "tools/call", `{"name":"echo","arguments":`+big+`}`), `"structuredContent":`+big)
	contains(t, ask(4, "tools/call", `{"name":"fail"}`), `"isError":true`, "out of cheese")
	contains(t, ask(5, "tools/call", `{"name":"bug"}`), `"isError":true`, "oops")
	contains(t, ask(6, "tools/call", `{"name":"draw"}`), `"image/gif"`)
	contains(t, ask(7, "tools/call", `{"name":"wait","_meta":{"progressToken":"p"}}`), "notifications/progress", "halfway")
	<-waits
	contains(t, ask(8, "tools/call", `{"name":"echo"}`), `"structuredContent":{}`)
	fmt.Fprintln(send, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`)
	equal(t, <-waits, "cancelled")
	check(t, send.Close())
	check(t, <-done)
}

func serveHTTP(t *testing.T, tools []tool.Tool, opts *mcp.ServeOptions) (url string, stop func() error) {
	listener, err := mcp.Listen("0", false)
	check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- mcp.ServeHTTP(ctx, listener, tools, opts) }()
	return "http://" + listener.Addr().String(), func() error { cancel(); return <-done }
}

func post(ctx context.Context, url, body string) *http.Request {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(`{"jsonrpc":"2.0","id":1,`+body+"}"))
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	return req
}

func TestServeHTTPRules(t *testing.T) {
	t.Parallel()
	tools, _ := offered()
	url, stop := serveHTTP(t, tools, &mcp.ServeOptions{AllowedHosts: []string{"box.test"}, AllowedOrigins: []string{"https://app.test"}})
	for change, want := range map[string]int{
		"Path /mcp": 200, "Path /": 404, "Path /mcp/x": 404, "Method GET": 405, "Method DELETE": 405,
		"Host LOCALHOST:1": 200, "Host [::1]": 200, "Host box.test:9": 200, "Host evil.test": 403, "Host localhost.evil.test": 403, "Host app.test": 403,
		"Origin http://localhost:5173": 200, "Origin https://app.test:8": 200, "Origin null": 403, "Origin https://box.test": 403, "Origin http://localhost@evil.test": 403,
	} {
		req := post(t.Context(), url+"/mcp", `"method":"tools/list"`)
		switch what, value, _ := strings.Cut(change, " "); what {
		case "Path":
			req.URL.Path = value
		case "Method":
			req.Method = value
		case "Host":
			req.Host = value
		default:
			req.Header.Set(what, value)
		}
		resp, err := http.DefaultClient.Do(req)
		check(t, err)
		resp.Body.Close()
		equal(t, fmt.Sprint(change, " ", resp.StatusCode), fmt.Sprint(change, " ", want))
	}
	equal(t, string(call(t, connect(t, nil, mcp.Server{Name: "me", URL: url + "/mcp"}), "me.echo", big).Structured), big)
	check(t, stop())
}

func TestServeHTTPCancels(t *testing.T) {
	t.Parallel()
	tools, waits := offered()
	url, stop := serveHTTP(t, tools, nil)
	begin := func(ctx context.Context) {
		go func() {
			if resp, err := http.DefaultClient.Do(post(ctx, url+"/mcp", `"method":"tools/call","params":{"name":"wait"}`)); err == nil {
				resp.Body.Close()
			}
		}()
		equal(t, <-waits, "started")
	}
	ctx, disconnect := context.WithCancel(t.Context())
	begin(ctx)
	disconnect()
	equal(t, <-waits, "cancelled")
	begin(t.Context())
	check(t, stop())
	equal(t, <-waits, "cancelled")
}

func TestListenRefusesOtherMachines(t *testing.T) {
	t.Parallel()
	for _, addr := range []string{"0.0.0.0:0", ":0", "[::]:0"} {
		_, err := mcp.Listen(addr, false)
		contains(t, err, "--allow-unauthenticated-remote")
	}
}

func TestUnservableToolIsAnError(t *testing.T) {
	t.Parallel()
	for _, schema := range []string{`[]`, `{"type":"string"}`} {
		contains(t, mcp.ServeStdio(t.Context(), []tool.Tool{{Name: "odd", Schema: []byte(schema)}}, nil), `"odd"`)
	}
}

func TestPluginToolsStayUnderTheRules(t *testing.T) {
	t.Parallel()
	h := openHost(t, `permissions.deny = ["secret"]`)
	relay := func(ctx context.Context, _ tool.Call) (tool.Result, error) {
		return h.Call(ctx, tool.Call{Name: "fs_write", Args: []byte(`{"path":"x","content":""}`), Caller: "plugin:p"}), nil
	}
	echo := echoTool(new(atomic.Int32))
	h.Mount(&core.Extension{Name: "plugin:p", Shadows: []string{"bash"}, Tools: []tool.Tool{echo, {Name: "secret", Run: echo.Run}, {Name: "bash", Run: echo.Run}, {Name: "relay", Run: relay}}})
	url, stop := serveHTTP(t, mcp.PluginTools(h.Host), nil)
	pool := connect(t, nil, mcp.Server{Name: "k", URL: url + "/mcp"})
	equal(t, names(pool.Catalog().Sources[0].Tools), "k.bash k.echo k.relay k.secret")
	equal(t, call(t, pool, "k.echo", big).Text, big)
	contains(t, call(t, pool, "k.secret", "{}").Text, "secret was denied")
	contains(t, call(t, pool, "k.bash", `{"command":"rm x"}`).Text, "bash was denied")
	contains(t, call(t, pool, "k.relay", "{}").Text, "fs_write was denied")
	check(t, stop())
}

func TestServeHTTPDemandsItsToken(t *testing.T) {
	t.Parallel()
	tools, _ := offered()
	url, stop := serveHTTP(t, tools, &mcp.ServeOptions{Token: "open-sesame"})
	for header, want := range map[string]int{
		"": 401, "Bearer": 401, "Bearer open": 401, "Basic open-sesame": 401, "Bearer open-sesame": 200, "bearer open-sesame": 200,
	} {
		req := post(t.Context(), url+"/mcp", `"method":"tools/list"`)
		req.Header.Set("Authorization", header)
		resp, err := http.DefaultClient.Do(req)
		check(t, err)
		resp.Body.Close()
		equal(t, fmt.Sprint(header, " ", resp.StatusCode), fmt.Sprint(header, " ", want))
	}
	check(t, stop())
}
