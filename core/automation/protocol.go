package automation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/automation/internal/socket"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/sessionlog"
)

const protocolVersion = 1

// answerTime is how long a host has for an answer that takes no work. One that was suspended gives none.
const answerTime = 5 * time.Second

// What a host can be asked.
const (
	opStatus    = "status"
	opTrigger   = "trigger"
	opJob       = "job"
	opReconnect = "reconnect"
	opStop      = "stop"
)

type request struct {
	Version int    `json:"version"`
	Op      string `json:"op"`
	// Full asks for a status with the hooks' history.
	Full    bool     `json:"full,omitempty"`
	Trigger *Trigger `json:"trigger,omitempty"`
	Job     *job     `json:"job,omitempty"`
	Server  string   `json:"server,omitempty"`
}

// reply is a job's progress, or else the one answer to a request.
type reply struct {
	Progress *progress `json:"progress,omitempty"`
	Error    string    `json:"error,omitempty"`
	// Again says that nothing was done, and that another host or a later attempt may succeed.
	Again   bool     `json:"again,omitempty"`
	Outcome outcome  `json:"outcome,omitzero"`
	Took    []string `json:"took,omitempty"`

	Status   *Status           `json:"status,omitempty"`
	Sessions map[string]string `json:"sessions,omitempty"`
	Triggers []string          `json:"triggers,omitempty"`
	Used     time.Time         `json:"used,omitzero"`
}

// socketsOf keeps the names short, as a socket's whole path must be.
func socketsOf(p *project.Project) (dir, prefix string) {
	key := p.Key()
	return filepath.Join(p.Home, "run"), key[len(key)-16:]
}

// ask returns a host's answer, and its error as an error.
func ask(ctx context.Context, path string, q request, tell func(progress)) (last reply, _ error) {
	q.Version = protocolVersion
	answered := false
	err := socket.Call(ctx, path, q, func(r reply) {
		if r.Progress == nil {
			last, answered = r, true
		} else if tell != nil {
			tell(*r.Progress)
		}
	})
	switch {
	case last.Error != "":
		return last, errors.New(last.Error)
	case ctx.Err() != nil:
		return last, context.Cause(ctx)
	case !answered && (q.Op == opJob || q.Op == opStatus):
		return last, socket.ErrGone // a job says when it has begun
	case !answered:
		return last, cmp.Or(err, errors.New("that kcode ended before it answered"))
	}
	return last, nil
}

func (st *station) answer(ctx context.Context, q request, send func(reply)) {
	var r reply
	var err error
	switch {
	case q.Version > protocolVersion:
		err = errors.New("the running kcode is older than this one; restart it")
	case q.Op == opStop && st.daemon:
		send(r)
		st.stop()
		<-ctx.Done() // the sender takes the end of the connection for the end of the host
		return
	case st.life.Err() != nil:
		err = errClosing
	case q.Op == opStatus:
		r = reply{Status: new(st.status(q.Full)), Sessions: st.titles(), Triggers: st.triggers(), Used: st.lastUsed()}
	case q.Op == opTrigger && q.Trigger != nil:
		if r.Took, err = st.accept(*q.Trigger); len(r.Took) == 0 && err == nil {
			err = unhandled(*q.Trigger, st.triggers())
		}
	case q.Op == opJob && q.Job != nil:
		r.Outcome, err = st.runForwarded(ctx, *q.Job, send)
	case q.Op == opReconnect:
		err = st.reconnect(ctx, q.Server)
	default:
		err = fmt.Errorf("the running kcode cannot do %q", q.Op)
	}
	if err != nil {
		r.Error, r.Again = err.Error(), len(r.Took) == 0 && (st.life.Err() != nil || errors.Is(err, sessionlog.ErrInUse))
	}
	send(r)
}

// runForwarded shows a command's output here too, where its session is. A turn has its own events.
func (s *Service) runForwarded(ctx context.Context, j job, send func(reply)) (outcome, error) {
	defer s.host.Hold()()
	out, err := s.runHere(ctx, j, func(p progress) { send(reply{Progress: &p}) })
	if err == nil && out.Output != "" {
		s.announce(strings.TrimPrefix(j.Source, sourcePrefix), "done", "", out)
	}
	return out, err
}

// titles returns the open sessions' titles, by ID.
func (s *Service) titles() map[string]string {
	titles := map[string]string{}
	for _, session := range s.host.Live() {
		if status := session.Status(); status.Parent == "" {
			titles[session.ID()] = status.Title
		}
	}
	return titles
}

// reconnect goes by way of /mcp, so that this package need not know the module behind it.
func (s *Service) reconnect(ctx context.Context, server string) error {
	if err := s.host.Ready(ctx); err != nil {
		return err
	}
	command, known := s.host.Command("/mcp")
	if !known {
		return errors.New("the running kcode has no MCP servers")
	}
	_, err := command.Run(ctx, nil, "reconnect "+server)
	return err
}
