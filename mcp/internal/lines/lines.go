// Package lines carries JSON-RPC messages over a pair of streams, one message to a line.
//
// It differs from the SDK's transport in two ways: a line that is no message does not end the
// connection, and a write to a peer that has stopped reading can be cancelled.
package lines

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// MaxMessage is the most bytes in a message, and in the other text between two messages.
const MaxMessage = 32 << 20

// ErrTooLong ends a connection whose peer went past [MaxMessage].
var ErrTooLong = fmt.Errorf("it sent more than %d MiB without completing a message", MaxMessage>>20)

// Conn is a connection for the SDK.
type Conn struct {
	ctx  context.Context
	stop context.CancelFunc
	in   chan jsonrpc.Message
	// ended says why in was closed.
	ended error
	out   chan outgoing
}

type outgoing struct {
	line []byte
	done chan error
}

// New starts to read r. Text that is no message goes to noise, which must not keep it.
// Closing the connection closes neither stream: its goroutines end when their owner closes them.
func New(r io.Reader, w io.Writer, noise func(c *Conn, text []byte)) *Conn {
	c := &Conn{in: make(chan jsonrpc.Message), out: make(chan outgoing)}
	c.ctx, c.stop = context.WithCancel(context.Background())
	go func() {
		c.ended = c.scan(r, noise)
		close(c.in)
	}()
	go c.drain(w)
	return c
}

func (c *Conn) scan(r io.Reader, noise func(*Conn, []byte)) error {
	reader := bufio.NewReaderSize(r, 64<<10)
	for budget := MaxMessage; ; {
		line, err := readLine(reader, budget)
		budget -= len(line)
		messages, rest := decode(line)
		if len(rest) > 0 {
			noise(c, rest)
		}
		for _, message := range messages {
			select {
			case c.in <- message:
				budget = MaxMessage
			case <-c.ctx.Done():
				return io.EOF
			}
		}
		if err != nil {
			return err
		}
	}
}

// readLine returns a line that is valid until the next read.
func readLine(r *bufio.Reader, limit int) ([]byte, error) {
	var long []byte
	for {
		part, err := r.ReadSlice('\n')
		switch {
		case len(long)+len(part) > limit:
			return nil, ErrTooLong
		case err == bufio.ErrBufferFull: //nolint:errorlint // bufio returns it bare
			long = append(long, part...)
		case long == nil:
			return part, err
		default:
			return append(long, part...), err
		}
	}
}

// decode returns the messages in a line, and what is left of it. Text may precede a message, since
// a program's stray print need not end in a newline.
func decode(line []byte) (messages []jsonrpc.Message, noise []byte) {
	line = bytes.TrimSpace(line)
	if !bytes.Contains(line, []byte(`"jsonrpc"`)) {
		return nil, line
	}
	var batch []json.RawMessage
	if line[0] == '[' && json.Unmarshal(line, &batch) == nil {
		for _, raw := range batch {
			message, err := jsonrpc.DecodeMessage(raw)
			if err != nil {
				return nil, line
			}
			messages = append(messages, message)
		}
		return messages, nil
	}
	// A log line that quotes a message sets it off by a space or a sign, and must not be obeyed.
	start := max(bytes.IndexByte(line, '{'), 0)
	message, err := Decode(line[start:])
	if _, isReply := message.(*jsonrpc.Response); err != nil || start > 0 && (!isReply || bytes.ContainsAny(line[start-1:start], " :=")) {
		return nil, line
	}
	return []jsonrpc.Message{message}, line[:start]
}

// Decode is [jsonrpc.DecodeMessage] with a shortcut for a short result. The SDK takes a new 32 KiB
// buffer for each text that it decodes, which would have the collector run every few dozen calls.
func Decode(data []byte) (jsonrpc.Message, error) {
	const short = 2 << 10
	var members map[string]json.RawMessage
	if len(data) < short && json.Unmarshal(data, &members) == nil && len(members) == 3 && members["result"] != nil &&
		string(members["jsonrpc"]) == `"2.0"` {
		if number, err := strconv.ParseInt(string(members["id"]), 10, 32); err == nil {
			id, err := jsonrpc.MakeID(float64(number))
			return &jsonrpc.Response{ID: id, Result: members["result"]}, err
		}
	}
	return jsonrpc.DecodeMessage(data)
}

func (c *Conn) drain(w io.Writer) {
	for {
		select {
		case out := <-c.out:
			_, err := w.Write(out.line)
			out.done <- err
		case <-c.ctx.Done():
			return
		}
	}
}

// Read returns the next message. After the last it returns why the stream ended.
func (c *Conn) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-c.in:
		if !ok {
			return nil, c.ended
		}
		return message, nil
	case <-c.ctx.Done():
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Write sends a message.
func (c *Conn) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return c.WriteLine(ctx, line)
}

// WriteLine sends a line. One that was begun is completed even if ctx ends, to keep the framing.
func (c *Conn) WriteLine(ctx context.Context, line []byte) error {
	out := outgoing{append(line, '\n'), make(chan error, 1)}
	for queue := c.out; ; {
		select {
		case queue <- out:
			queue = nil
		case err := <-out.done:
			return err
		case <-c.ctx.Done():
			if queue == nil {
				return nil // The peer may have read it, so this is a failure to reply, not to send.
			}
			return io.EOF
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Close makes reads and writes return [io.EOF].
func (c *Conn) Close() error {
	c.stop()
	return nil
}

// SessionID is empty: a stream is its own session.
func (*Conn) SessionID() string { return "" }
