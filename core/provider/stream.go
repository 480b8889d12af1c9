package provider

import (
	"cmp"
	"context"
	"errors"
	"time"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/wire"
)

const (
	defaultIdle = 5 * time.Minute
	// localIdle stands in for that on the user's own machine. A processor takes minutes to read a long prompt,
	// and Ollama sends nothing while a tool call is written. A server there that dies closes its connection.
	localIdle = 30 * time.Minute
	// headStart keeps the question about a server's models from competing with the first request.
	headStart = 100 * time.Millisecond
)

// Stream implements [model.Provider]; emit may be nil. It tries a failed request again as the
// settings allow, announcing each time with a [model.Retry], and fills in the reply's cost.
// When ctx ends, its error is returned.
func (d *Directory) Stream(ctx context.Context, req *model.Request, emit func(model.Delta)) (*model.Reply, error) {
	s, id, err := d.prepare(ctx, req.Model)
	if err != nil {
		return nil, err
	}
	if emit == nil {
		emit = func(model.Delta) {}
	}
	x, err := d.newExchange(ctx, s, id, req, emit)
	if err != nil {
		return nil, err
	}
	encoder, giveBack := d.encoders.borrow(req)
	x.encoder = encoder
	reply, err := d.runWhileAsking(ctx, x)
	giveBack()
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	}
	if x.target.API != wire.OllamaChat && s.isOllama() {
		if x.emitted {
			emit(model.Delta{Retry: &model.Retry{Attempt: 1, Of: 1, Cause: errFoundOllama}})
		}
		return d.Stream(ctx, req, emit)
	}
	if err == nil || errors.Is(err, model.ErrOverflow) {
		d.learn(x, err == nil)
	}
	if err != nil {
		return nil, err
	}
	warnings := x.warnings(reply)
	if x.target.DropsPDF(req) {
		warnings = append(warnings, x.target.Name+" cannot be sent a PDF, so it was told to get the text with a command")
	}
	for _, warning := range warnings {
		if _, given := d.warned.LoadOrStore(warning, true); !given {
			emit(model.Delta{Warning: warning})
		}
	}
	if reply.Usage.Cost == 0 {
		info := d.describe(s, id).info
		reply.Usage.Cost, reply.Usage.Unpriced = info.Cost(reply.Usage), !info.Priced
	}
	return reply, nil
}

func (d *Directory) newExchange(ctx context.Context, s *service, id string, req *model.Request, emit func(model.Delta)) (*exchange, error) {
	c, err := d.key(ctx, s)
	if err != nil {
		return nil, err
	}
	x := &exchange{
		service: s, endpoint: s.endpoint(id), target: d.describe(s, id).target, credential: c, req: req, emit: emit,
		idle:    cmp.Or(max(d.cfg.Requests.IdleTimeout, 0), defaultIdle),
		retries: retries{limit: d.cfg.Requests.MaxRetries},
	}
	x.target.API, x.target.Dialect = x.endpoint.api, x.endpoint.dialect // the same, unless the server answered in between
	listed := s.server().Find(id)
	if listed == nil || !listed.Free {
		return x, nil
	}
	if x.idle == defaultIdle {
		x.idle = localIdle
	}
	if x.target.API == wire.OllamaChat {
		x.target.LoadWindow = loadWindow(x.target, req, max(listed.LoadedWindow, d.lesson(x.target.Name).loadWindow))
	}
	return x, nil
}

var errFoundOllama = errors.New("the server is Ollama, whose own API is used so that no prompt is cut")

// runWhileAsking runs the exchange and, if its server has not been asked about the model, asks it meanwhile.
// The answer is waited for only when more requests will follow. A server that turns out to be Ollama ends the exchange.
func (d *Directory) runWhileAsking(ctx context.Context, x *exchange) (*model.Reply, error) {
	if !d.worthAsking(x.service, x.target.ID) {
		return x.run(ctx)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	needed, asked := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(asked)
		select {
		case <-time.After(headStart):
		case <-needed:
		case <-ctx.Done():
			return
		}
		_ = d.ask(ctx, x.service, x.target.ID) // What a server does not tell stays unknown.
		if x.endpoint.api != wire.OllamaChat && x.service.isOllama() {
			stop()
		}
	}()
	reply, err := x.run(ctx)
	goesOn := errors.Is(err, model.ErrOverflow) || err == nil && (len(reply.Message.Calls()) > 0 || cutShort(x.req, reply.Usage))
	if goesOn {
		close(needed)
	} else {
		stop()
	}
	<-asked
	return reply, err
}

// learn keeps what an exchange found out. A refused option is proved only by a request that succeeded without it.
func (d *Directory) learn(x *exchange, succeeded bool) {
	old := d.lesson(x.target.Name)
	l := old
	if succeeded {
		l.refused, l.loadWindow = l.refused|x.target.Refused, x.target.LoadWindow
	}
	if x.outOfMemory {
		l.window = x.target.Model.Window
	}
	l.window = cmp.Or(x.namedWindow, l.window)
	if l != old {
		d.lessons.Store(x.target.Name, l)
	}
}
