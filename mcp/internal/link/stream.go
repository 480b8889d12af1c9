package link

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kcode.invalid/kcode.git/mcp/internal/child"
	"kcode.invalid/kcode.git/mcp/internal/lines"
)

// transportFunc adapts a function to [sdk.Transport].
type transportFunc func(context.Context) (sdk.Connection, error)

func (f transportFunc) Connect(ctx context.Context) (sdk.Connection, error) { return f(ctx) }

func (l *Link) startProgram() (sdk.Transport, error) {
	stderr := io.MultiWriter(l.endpoint.Log, &l.stderr)
	process, err := child.Start(l.endpoint.Program, stderr)
	if err != nil {
		return nil, err
	}
	l.process = process
	conn := lines.New(process.Stdout, process.Stdin, func(_ *lines.Conn, text []byte) {
		_, _ = fmt.Fprintf(l.endpoint.Log, "[stdout] %.2000s\n", text)
	})
	go func() {
		// Output ends with the program, unless something that it started keeps the pipe open.
		<-process.Exited()
		select {
		case <-l.health.Done():
		case <-time.After(closeTimeout):
		}
		_ = conn.Close()
	}()
	return transportFunc(func(context.Context) (sdk.Connection, error) { return l.tap(conn), nil }), nil
}

// ended says why a session is over.
func (l *Link) ended(err error) error {
	switch {
	case l.Err() != nil:
		return l.Err()
	case errors.Is(err, lines.ErrTooLong):
		return lines.ErrTooLong
	case l.process != nil:
		if status := l.process.Status(); status != "" {
			if said := l.stderr.Telling(); said != "" {
				status += ": " + said
			}
			return fmt.Errorf("it ended with %s", status)
		}
	}
	if err == nil || errors.Is(err, io.EOF) {
		return errors.New("it closed the connection")
	}
	return l.redact(err)
}

// errTaken stands in for a result that its exchange holds, to spare the SDK a decoding that nobody reads.
var errTaken = errors.New("the result has been taken")

// tapped listens in on a transport that has one stream for all messages.
type tapped struct {
	sdk.Connection
	link *Link

	mu      sync.Mutex
	waiting map[jsonrpc.ID]waiter
}

type waiter struct {
	*exchange
	method string
	// forget stops the removal that the request's cancellation would bring.
	forget func() bool
}

func (l *Link) tap(conn sdk.Connection) *tapped {
	return &tapped{Connection: conn, link: l, waiting: map[jsonrpc.ID]waiter{}}
}

func (t *tapped) Write(ctx context.Context, message jsonrpc.Message) error {
	request, _ := message.(*jsonrpc.Request)
	x := exchangeIn(ctx)
	if x == nil || request == nil || !request.IsCall() {
		return t.Connection.Write(ctx, message)
	}
	t.mu.Lock()
	t.waiting[request.ID] = waiter{x, request.Method, context.AfterFunc(ctx, func() { t.take(request.ID) })}
	t.mu.Unlock()
	err := t.Connection.Write(ctx, message)
	if t.link.Transport == Stdio && (err == nil || ctx.Err() != nil) {
		x.sent.Add(1)
	}
	return err
}

func (t *tapped) take(id jsonrpc.ID) (waiter, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	w, ok := t.waiting[id]
	delete(t.waiting, id)
	return w, ok
}

func (t *tapped) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := t.Connection.Read(ctx)
	if err != nil {
		_ = t.Close() // The SDK waits for writes before it closes, and one may be stuck.
	}
	switch message := message.(type) {
	case *jsonrpc.Request:
		_ = t.link.pace.Wait(t.link.life)
	case *jsonrpc.Response:
		if w, ok := t.take(message.ID); ok {
			w.forget()
			if w.record(message) && w.method == "tools/call" {
				message.Result, message.Error = nil, errTaken
			}
		}
	}
	return message, err
}

// asksForInput reports whether a result is a server's question, which the SDK answers before it
// repeats the request.
func asksForInput(result json.RawMessage) bool {
	if !bytes.Contains(result, []byte(`"input_required"`)) {
		return false
	}
	var head struct {
		Type string `json:"resultType"`
	}
	return json.Unmarshal(result, &head) == nil && head.Type == "input_required"
}
