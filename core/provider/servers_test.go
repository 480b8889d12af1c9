package provider_test

import (
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider"
)

// realServer runs a model server's program on a port of its own, with a scratch home and no way out.
type realServer struct {
	program, host, port string
	environ             []string
}

func newRealServer(t *testing.T, program string) *realServer {
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	}
	if err != nil {
		t.Skip(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	s := &realServer{program: path, host: listener.Addr().String()}
	_, s.port, _ = net.SplitHostPort(s.host)
	s.environ = []string{"HOME=" + t.TempDir(), "OLLAMA_HOST=" + s.host, "OLLAMA_NO_CLOUD=1", "HTTPS_PROXY=http://127.0.0.1:0"}
	return s
}

// start returns when the page at health is there.
func (s *realServer) start(t *testing.T, health string, args ...string) {
	cmd := exec.CommandContext(t.Context(), s.program, args...)
	cmd.Env, cmd.WaitDelay = s.environ, 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that Ollama ends its runner
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if resp, err := http.Get("http://" + s.host + health); err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK {
			return
		}
	}
	t.Fatalf("%s did not start", s.program)
}

// checkWindow sends a prompt that must be read whole, and one that cannot be.
func checkWindow(t *testing.T, d *provider.Directory, name string, window, fits int) {
	t.Helper()
	info, err := d.Inquire(t.Context(), name)
	if err != nil || info.Window != window || !info.Priced || info.InputPrice != 0 {
		t.Fatalf("got %+v, %v", info, err)
	}
	ask := func(size int) (*model.Reply, error) {
		return d.Stream(t.Context(), &model.Request{Model: name, Messages: []model.Message{model.Text(model.User, strings.Repeat("a", size))}}, nil)
	}
	if reply, err := ask(fits); err != nil || reply.Message.Text() != "y" || reply.Usage.Prompt() < fits {
		t.Errorf("a prompt of %d tokens gave %+v, %v", fits, reply, err)
	}
	if reply, err := ask(window + 100); !errors.Is(err, model.ErrOverflow) {
		t.Errorf("a prompt past the window gave %+v, %v", reply, err)
	}
}

func TestARealOllama(t *testing.T) {
	s := newRealServer(t, "ollama")
	s.start(t, "/api/version", "serve")
	recipe := filepath.Join(filepath.Dir(writeTinyModel(t)), "Modelfile")
	const text = `FROM ./tiny.gguf
TEMPLATE """{{ .Tools }}{{ range .Messages }}{{ .Role }}:{{ .Content }}{{ end }}assistant:"""
PARAMETER num_thread 1
`
	if err := os.WriteFile(recipe, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	create := exec.CommandContext(t.Context(), s.program, "create", "tiny", "-f", recipe)
	create.Env = s.environ
	if out, err := create.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	const pastItsDefault = 5000
	checkWindow(t, (&fakeOllama{url: s.host}).directory(nil), "", tinyWindow, pastItsDefault)
}

func TestARealLlamaCpp(t *testing.T) {
	s := newRealServer(t, "llama-server")
	s.start(t, "/health", "-m", writeTinyModel(t), "--port", s.port, "-c", "2048", "-t", "1", "--offline")
	for _, api := range []string{"openai-chat", "openai-responses", "anthropic"} {
		t.Run(api, func(t *testing.T) {
			checkWindow(t, provider.Open(only("local", config.Provider{API: api, BaseURL: "http://" + s.host + "/v1"}), "", nil), "", 2048, 500)
		})
	}
}
