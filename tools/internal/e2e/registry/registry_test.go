// Package registry_test runs `kcode plugins` against the reference registry server, and beside cosign, oras and crane.
package registry_test

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/worker"
	lua "kcode.invalid/kcode.git/runtime-lua"
	wasm "kcode.invalid/kcode.git/runtime-wasm"
	"kcode.invalid/kcode.git/tools/internal/cli"
)

func TestMain(m *testing.M) {
	worker.Main(plugin.Worker(lua.Runtime{}, wasm.Runtime{}))
	testscript.Main(m, map[string]func(){"kcode": func() { os.Exit(cli.Main()) }})
}

func need(t testing.TB, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
	}
}

// users holds ci, with the password s3cret.
const users = "ci:$2a$04$kcodetestkcodetestkcoe3IR20YMkMyF1fglbctPOAldWxBsqWjy\n"

// serve starts docker-registry on loopback, and returns its address.
func serve(t testing.TB, login bool) string {
	need(t, "docker-registry")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	type table = map[string]any
	dir, address := t.TempDir(), listener.Addr().String()
	config := table{"version": "0.1", "storage": table{"filesystem": table{"rootdirectory": dir}}, "http": table{"addr": address}}
	if login {
		config["auth"] = table{"htpasswd": table{"realm": "test", "path": write(t, dir, "users", []byte(users))}}
	}
	text, _ := json.Marshal(config)
	cmd := exec.CommandContext(t.Context(), "docker-registry", "serve", write(t, dir, "config.yml", text))
	cmd.Env = []string{}
	_ = listener.Close()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			return address
		}
	}
	t.Fatal("the registry did not start")
	return ""
}

func write(t testing.TB, dir, name string, data []byte) string {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestScripts(t *testing.T) {
	for name, programs := range map[string][]string{
		"commands": nil, "login": {"docker-registry"}, "cosign": {"docker-registry", "cosign"},
		"copies": {"docker-registry", "oras", "crane"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			need(t, programs...)
			var address string
			if programs != nil {
				address = serve(t, name == "login")
			}
			// All but loopback goes to this proxy, which shows that nothing needs the internet.
			proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				t.Errorf("a program tried to reach %s", r.Host)
				w.WriteHeader(http.StatusForbidden)
			}))
			t.Cleanup(proxy.Close)
			files := []string{"testdata/" + name + ".txtar"}
			testscript.Run(t, testscript.Params{Files: files, RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
				env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
				env.Vars = append(env.Vars, "REGISTRY="+address, "HTTPS_PROXY="+proxy.URL, "HTTP_PROXY="+proxy.URL,
					"GORACE=atexit_sleep_ms=0")
				return nil
			}})
		})
	}
}
