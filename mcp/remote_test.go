package mcp_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp"
)

func echoTool(calls *atomic.Int32) tool.Tool {
	return tool.Tool{Name: "echo", Schema: []byte(orderedSchema), Run: func(_ context.Context, call tool.Call) (tool.Result, error) {
		calls.Add(1)
		return tool.Result{Structured: call.Args}, nil
	}}
}

func sdkServer(t testing.TB, opts *sdk.ServerOptions, tools ...tool.Tool) func(*http.Request) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, opts)
	check(t, mcp.Register(server, append(tools, echoTool(new(atomic.Int32)))...))
	return func(*http.Request) *sdk.Server { return server }
}

func listen(t testing.TB, handler http.Handler) *httptest.Server {
	web := httptest.NewServer(handler)
	t.Cleanup(func() { web.CloseClientConnections(); web.Close() })
	return web
}

func TestEveryRemoteTransportKeepsBytes(t *testing.T) {
	t.Parallel()
	newest := &sdk.ServerOptions{SupportedProtocolVersions: []string{"2026-07-28"}}
	for name, c := range map[string]struct {
		kind    string
		handler http.Handler
	}{
		"events":      {"http", sdk.NewStreamableHTTPHandler(sdkServer(t, nil), nil)},
		"json":        {"", sdk.NewStreamableHTTPHandler(sdkServer(t, nil), &sdk.StreamableHTTPOptions{JSONResponse: true})},
		"newest only": {"", sdk.NewStreamableHTTPHandler(sdkServer(t, newest), &sdk.StreamableHTTPOptions{Stateless: true})},
		"sse":         {"sse", sdk.NewSSEHandler(sdkServer(t, nil), nil)},
		"sse guessed": {"", sdk.NewSSEHandler(sdkServer(t, nil), nil)},
	} {
		t.Run(name, func(t *testing.T) {
			web := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				equal(t, r.Header.Get("X-Key"), "k")
				c.handler.ServeHTTP(w, r)
			}))
			pool := connect(t, nil, mcp.Server{Name: "up", Type: c.kind, URL: web.URL, Headers: map[string]string{"x-key": "k"}})
			equal(t, string(toolOf(t, pool, "up.echo").Schema), orderedSchema)
			echo := toolOf(t, pool, "up.echo")
			var calls sync.WaitGroup
			for i := range 8 {
				calls.Go(func() {
					args := fmt.Sprintf(`{"z":900719925474099%d,"a":%q}`, i, strings.Repeat("x", i*20_000))
					result, err := run(t.Context(), echo, args)
					equal(t, err, nil)
					equal(t, string(result.Structured) == args, true)
				})
			}
			calls.Wait()
		})
	}
}

func TestNewestProtocolAsksThroughItsResult(t *testing.T) {
	t.Parallel()
	get := sdkServer(t, &sdk.ServerOptions{SupportedProtocolVersions: []string{"2026-07-28"}})
	get(nil).AddTool(&sdk.Tool{Name: "ask", InputSchema: map[string]any{"type": "object"}}, func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if answer, ok := req.Params.InputResponses["q"].(*sdk.ElicitResult); ok {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer.Action}}}, nil
		}
		return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"q": &sdk.ElicitParams{Message: "Sure?"}}}, nil
	})
	web := listen(t, sdk.NewStreamableHTTPHandler(get, &sdk.StreamableHTTPOptions{Stateless: true}))
	decline := func(context.Context, core.Dialog) (core.Answer, error) { return core.Answer{Index: 1}, nil }
	pool := connect(t, &mcp.Options{Ask: decline}, mcp.Server{Name: "up", URL: web.URL})
	equal(t, call(t, pool, "up.ask", "{}").Text, "decline")
}

func TestRestartedServerGetsTheCallOnce(t *testing.T) {
	t.Parallel()
	for status, body := range map[int]string{
		http.StatusNotFound:   `{"jsonrpc":"2.0","id":1,"error":{"code":-32001,"message":"Session not found"}}`,
		http.StatusBadRequest: `{"jsonrpc":"2.0","error":{"code":-32000,"message":"No valid session ID provided"}}`,
	} {
		var calls atomic.Int32
		var latest, forgotten atomic.Value
		get := sdkServer(t, nil)
		check(t, mcp.Register(get(nil), echoTool(&calls)))
		handler := sdk.NewStreamableHTTPHandler(get, nil)
		web := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/mcp" { // As Python's servers do.
				http.Redirect(w, r, "/mcp/", http.StatusTemporaryRedirect)
				return
			}
			equal(t, r.Header.Get("X-Key"), "k")
			session := r.Header.Get("Mcp-Session-Id")
			if session == forgotten.Load() {
				http.Error(w, body, status)
				return
			}
			latest.Store(session)
			handler.ServeHTTP(w, r)
		}))
		echo := toolOf(t, connect(t, nil, mcp.Server{Name: "up", URL: web.URL + "/mcp", Headers: map[string]string{"X-Key": "k"}}), "up.echo")
		forgotten.Store(latest.Load())
		result, err := run(t.Context(), echo, big)
		check(t, err)
		equal(t, result.Text, big)
		equal(t, calls.Load(), 1)
	}
}

func TestCallsMadeTogetherAllSurviveARestart(t *testing.T) {
	t.Parallel()
	const together = 4
	var refused atomic.Int32
	var latest, forgotten atomic.Value
	allArrived := make(chan struct{})
	handler := sdk.NewStreamableHTTPHandler(sdkServer(t, nil), nil)
	web := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		session := r.Header.Get("Mcp-Session-Id")
		if session != forgotten.Load() {
			latest.Store(session)
			handler.ServeHTTP(w, r)
			return
		}
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "tools/call") {
			turn := refused.Add(1)
			if turn == together {
				close(allArrived)
			}
			<-allArrived
			time.Sleep(time.Duration(turn-1) * 50 * time.Millisecond)
		}
		http.NotFound(w, r)
	}))
	echo := toolOf(t, connect(t, nil, mcp.Server{Name: "up", URL: web.URL}), "up.echo")
	forgotten.Store(latest.Load())
	failures := make(chan error, together)
	for range together {
		go func() {
			_, err := run(t.Context(), echo, "{}")
			failures <- err
		}()
	}
	for range together {
		check(t, <-failures)
	}
	equal(t, refused.Load(), together)
}

func TestRemoteCallThatMayHaveRunIsNotRepeated(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(http.ResponseWriter){
		"HTTP 502": func(w http.ResponseWriter) { http.Error(w, "<html>", http.StatusBadGateway) },
		"EOF":      func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
	} {
		var failing atomic.Bool
		var posts atomic.Int32
		handler := sdk.NewStreamableHTTPHandler(sdkServer(t, nil), nil)
		web := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if failing.Load() && r.Method == http.MethodPost {
				posts.Add(1)
				fail(w)
				return
			}
			handler.ServeHTTP(w, r)
		}))
		pool := connect(t, nil, mcp.Server{Name: "up", URL: web.URL + "/?key=hush"})
		failing.Store(true)
		_, err := run(t.Context(), toolOf(t, pool, "up.echo"), "{}")
		contains(t, err, `"up"`, name, "may have run")
		equal(t, strings.Contains(err.Error(), "hush"), false)
		equal(t, posts.Load(), 1)
		failing.Store(false)
		call(t, pool, "up.echo", "{}")
	}
}

func TestRedirectsNeverCarryHeadersToAnotherAddress(t *testing.T) {
	t.Parallel()
	handler := sdk.NewStreamableHTTPHandler(sdkServer(t, nil), nil)
	elsewhere := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, r.Header.Get("X-Key"), "")
		handler.ServeHTTP(w, r)
	}))
	web := listen(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	pool := connect(t, nil, mcp.Server{Name: "keyed", URL: web.URL, Headers: map[string]string{"X-Key": "k"}}, mcp.Server{Name: "open", URL: web.URL})
	contains(t, pool.Catalog().Sources[0].Err, "redirects to "+elsewhere.URL)
	call(t, pool, "open.echo", "{}")

	shared := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, r.URL.Path, "/mine")
		http.Redirect(w, r, "/theirs", http.StatusTemporaryRedirect)
	}))
	pool = connect(t, nil, mcp.Server{Name: "keyed", URL: shared.URL + "/mine", Headers: map[string]string{"X-Key": "k"}})
	contains(t, pool.Catalog().Sources[0].Err, "redirects to "+shared.URL+"/theirs")
}

func TestRemoteFaultsAreExplained(t *testing.T) {
	t.Parallel()
	for want, handler := range map[string]http.HandlerFunc{
		"HTTP 404 Not Found":                http.NotFound,
		"HTTP 401 Unauthorized: key is old": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "key is old", http.StatusUnauthorized) },
		"text/html":                         func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Welcome") },
	} {
		server := mcp.Server{Name: "up", URL: listen(t, handler).URL, Headers: map[string]string{"Authorization": "Bearer k"}}
		contains(t, connect(t, nil, server).Catalog().Sources[0].Err, want)
	}
}

func TestCloseDoesNotWaitForAMuteRemote(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"http", "sse"} {
		arrived, release := make(chan bool, 10), make(chan bool)
		web := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived <- true; <-release }))
		pool := mcp.Connect([]mcp.Server{{Name: "up", Type: kind, URL: web.URL}}, nil)
		<-arrived
		check(t, pool.Close())
		close(release)
		equal(t, pool.Catalog().Sources[0].Status, mcp.Connecting)
	}
}
