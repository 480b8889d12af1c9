package worker

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"strings"
	"testing"
)

// FuzzRead feeds the host whatever a worker that has been taken over might send.
func FuzzRead(f *testing.F) {
	for kind := frameCall; kind <= frameCancel; kind++ {
		var wire bytes.Buffer
		_ = frame{kind: kind, id: 1, parent: 1, method: "m", body: []byte("body")}.write(bufio.NewWriter(&wire))
		f.Add(bytes.Repeat(wire.Bytes(), 2))
	}
	f.Fuzz(func(t *testing.T, wire []byte) {
		c := newConn(io.Discard, nil)
		defer close(c.done)
		c.pending[1] = &outgoing{ctx: t.Context(), reply: make(chan frame, 1), callback: refuse}
		if c.read(bytes.NewReader(wire)) == nil {
			t.Error("the end of the pipe went unnoticed")
		}
	})
}

func TestAWorkerOfAnotherVersionRefuses(t *testing.T) {
	w := &Worker{}
	var life context.Context
	life, w.stop = context.WithCancelCause(t.Context())
	started := make(chan error)
	go w.run(life, "test", 1, started)
	if err := <-started; err != nil {
		t.Fatal(err)
	}
	defer w.Kill()
	if err := w.greet(t.Context(), hello{Version: "0"}); err == nil || !strings.Contains(err.Error(), "another version") {
		t.Errorf("got %v", err)
	}
}
