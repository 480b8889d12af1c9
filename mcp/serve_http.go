package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp/internal/lines"
)

// Listen opens addr for [ServeHTTP]; a bare port is one on 127.0.0.1. Any host but 127.0.0.1, ::1 or
// localhost is refused unless allowRemote is set, which is safe only with a [ServeOptions.Token].
// It is for kcode's own modules, and may change in any release.
func Listen(addr string, allowRemote bool) (net.Listener, error) {
	if addr != "" && strings.Trim(addr, "0123456789") == "" {
		addr = "127.0.0.1:" + addr
	}
	host, _, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, fmt.Errorf("%q is not HOST:PORT, such as 127.0.0.1:3000", addr)
	}
	if !allowRemote && !hostAllowed(host, nil) {
		return nil, fmt.Errorf("%s would let other machines call these tools with no authentication; listen on 127.0.0.1, "+
			"demand a token with --token-env or --token-file, or pass --allow-unauthenticated-remote", addr)
	}
	return net.Listen("tcp", addr)
}

// ServeHTTP serves tools, as [Register] describes, over Streamable HTTP without sessions at /mcp.
// A client that disconnects cancels its call. When ctx ends, ServeHTTP cancels every call, closes
// the listener and returns nil.
//
// On a loopback listener, a request whose Host or Origin names another host is refused, so that a
// web page cannot reach the tools. On any other, only the lists in opts that are set are checked.
func ServeHTTP(ctx context.Context, listener net.Listener, tools []tool.Tool, opts *ServeOptions) error {
	defer listener.Close()
	opts = cmp.Or(opts, &ServeOptions{})
	server, err := newServer(tools, opts)
	if err != nil {
		return err
	}
	protocol := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server },
		&sdk.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: lines.MaxMessage})
	address, _ := listener.Addr().(*net.TCPAddr)
	loopback := address != nil && address.IP.IsLoopback()
	web := &http.Server{
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 30 * time.Second,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch header := foreignHeader(r, loopback, opts); {
			case header != "":
				http.Error(w, "The "+header+" header names a host that is not allowed.", http.StatusForbidden)
			case r.URL.Path != "/mcp":
				http.Error(w, "MCP is served at /mcp.", http.StatusNotFound)
			case opts.Token != "" && !bears(r, opts.Token):
				w.Header().Set("WWW-Authenticate", "Bearer")
				http.Error(w, "Send the server's token in the header Authorization: Bearer TOKEN.", http.StatusUnauthorized)
			default:
				protocol.ServeHTTP(w, r.WithContext(withCarrier(r.Context())))
			}
		}),
	}
	defer web.Close()
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = web.Shutdown(grace)
		return nil
	}
}

// bears compares hashes, so that the time taken shows neither a token's start nor its length.
func bears(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(token))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// foreignHeader returns the name of the header for which a request is refused, or "".
func foreignHeader(r *http.Request, loopback bool, opts *ServeOptions) string {
	if (loopback || len(opts.AllowedHosts) > 0) && !hostAllowed(hostname(r.Host), opts.AllowedHosts) {
		return "Host"
	}
	for _, origin := range r.Header.Values("Origin") {
		if (loopback || len(opts.AllowedOrigins) > 0) && !hostAllowed(hostname(origin), opts.AllowedOrigins) {
			return "Origin"
		}
	}
	return ""
}

func hostAllowed(host string, more []string) bool {
	host = strings.ToLower(host)
	return host == "127.0.0.1" || host == "::1" || host == "localhost" ||
		host != "" && slices.ContainsFunc(more, func(allowed string) bool { return strings.EqualFold(hostname(allowed), host) })
}

// hostname returns the host of "HOST", "HOST:PORT" or an origin, or "" if it is malformed.
func hostname(text string) string {
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.User != nil {
		return ""
	}
	return u.Hostname()
}
