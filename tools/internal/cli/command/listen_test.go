package command

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestListenFlagsThatCannotWork(t *testing.T) {
	env := &Env{}
	env.Environ = []string{"SHORT=abc"}
	for _, c := range []struct {
		flags ListenFlags
		want  string
	}{
		{ListenFlags{Addr: "0.0.0.0:0"}, "--token-env"},
		{ListenFlags{Addr: "0.0.0.0:0", tokenEnv: "UNSET"}, "at least 16"},
		{ListenFlags{Addr: "0", tokenEnv: "SHORT"}, "at least 16"},
		{ListenFlags{Addr: "0", certFile: "a"}, "both"},
		{ListenFlags{tokenEnv: "SHORT"}, "needs --http"},
	} {
		if _, err := c.flags.Open(env); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.flags, err, c.want)
		}
	}
}

func TestServingWithATokenOverTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	file := func(data []byte) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	flags := ListenFlags{
		Addr: "0", tokenFile: file([]byte("\uFEFF0123456789abcdef\r\n")),
		certFile: file(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})),
		keyFile:  file(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}
	said, stderr := io.Pipe()
	serve, err := flags.Open(&Env{Stderr: stderr})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() { _ = serve(ctx, "test", nil) }()
	var url string
	if _, err := fmt.Fscanf(said, "Serving at %s\n", &url); err != nil {
		t.Fatal(err)
	}
	for token, want := range map[string]int{"wrong": http.StatusUnauthorized, "0123456789abcdef": http.StatusMethodNotAllowed} {
		req, _ := http.NewRequest(http.MethodGet, url, nil)
		req.Header.Set("Authorization", "Bearer "+token)
		resp, err := lender.Client().Do(req)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		if resp.StatusCode != want {
			t.Errorf("with %q: got %d, want %d", token, resp.StatusCode, want)
		}
	}
}
