package link

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"kcode.invalid/kcode.git/mcp/internal/oauth"
)

// exchange is what the transport saw of one request. It travels in the request's context.
type exchange struct {
	// sent counts the messages that the server may have acted on.
	sent    atomic.Int32
	status  atomic.Int32
	result  atomic.Pointer[json.RawMessage]
	failure atomic.Pointer[error]
	closed  atomic.Bool
	// method is the Mcp-Method header of its first HTTP request.
	method atomic.Pointer[string]
}

type exchangeKey struct{}

func (x *exchange) into(ctx context.Context) context.Context {
	return context.WithValue(ctx, exchangeKey{}, x)
}

// exchangeIn returns nil if nobody waits for the outcome.
func exchangeIn(ctx context.Context) *exchange {
	if x, ok := ctx.Value(exchangeKey{}).(*exchange); ok && !x.closed.Load() {
		return x
	}
	return nil
}

func (x *exchange) close() json.RawMessage {
	x.closed.Store(true)
	if raw := x.result.Swap(nil); raw != nil {
		return *raw
	}
	return nil
}

// owns reports whether a request is the exchange's own. To mend a call's headers, the SDK lists the tools
// under the call's context, and that list must not pass for the call's result.
func (x *exchange) owns(req *http.Request) bool {
	method := req.Header.Get("Mcp-Method")
	x.method.CompareAndSwap(nil, &method)
	return method != "tools/list" || *x.method.Load() == method
}

// fail keeps a demand for a login over any later failure. After one, the SDK goes on to the older
// opening, which the server may refuse for another reason.
func (x *exchange) fail(err error) {
	if earlier := x.failure.Load(); earlier == nil || !errors.Is(*earlier, oauth.ErrLogin) {
		x.failure.Store(&err)
	}
}

func (x *exchange) refused() bool { return x.status.Load()/100 == 4 }

// record keeps a response, and reports whether it is a final result.
func (x *exchange) record(r *jsonrpc.Response) bool {
	if refusal, ok := errors.AsType[*jsonrpc.Error](r.Error); ok {
		x.fail(&ServerError{refusal.Code, refusal.Message})
		return false
	}
	if len(r.Result) == 0 || asksForInput(r.Result) {
		return false
	}
	raw := r.Result
	x.result.Store(&raw)
	return true
}
