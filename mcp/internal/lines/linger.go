package lines

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Linger returns a server's transport that reports the end of its input only once every request has
// been answered, or a second has passed. The SDK writes nothing after that end, so requests piped in
// from a shell would otherwise get no replies.
func Linger(c *Conn) sdk.Transport { return &lingering{Conn: c, answered: make(chan struct{}, 1)} }

type lingering struct {
	*Conn
	owed     atomic.Int32
	answered chan struct{}
}

func (l *lingering) Connect(context.Context) (sdk.Connection, error) { return l, nil }

func (l *lingering) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := l.Conn.Read(ctx)
	if err == nil {
		if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
			l.owed.Add(1)
		}
		return message, nil
	}
	grace, cancel := context.WithTimeout(l.ctx, time.Second)
	defer cancel()
	for l.owed.Load() > 0 && grace.Err() == nil {
		select {
		case <-l.answered:
		case <-grace.Done():
		}
	}
	_ = l.Close() // This frees a write to a client that has also stopped reading.
	return nil, err
}

func (l *lingering) Write(ctx context.Context, message jsonrpc.Message) error {
	err := l.Conn.Write(ctx, message)
	if _, ok := message.(*jsonrpc.Response); ok {
		l.owed.Add(-1)
		select {
		case l.answered <- struct{}{}:
		default:
		}
	}
	return err
}
