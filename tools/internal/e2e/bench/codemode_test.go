//go:build linux

package bench_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// codeModeServer is `kcode codemode serve`, spoken to with no SDK so that the client costs next to nothing.
type codeModeServer struct {
	cmd     *exec.Cmd
	in      io.WriteCloser
	replies *json.Decoder
}

func serveCodeMode(b *testing.B, p program, config string) *codeModeServer {
	s := &codeModeServer{cmd: p.command(p.binary, "codemode", "serve", "--mcp-config", config, "--policy", "allow-all")}
	s.in, _ = s.cmd.StdinPipe()
	out, _ := s.cmd.StdoutPipe()
	if err := s.cmd.Start(); err != nil {
		b.Fatal(err)
	}
	s.replies = json.NewDecoder(out)
	s.ask(b, "initialize", `{"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}`)
	fmt.Fprintln(s.in, `{"jsonrpc": "2.0", "method": "notifications/initialized"}`)
	return s
}

// ask returns the value in the reply, if it has one.
func (s *codeModeServer) ask(b *testing.B, method, params string) int {
	fmt.Fprintf(s.in, `{"jsonrpc": "2.0", "id": 1, "method": %q, "params": %s}`+"\n", method, params)
	for {
		var reply struct {
			ID     int
			Result struct{ StructuredContent struct{ Value int } }
		}
		if err := s.replies.Decode(&reply); err != nil {
			b.Fatal(err)
		} else if reply.ID == 1 {
			return reply.Result.StructuredContent.Value
		}
	}
}

func (s *codeModeServer) run(b *testing.B, code string, want int) {
	if got := s.ask(b, "tools/call", fmt.Sprintf(`{"name": "run_typescript", "arguments": {"code": %q}}`, code)); got != want {
		b.Fatalf("%s gave %d, want %d", code, got, want)
	}
}

func (s *codeModeServer) close() { _, _ = s.in.Close(), s.cmd.Wait() }

func BenchmarkCodeModeServer(b *testing.B) {
	p := build(b, "http://127.0.0.1")
	config := filepath.Join(p.project, "servers.json")
	self, _ := os.Executable()
	servers := fmt.Appendf(nil, `{"mcpServers": {"up": {"command": %q, "args": ["upstream"]}}}`, self)
	if err := os.WriteFile(config, servers, 0o600); err != nil {
		b.Fatal(err)
	}
	const one = "const one = async () => (await tools.up.echo({n: 1})).structuredContent.n;"
	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			s := serveCodeMode(b, p, config)
			s.run(b, one+"return one()", 1)
			b.StopTimer()
			s.close()
			b.StartTimer()
		}
	})
	s := serveCodeMode(b, p, config)
	defer s.close()
	for _, work := range []struct {
		name, code string
		want       int
	}{
		{"return", "return 1", 1},
		{"30-in-turn", one + "let calls = 0; while (calls < 30) calls += await one(); return calls", 30},
		{"30-at-once", one + "return (await Promise.all(Array(30).fill(0).map(one))).filter(Boolean).length", 30},
		{"1-MB-of-JSON", "return JSON.parse(JSON.stringify(Array(1e4).fill(0)" +
			".map((_, n) => ({n, text: '.'.repeat(70), list: [n, 'b']})))).length", 1e4},
		{"loop", "let odd = 0; for (let n = 0; n < 3e6; n++) odd += n % 2; return odd", 1.5e6},
	} {
		b.Run(work.name, func(b *testing.B) {
			s.run(b, work.code, work.want)
			for b.Loop() {
				s.run(b, work.code, work.want)
			}
			b.ReportMetric(residentMB(fmt.Sprint(s.cmd.Process.Pid)), "resident-MB")
		})
	}
}
