package socket

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func listen(t *testing.T, dir string, handle func(context.Context, int, func(int))) *Server {
	s, err := Listen(dir, "p", handle)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func TestRepliesArriveUnderALongHome(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 40))
	s := listen(t, dir, func(_ context.Context, n int, send func(int)) { send(n + 1); send(n + 2) })
	var got []int
	if err := Call(t.Context(), List(dir, "p")[0], 1, func(n int) { got = append(got, n) }); err != nil || !slices.Equal(got, []int{2, 3}) {
		t.Errorf("got %v, %v", got, err)
	}
	if info, err := os.Stat(s.Path); runtime.GOOS != "windows" && (err != nil || info.Mode().Perm() != 0o600) {
		t.Errorf("the socket is %v, %v", info, err)
	}
}

func TestHangingUpEndsTheHandler(t *testing.T) {
	ended := make(chan bool)
	s := listen(t, t.TempDir(), func(ctx context.Context, _ int, send func(int)) { send(0); <-ctx.Done(); close(ended) })
	ctx, cancel := context.WithCancel(t.Context())
	if err := Call(ctx, s.Path, 1, func(int) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	<-ended
}

func TestADeadSocketIsRemoved(t *testing.T) {
	dir := t.TempDir()
	s := listen(t, dir, nil)
	s.listener.Close() // as a crash would
	if len(List(dir, "p")) != 1 {
		t.Fatal("the socket is not there")
	}
	if err := Call(t.Context(), s.Path, 1, func(int) {}); !errors.Is(err, ErrGone) || len(List(dir, "p")) > 0 {
		t.Errorf("got %v, and %v is left", err, List(dir, "p"))
	}
}
