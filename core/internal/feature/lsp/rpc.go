package lsp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
)

// maxMessage is the largest message that a server may send, in bytes.
const maxMessage = 64 << 20

// message is a request, a notification or a reply of JSON-RPC.
type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *rpcError       `json:"error,omitempty"`
}

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *rpcError) Error() string { return e.Message }

// The codes of errors.
const (
	codeNoSuchMethod    = -32601
	codeContentModified = -32801
	codeServerCancelled = -32802
)

func readMessage(r *bufio.Reader) (*message, error) {
	size := -1
	for {
		line, err := r.ReadSlice('\n')
		if err != nil {
			return nil, err
		}
		header := strings.TrimSpace(string(line))
		if header == "" && size >= 0 {
			break
		}
		// Other lines are passed over, as some servers greet on their standard output.
		if value, ok := strings.CutPrefix(strings.ToLower(header), "content-length:"); ok {
			size, err = strconv.Atoi(strings.TrimSpace(value))
			if err != nil || size < 0 || size > maxMessage {
				return nil, fmt.Errorf("it sent %q, and the limit for a message is 64 MiB", header)
			}
		}
	}
	var body bytes.Buffer
	if _, err := io.CopyN(&body, r, int64(size)); err != nil {
		return nil, err
	}
	var m message
	if err := json.Unmarshal(body.Bytes(), &m); err != nil {
		return nil, fmt.Errorf("it sent a message that is not JSON-RPC: %w", err)
	}
	return &m, nil
}

func writeMessage(w io.Writer, m message) error {
	m.Version = "2.0"
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	_, err = w.Write(append(fmt.Appendf(nil, "Content-Length: %d\r\n\r\n", len(body)), body...))
	return err
}

// conn exchanges messages with a server. Sending never waits, so a server that has stopped reading
// holds nobody up. It is safe for concurrent use.
type conn struct {
	// life ends, with the cause, when the connection does.
	life context.Context
	end  context.CancelCauseFunc

	mu      sync.Mutex
	lastID  int
	waiting map[string]chan *message
	outbox  []message
	// queued is signalled when outbox has grown.
	queued chan struct{}
}

// handler answers a server's request, or takes its notification. It must not block.
type handler func(method string, params json.RawMessage) (any, *rpcError)

func newConn(ctx context.Context) *conn {
	c := &conn{waiting: map[string]chan *message{}, queued: make(chan struct{}, 1)}
	c.life, c.end = context.WithCancelCause(ctx)
	return c
}

// read takes the server's messages until r fails.
func (c *conn) read(r io.Reader, handle handler) {
	for in := bufio.NewReaderSize(r, 64<<10); ; {
		m, err := readMessage(in)
		if err != nil {
			c.end(err)
			return
		}
		if m.Method == "" {
			c.deliver(m)
			continue
		}
		result, failure := handle(m.Method, m.Params)
		if m.ID != nil && failure != nil {
			c.send(message{ID: m.ID, Error: failure})
		} else if m.ID != nil {
			c.send(message{ID: m.ID, Result: encode(result)})
		}
	}
}

func (c *conn) deliver(reply *message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if caller := c.waiting[string(reply.ID)]; caller != nil {
		delete(c.waiting, string(reply.ID))
		caller <- reply
	}
}

// write sends what is queued until the connection ends.
func (c *conn) write(w io.Writer) {
	for {
		select {
		case <-c.life.Done():
			return
		case <-c.queued:
		}
		c.mu.Lock()
		batch := c.outbox
		c.outbox = nil
		c.mu.Unlock()
		for _, m := range batch {
			if err := writeMessage(w, m); err != nil {
				c.end(err)
				return
			}
		}
	}
}

func (c *conn) send(m message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outbox = append(c.outbox, m)
	signal(c.queued)
}

// signal wakes whoever waits on a channel with room for one value.
func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// encode returns null for what JSON cannot hold, such as a NaN in the user's settings.
func encode(v any) json.RawMessage {
	text, err := json.Marshal(v)
	if err != nil {
		return json.RawMessage("null")
	}
	return text
}

func (c *conn) notify(method string, params any) {
	c.send(message{Method: method, Params: encode(params)})
}

func (c *conn) call(ctx context.Context, method string, params, result any) error {
	replies := make(chan *message, 1)
	c.mu.Lock()
	c.lastID++
	id := strconv.Itoa(c.lastID)
	c.waiting[id] = replies
	c.mu.Unlock()
	defer c.deliver(&message{ID: json.RawMessage(id)}) // forgets a call that got no reply
	c.send(message{ID: json.RawMessage(id), Method: method, Params: encode(params)})
	select {
	case reply := <-replies:
		if reply.Error != nil {
			return reply.Error
		}
		if reply.Result == nil {
			return nil
		}
		return json.Unmarshal(reply.Result, result)
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.life.Done():
		return context.Cause(c.life)
	}
}
