package worker

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
)

// maxMessage is the largest body, in bytes, of a call or a reply.
const maxMessage = 80 << 20

// maxServing bounds the goroutines that one end can make the other start.
const maxServing = 4096

type frameKind byte

const (
	frameCall frameKind = iota + 1
	frameReply
	frameError
	frameCancel
)

// frame is one message. On the wire it is its kind (1 byte), the length of method (1), id (4),
// parent (4) and the length of body (4), then method and body.
type frame struct {
	kind frameKind
	// parent is the ID of the receiver's call under which this call is made.
	id, parent uint32
	method     string
	body       []byte
}

const headerSize = 14

func readFrame(r io.Reader) (frame, error) {
	var h [headerSize]byte
	if _, err := io.ReadFull(r, h[:]); err != nil {
		return frame{}, err
	}
	f := frame{kind: frameKind(h[0]), id: binary.LittleEndian.Uint32(h[2:]), parent: binary.LittleEndian.Uint32(h[6:])}
	size := binary.LittleEndian.Uint32(h[10:])
	if f.kind < frameCall || f.kind > frameCancel || size > maxMessage {
		return frame{}, errors.New("it sent a malformed message")
	}
	rest := make([]byte, int(h[1])+int(size))
	_, err := io.ReadFull(r, rest)
	f.method, f.body = string(rest[:h[1]]), rest[h[1]:]
	return f, err
}

func (f frame) write(w *bufio.Writer) error {
	h := append(w.AvailableBuffer(), byte(f.kind), byte(len(f.method)))
	for _, n := range [...]uint32{f.id, f.parent, uint32(len(f.body))} {
		h = binary.LittleEndian.AppendUint32(h, n)
	}
	// A bufio.Writer keeps its first error for Flush.
	_, _ = w.Write(append(h, f.method...))
	_, _ = w.Write(f.body)
	return w.Flush()
}

// outgoing is a call that waits for its reply.
type outgoing struct {
	ctx      context.Context
	callback Func
	reply    chan frame
	// callbacks counts the calls that the other end is making under this one.
	callbacks sync.WaitGroup
}

// conn is one end of the pipe. The two ends differ only in who answers a call that has no parent.
type conn struct {
	handler Handler // nil in the host

	writing sync.Mutex
	w       *bufio.Writer

	mu      sync.Mutex
	lastID  uint32
	pending map[uint32]*outgoing
	serving map[uint32]context.CancelFunc
	spare   chan func()

	done chan struct{}
	err  error // set before done is closed
}

func newConn(w io.Writer, handler Handler) *conn {
	return &conn{
		handler: handler,
		w:       bufio.NewWriter(w),
		pending: map[uint32]*outgoing{},
		serving: map[uint32]context.CancelFunc{},
		done:    make(chan struct{}),
	}
}

// send drops a write error: the reader sees the same broken pipe, and knows the cause.
func (c *conn) send(f frame) {
	c.writing.Lock()
	defer c.writing.Unlock()
	_ = f.write(c.w)
}

// call returns when the other end has answered or gone, and every callback has returned.
func (c *conn) call(ctx context.Context, parent uint32, method string, body []byte, callback Func) ([]byte, error) {
	if len(body) > maxMessage || len(method) > 255 {
		return nil, tooLarge(len(method) + len(body))
	}
	out := &outgoing{callback: callback, reply: make(chan frame, 1)}
	var endCallbacks context.CancelFunc
	out.ctx, endCallbacks = context.WithCancel(ctx)
	c.mu.Lock()
	c.lastID = max(c.lastID+1, 1)
	id := c.lastID
	c.pending[id] = out
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		delete(c.pending, id)
		c.mu.Unlock()
		endCallbacks()
		out.callbacks.Wait()
	}()

	c.send(frame{kind: frameCall, id: id, parent: parent, method: method, body: body})
	for cancelled := ctx.Done(); ; {
		select {
		case f := <-out.reply:
			if f.kind == frameError {
				return nil, errors.New(string(f.body))
			}
			return f.body, nil
		case <-c.done:
			return nil, c.err
		case <-cancelled:
			cancelled = nil
			c.send(frame{kind: frameCancel, id: id})
		}
	}
}

func tooLarge(size int) error {
	return fmt.Errorf("a message of %d bytes is past the limit of %d MB", size, maxMessage>>20)
}

// read handles frames until the pipe ends.
func (c *conn) read(r io.Reader) error {
	for {
		f, err := readFrame(r)
		if err == nil {
			err = c.receive(f)
		}
		if err != nil {
			return err
		}
		runtime.Gosched() // whoever waited for the frame goes first: the next read would most likely find nothing
	}
}

func (c *conn) receive(f frame) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch f.kind {
	case frameCall:
		if len(c.serving) >= maxServing || c.serving[f.id] != nil {
			return fmt.Errorf("it made more than %d calls at once, or two with one ID", maxServing)
		}
		c.accept(f)
	case frameCancel:
		if cancel := c.serving[f.id]; cancel != nil {
			cancel()
		}
	default:
		if out := c.pending[f.id]; out != nil {
			delete(c.pending, f.id)
			out.reply <- f
		}
	}
	return nil
}

// accept starts to answer a call. c.mu is held.
func (c *conn) accept(f frame) {
	ctx, finished := context.Background(), func() {}
	var run Func = refuse
	if out := c.pending[f.parent]; out != nil && out.callback != nil {
		out.callbacks.Add(1)
		ctx, run, finished = out.ctx, out.callback, out.callbacks.Done
	} else if f.parent == 0 && c.handler != nil {
		run = func(ctx context.Context, method string, body []byte) ([]byte, error) {
			return c.handler(ctx, method, body, func(ctx context.Context, method string, body []byte) ([]byte, error) {
				return c.call(ctx, f.id, method, body, nil)
			})
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	c.serving[f.id] = cancel
	c.spawn(func() {
		body, err := run(ctx, f.method, f.body)
		cancel()
		finished()
		if len(body) > maxMessage {
			err = tooLarge(len(body))
		}
		reply := frame{kind: frameReply, id: f.id, body: body}
		if err != nil {
			text := err.Error()
			reply.kind, reply.body = frameError, []byte(text[:min(len(text), maxMessage)])
		}
		c.send(reply)
		c.mu.Lock()
		delete(c.serving, f.id)
		c.mu.Unlock()
	})
}

// spawn runs job on a goroutine. It keeps the first one for later jobs, as growing a new one's stack
// takes longer than a short call does. c.mu is held.
func (c *conn) spawn(job func()) {
	select {
	case c.spare <- job:
		return
	default:
	}
	if c.spare != nil {
		go job()
		return
	}
	c.spare = make(chan func())
	go func() {
		for {
			job()
			select {
			case job = <-c.spare:
			case <-c.done:
				return
			}
		}
	}()
}

func refuse(_ context.Context, method string, _ []byte) ([]byte, error) {
	return nil, fmt.Errorf("nobody answers %s: the call that it belongs to is over", method)
}
