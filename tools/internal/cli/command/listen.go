package command

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/support/environ"
	"kcode.invalid/kcode.git/core/support/textfile"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// shortestToken keeps a token from being one that can be guessed.
const shortestToken = 16

// ListenFlags choose where a command serves MCP, and to whom.
type ListenFlags struct {
	// Addr is empty for standard input and output.
	Addr                string
	remote              bool
	tokenEnv, tokenFile string
	certFile, keyFile   string
}

// Serve serves tools, under a server name, until the input or ctx ends.
type Serve func(ctx context.Context, name string, tools []tool.Tool) error

// Add declares the flags.
func (f *ListenFlags) Add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Addr, "http", "", "serve HTTP on `ADDR`, such as 127.0.0.1:3000, instead of stdio")
	flags.StringVar(&f.tokenEnv, "token-env", "", "demand the bearer token that the variable `NAME` holds; --http may then be any address")
	flags.StringVar(&f.tokenFile, "token-file", "", "the same, with the token in `FILE`")
	flags.StringVar(&f.certFile, "tls-cert", "", "serve HTTPS with the PEM certificate in `FILE`")
	flags.StringVar(&f.keyFile, "tls-key", "", "the `FILE` with that certificate's key")
	flags.BoolVar(&f.remote, "allow-unauthenticated-remote", false,
		"let --http listen beyond this machine with no token; anyone who can reach it can call the tools")
}

// Open binds the address, so that a bad one is refused before anything starts.
func (f *ListenFlags) Open(env *Env) (Serve, error) {
	if f.Addr != "" {
		serve, err := f.openHTTP(env)
		return serve, Usage(err)
	}
	if f.remote {
		return nil, Usage(errors.New("--allow-unauthenticated-remote needs --http"))
	}
	if *f != (ListenFlags{}) {
		return nil, Usage(errors.New("a token or a certificate needs --http"))
	}
	return func(ctx context.Context, name string, tools []tool.Tool) error {
		return mcp.ServeStdio(ctx, tools, &mcp.ServeOptions{Name: name, Version: wiring.Version(), In: env.Stdin, Out: env.Stdout})
	}, nil
}

func (f *ListenFlags) openHTTP(env *Env) (Serve, error) {
	token, err := f.token(env)
	if err != nil {
		return nil, err
	}
	secure, err := f.tlsConfig()
	if err != nil {
		return nil, err
	}
	listener, err := mcp.Listen(f.Addr, f.remote || token != "")
	if err != nil {
		return nil, err
	}
	scheme := "http"
	if secure != nil {
		scheme, listener = "https", tls.NewListener(listener, secure)
	} else if token != "" && !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		env.Warn("the token crosses the network as plain text; give --tls-cert and --tls-key, or serve behind a proxy that has them")
	}
	return func(ctx context.Context, name string, tools []tool.Tool) error {
		fmt.Fprintf(env.Stderr, "Serving at %s://%s/mcp\n", scheme, listener.Addr())
		return mcp.ServeHTTP(ctx, listener, tools, &mcp.ServeOptions{Name: name, Version: wiring.Version(), Token: token})
	}, nil
}

// token returns "" only if none was asked for. No flag takes the token itself, as other users can read a command line.
func (f *ListenFlags) token(env *Env) (string, error) {
	var token, source string
	switch {
	case f.tokenEnv != "" && f.tokenFile != "":
		return "", errors.New("give either --token-env or --token-file")
	case f.tokenEnv != "":
		token, source = environ.Get(env.Environ, f.tokenEnv), "the variable that --token-env names"
	case f.tokenFile != "":
		text, err := textfile.Read(f.tokenFile, 4096)
		if err != nil {
			return "", fmt.Errorf("--token-file: %w", err)
		}
		token, source = string(text), f.tokenFile
	default:
		return "", nil
	}
	token = strings.TrimSpace(token)
	if len(token) < shortestToken || strings.ContainsFunc(token, unicode.IsSpace) {
		return "", fmt.Errorf("%s must hold one word of at least %d characters; `openssl rand -hex 32` makes one", source, shortestToken)
	}
	return token, nil
}

// tlsConfig returns nil for plain HTTP.
func (f *ListenFlags) tlsConfig() (*tls.Config, error) {
	if f.certFile == "" && f.keyFile == "" {
		return nil, nil
	}
	if f.certFile == "" || f.keyFile == "" {
		return nil, errors.New("give both --tls-cert and --tls-key")
	}
	certificate, err := tls.LoadX509KeyPair(f.certFile, f.keyFile)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}
