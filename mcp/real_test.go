package mcp_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp"
)

// missing skips a test that lacks a program, except in CI.
func missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not on PATH; see .ci/npm.txt and .ci/conda.txt", what)
	}
	t.Skipf("%s is not on PATH", what)
}

func program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		missing(t, name)
	}
	return path
}

// everything starts the reference server on a port, and returns a function that stops it.
func everything(t *testing.T, transport, port string) (stop func()) {
	cmd := exec.Command(program(t, "mcp-server-everything"), transport)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "PORT=" + port}
	check(t, cmd.Start())
	stop = sync.OnceFunc(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	t.Cleanup(stop)
	eventually(t, "the server listens", func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
	return stop
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// takeDefaults stands for a user who presses Enter, and types only where a field is required.
func takeDefaults(_ context.Context, d core.Dialog) (core.Answer, error) {
	if d.Kind == core.Line && d.Text == "" && !strings.HasSuffix(d.Title, "(optional)") {
		d.Text = "Ada"
	}
	if len(d.Items) > 0 && d.Items[0].Label == "Done" {
		d.Selected = 0
	}
	return core.Answer{Index: d.Selected, Text: d.Text}, nil
}

func TestServerEverything(t *testing.T) {
	t.Parallel()
	for transport, path := range map[string]string{"stdio": "", "streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			server, port, stop := mcp.Server{Name: "all", Command: program(t, "mcp-server-everything")}, freePort(t), func() {}
			if path != "" {
				server, stop = mcp.Server{Name: "all", URL: "http://127.0.0.1:" + port + path}, everything(t, transport, port)
			}
			h := openHost(t, "", server)
			h.SetUI(user{takeDefaults})
			use := func(name, args string) tool.Result {
				t.Helper()
				eventually(t, name+" is listed", func() bool { return strings.Contains(names(h.Tools()), name) })
				result := h.Call(t.Context(), tool.Call{Name: name, Args: []byte(args)})
				if result.IsError {
					t.Fatalf("%s: %s", name, result.Text)
				}
				return result
			}
			equal(t, use("all.echo", `{"message":"hi"}`).Text, "Echo: hi")
			equal(t, use("all.get-tiny-image", "{}").Images[0].MediaType, "image/png")
			contains(t, use("all.get-structured-content", `{"location":"Chicago"}`).Structured, "temperature")
			contains(t, use("all.get-resource-links", "{}").Text, "[resource ")
			contains(t, use("all.get-roots-list", "{}").Text, filepath.Base(h.Project().Root))
			contains(t, use("all.trigger-elicitation-request", "{}").Text, "Ada")
			contains(t, use("all.read_resource", "{}").Text, "demo://resource/dynamic/text/{resourceId}")
			contains(t, use("all.read_resource", `{"uri":"demo://resource/dynamic/text/4"}`).Text, "Resource 4")
			equal(t, len(h.pool.Catalog().Sources[0].Quarantined), 0)

			var progress strings.Builder
			h.Call(t.Context(), tool.Call{Name: "all.trigger-long-running-operation", Args: []byte(`{"duration":0.6,"steps":3}`), OnProgress: func(s string) { progress.WriteString(s) }})
			contains(t, progress.String(), "(1 of 3)")
			contains(t, h.command(t, "all.args-prompt", "Oslo").Prompt.Text, "Oslo")

			stop()
			if path != "" {
				everything(t, transport, port)
				equal(t, use("all.echo", `{"message":"again"}`).Text, "Echo: again")
			}
		})
	}
}

func TestServerFilesystem(t *testing.T) {
	t.Parallel()
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	command, docs := program(t, "mcp-server-filesystem"), filepath.Dir(write(t, filepath.Join(root, "docs", "a.txt"), ""))
	pool := connect(t, &mcp.Options{Root: root}, mcp.Server{Name: "files", Command: command},
		mcp.Server{Name: "given", Command: command, Args: []string{"docs"}}, mcp.Server{Name: "told", Command: command, Roots: []string{docs}})
	for name, want := range map[string]string{"files": root, "told": docs, "given": docs} {
		eventually(t, name+" has its folder", func() bool {
			return strings.HasSuffix(call(t, pool, name+".list_allowed_directories", "{}").Text, want)
		})
	}
	equal(t, len(pool.Catalog().Sources[0].Quarantined), 0)
	equal(t, call(t, pool, "files.write_file", `{"path":"note.txt","content":"héllo"}`).IsError, false)
	written, err := os.ReadFile(filepath.Join(root, "note.txt"))
	check(t, err)
	equal(t, string(written), "héllo")
	equal(t, call(t, pool, "files.read_text_file", `{"path":"note.txt"}`).Text, "héllo")
	equal(t, call(t, pool, "files.read_text_file", `{"path":"absent.txt"}`).IsError, true)
	contains(t, call(t, pool, "given.read_text_file", `{"path":"../note.txt"}`).Text, "Access denied")
}
