package link

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"kcode.invalid/kcode.git/mcp/internal/lines"
)

// body passes a response to the SDK, and shows each message in it to see on the way.
type body struct {
	io.ReadCloser
	release func()
	see     func(message []byte)
	// events is set for a stream of server-sent events, as against one JSON message.
	events     bool
	line, data []byte
}

func (r *remote) watch(resp *http.Response, x *exchange, release func()) io.ReadCloser {
	b := &body{ReadCloser: resp.Body, release: release}
	if r.link.Transport != HTTP || resp.StatusCode != http.StatusOK {
		return b
	}
	kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	b.events = kind == "text/event-stream"
	b.see = func(data []byte) {
		message, _ := lines.Decode(data)
		if reply, ok := message.(*jsonrpc.Response); ok {
			x.record(reply)
			return
		}
		_ = r.link.pace.Wait(r.link.life)
	}
	return b
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.see == nil {
		return n, err
	}
	if b.events {
		b.scan(p[:n])
	} else {
		b.data = append(b.data, p[:n]...)
	}
	if len(b.line)+len(b.data) > lines.MaxMessage {
		return 0, lines.ErrTooLong
	}
	if errors.Is(err, io.EOF) {
		b.scan([]byte("\n\n"))
	}
	return n, err
}

// scan gathers the data lines of each event, up to the blank line that ends it.
func (b *body) scan(text []byte) {
	for part := range bytes.Lines(text) {
		b.line = append(b.line, part...)
		if part[len(part)-1] != '\n' {
			return
		}
		if value, ok := bytes.CutPrefix(b.line, []byte("data:")); ok {
			b.data = append(b.data, value...)
		} else if len(bytes.TrimRight(b.line, "\r\n")) == 0 && len(b.data) > 0 {
			b.see(b.data)
			b.data = nil
		}
		b.line = b.line[:0]
	}
}

func (b *body) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
