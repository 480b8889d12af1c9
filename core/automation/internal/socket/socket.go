// Package socket carries one JSON request, and the replies to it, over a private Unix socket.
package socket

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// maxRequest leaves room for the longest text, escaped.
	maxRequest = 16 << 20
	// patience is how long a server waits for a client to send or to read.
	patience = 10 * time.Second
	// maxPath is what macOS allows; Linux has four bytes more.
	maxPath = 103
)

// ErrGone says that nobody listens, so the request was not sent.
var ErrGone = errors.New("that kcode has ended")

// Server answers on one socket.
type Server struct {
	// Path is the socket's file.
	Path     string
	listener net.Listener
	end      context.CancelFunc
	done     sync.WaitGroup
}

// Listen makes a socket in dir whose name starts with prefix. Each request goes to handle, whose
// context ends when the client hangs up or the server closes. send is safe for concurrent use.
func Listen[Q, R any](dir, prefix string, handle func(ctx context.Context, request Q, send func(R))) (*Server, error) {
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
		return nil, err
	}
	// It gets its name once it answers, or a client could take it for a dead host's and remove it.
	stem := filepath.Join(dir, prefix+"-"+strings.ToLower(rand.Text()[:6]))
	s := &Server{Path: stem + ".sock"}
	err := shorten(stem+".new", func(path string) (err error) {
		s.listener, err = net.Listen("unix", path)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.Chmod(stem+".new", 0o600), os.Rename(stem+".new", s.Path)); err != nil {
		return nil, errors.Join(err, s.listener.Close())
	}
	ctx, end := context.WithCancel(context.Background())
	s.end = end
	s.done.Go(func() {
		for ctx.Err() == nil {
			if conn, err := s.listener.Accept(); err == nil {
				s.done.Go(func() { serve(ctx, conn, handle) })
			} else if !errors.Is(err, net.ErrClosed) {
				time.Sleep(100 * time.Millisecond) // out of descriptors, for now
			}
		}
	})
	return s, nil
}

func serve[Q, R any](ctx context.Context, conn net.Conn, handle func(context.Context, Q, func(R))) {
	ctx, cancel := context.WithCancel(ctx)
	var reading sync.WaitGroup
	defer reading.Wait()
	defer conn.Close()
	defer cancel()
	// A deadline fails only on a closed connection, which the read or write then reports.
	_ = conn.SetReadDeadline(time.Now().Add(patience))
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	var request Q
	if err := json.NewDecoder(io.LimitReader(conn, maxRequest)).Decode(&request); err != nil || !stop() {
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	reading.Go(func() {
		_, _ = io.Copy(io.Discard, conn) // however it ends, the client is gone
		cancel()
	})
	handle(ctx, request, func(reply R) {
		_ = conn.SetWriteDeadline(time.Now().Add(patience))
		if json.NewEncoder(conn).Encode(reply) != nil {
			conn.Close()
		}
	})
}

// Close removes the socket, and waits for the handlers.
func (s *Server) Close() {
	s.end()
	os.Remove(s.Path) // if it stays, the next client removes it
	s.listener.Close()
	s.done.Wait()
}

// List returns the sockets in dir whose names start with prefix. Some may be dead.
func List(dir, prefix string) (found []string) {
	entries, _ := os.ReadDir(dir) // there is none before the first server
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), prefix+"-") && strings.HasSuffix(e.Name(), ".sock") {
			found = append(found, filepath.Join(dir, e.Name()))
		}
	}
	return found
}

// Call sends a request, and hands each reply to hear until the server hangs up. It removes a socket
// that nobody listens on, and returns [ErrGone].
func Call[Q, R any](ctx context.Context, path string, request Q, hear func(R)) error {
	var conn net.Conn
	err := shorten(path, func(path string) (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", path)
		return err
	})
	const refusedOnWindows = syscall.Errno(10061)
	for _, dead := range []error{fs.ErrNotExist, syscall.ECONNREFUSED, syscall.ENOTSOCK, refusedOnWindows} {
		if errors.Is(err, dead) {
			os.Remove(path) // another client may have been quicker
			return ErrGone
		}
	}
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	err = json.NewEncoder(conn).Encode(request)
	for replies := json.NewDecoder(conn); err == nil; {
		var reply R
		if err = replies.Decode(&reply); err == nil {
			hear(reply)
		}
	}
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return context.Cause(ctx)
	}
	return err
}

// shorten calls use with path or, if that is too long for a socket, with a way there through a link.
func shorten(path string, use func(path string) error) error {
	if len(path) <= maxPath {
		return use(path)
	}
	temp, err := os.MkdirTemp("", "kc")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	if err := os.Symlink(filepath.Dir(path), filepath.Join(temp, "r")); err != nil {
		return err
	}
	return use(filepath.Join(temp, "r", filepath.Base(path)))
}
