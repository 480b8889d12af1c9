package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	socks "golang.org/x/net/proxy"
)

// tunnel answers CONNECT.
func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request, route route) {
	server, fromServer, err := route.open(r.Context())
	if err != nil {
		fail(w, r, err)
		return
	}
	defer server.Close()
	client, fromClient, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	defer context.AfterFunc(p.life, func() {
		client.Close()
		server.Close()
	})()
	if _, err := io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		relay(server, fromClient)
	}()
	relay(client, fromServer)
	<-sent
}

// relay passes on one direction of a connection, and then its end.
func relay(to net.Conn, from io.Reader) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
		_ = half.CloseWrite() // the other direction finds out if this fails
		return
	}
	to.Close()
}

// open connects to the target. What it sends must be read from the reader.
func (r route) open(ctx context.Context) (net.Conn, io.Reader, error) {
	switch {
	case r.upstream == nil:
		conn, err := r.dialer.DialContext(ctx, "tcp", r.target)
		return conn, conn, err
	case strings.HasPrefix(r.upstream.Scheme, "socks"):
		dialer, err := socks.FromURL(r.upstream, r.dialer)
		if err != nil {
			return nil, nil, err
		}
		conn, err := dialer.(socks.ContextDialer).DialContext(ctx, "tcp", r.target)
		return conn, conn, err
	}
	dial, port := r.dialer.DialContext, "80"
	if r.upstream.Scheme == "https" {
		dial, port = (&tls.Dialer{NetDialer: r.dialer}).DialContext, "443"
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(r.upstream.Hostname(), cmp.Or(r.upstream.Port(), port)))
	if err != nil {
		return nil, nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	replies := bufio.NewReader(conn)
	if err := r.connect(conn, replies); err != nil {
		conn.Close()
		return nil, nil, fmt.Errorf("the proxy %s: %w", r.upstream.Host, err)
	}
	return conn, replies, nil
}

// connect asks the user's own proxy for a tunnel.
func (r route) connect(conn net.Conn, replies *bufio.Reader) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: r.target}, Host: r.target, Header: http.Header{}}
	if user := r.upstream.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	reply, err := http.ReadResponse(replies, request) //nolint:bodyclose // its body is the tunnel
	if err == nil && reply.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %.80q", reply.Status)
	}
	return err
}
