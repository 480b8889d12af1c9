package automation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"kcode.invalid/kcode.git/core/automation/internal/control"
	"kcode.invalid/kcode.git/core/automation/internal/hook"
	"kcode.invalid/kcode.git/core/automation/internal/runner"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// answer handles one request from another process.
func (srv *server) answer(ctx context.Context, request control.Request, send func(control.Reply)) {
	s := srv.service
	if request.Op == control.OpTrigger {
		<-srv.adopted // the triggers from before go ahead of any new one
	}
	var reply control.Reply
	var err error
	switch {
	case request.Version > control.Version:
		err = errors.New("the running kcode is older than this one; restart it")
	case request.Op == control.OpStop && srv.daemon:
		send(reply)
		srv.stop()
		<-ctx.Done() // the sender takes the end of the connection for the end of the host
		return
	case s.life.Err() != nil:
		err = runner.ErrClosing
	case request.Op == control.OpStatus:
		reply, err = srv.statusReply(request.Full)
	case request.Op == control.OpTrigger && request.Trigger != nil:
		reply.Took, err = s.runner.Accept(*request.Trigger)
	case request.Op == control.OpJob && request.Job != nil:
		reply.Outcome, err = s.runForwarded(ctx, *request.Job, send)
	case request.Op == control.OpReconnect:
		err = s.reconnect(ctx, request.Server)
	default:
		err = fmt.Errorf("the running kcode cannot do %q", request.Op)
	}
	if err != nil {
		reply.Error = err.Error()
		reply.Again = len(reply.Took) == 0 && (s.life.Err() != nil || errors.Is(err, sessionlog.ErrInUse))
	}
	send(reply)
}

func (srv *server) statusReply(withHooks bool) (reply control.Reply, err error) {
	s := srv.service
	reply = control.Reply{
		Status:   &control.Status{PID: os.Getpid(), Daemon: srv.daemon, Ready: srv.isReady(), Started: srv.started},
		Sessions: map[string]string{},
		Triggers: s.runner.Hooks().Triggers(),
		Used:     srv.lastUsed(),
	}
	for _, session := range s.host.Live() {
		if status := session.Status(); status.Parent == "" {
			reply.Sessions[session.ID()] = status.Title
		}
	}
	if withHooks {
		reply.Status.Hooks, err = json.Marshal(s.status().Hooks)
	}
	return reply, err
}

// runForwarded shows a command's output here too, where its session is. A turn has its own events.
func (s *Service) runForwarded(ctx context.Context, job control.Job, send func(control.Reply)) (control.Outcome, error) {
	defer s.host.Hold()()
	out, err := s.deliverer.RunHere(ctx, job, func(p control.Progress) { send(control.Reply{Progress: &p}) })
	if err == nil && out.Output != "" {
		s.runner.Announce(strings.TrimPrefix(job.Source, hook.SourcePrefix), "done", "", out)
	}
	return out, err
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
