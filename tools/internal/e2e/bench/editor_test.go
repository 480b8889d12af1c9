//go:build linux

package bench_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os/exec"
	"syscall"
	"testing"

	"kcode.invalid/kcode.git/core/model/scripted"
)

// BenchmarkEditorStart times an agent from its start until it has answered initialize and session/new.
// opencode stands beside kcode if it is on PATH. It may try to reach its own services, so run it with no network.
func BenchmarkEditorStart(b *testing.B) {
	server := httptest.NewServer(scripted.New().Handler())
	defer server.Close()
	p := build(b, server.URL)
	p.env = append(p.env, "OLLAMA_HOST=127.0.0.1:0", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1")
	for _, agent := range [][2]string{{"kcode", p.binary}, {"opencode", "opencode"}} {
		b.Run(agent[0], func(b *testing.B) {
			if _, err := exec.LookPath(agent[1]); err != nil {
				b.Skip(err)
			}
			p.openThread(b, agent[1])() // a first start fills its caches
			for b.Loop() {
				stop := p.openThread(b, agent[1])
				b.StopTimer()
				stop()
				b.StartTimer()
			}
		})
	}
}

func (p program) openThread(b *testing.B, agent string) (stop func()) {
	cmd := p.command(agent, "acp")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	in, _ := cmd.StdinPipe() // these fail only on a command that has started
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	stop = func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	}
	replies := json.NewDecoder(bufio.NewReader(out))
	for id, request := range []string{
		`"method": "initialize", "params": {"protocolVersion": 1, "clientCapabilities": {}}`,
		fmt.Sprintf(`"method": "session/new", "params": {"cwd": %q, "mcpServers": []}`, p.project),
	} {
		fmt.Fprintf(in, `{"jsonrpc": "2.0", "id": %d, %s}`+"\n", id, request)
		var reply struct{ Result, Error json.RawMessage }
		for reply.Result == nil {
			if err := replies.Decode(&reply); err != nil || reply.Error != nil {
				stop()
				b.Fatalf("%v %s", err, reply.Error)
			}
		}
	}
	return stop
}
