package automation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/automation/internal/socket"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// ErrNoHost is wrapped when no running host of the project can take a request.
var ErrNoHost = errors.New("no kcode is running in this project")

// Hosts returns the project's long-lived hosts that answer, oldest first.
func Hosts(ctx context.Context, p *project.Project) []Status {
	hosts := []Status{}
	for _, h := range poll(ctx, p, "", true) {
		hosts = append(hosts, h.Status)
	}
	return hosts
}

// peer is a running host, and what decides whether a request is for it.
type peer struct {
	Status
	socket string
	// sessions holds the open ones' titles, by ID.
	sessions map[string]string
	triggers []string
	used     time.Time
}

// find returns the ID of an open session. A title counts only for one that is not stored, and so has no known ID.
func (h peer) find(id, title string) string {
	for openID, openTitle := range h.sessions {
		if openID == id || id == "" && title != "" && strings.EqualFold(openTitle, title) {
			return openID
		}
	}
	return ""
}

// survey is [Hosts] without one of them, and without the hooks.
func survey(ctx context.Context, p *project.Project, except string) []peer {
	return poll(ctx, p, except, false)
}

func poll(ctx context.Context, p *project.Project, except string, full bool) []peer {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	paths := socket.List(socketsOf(p))
	hosts := make([]peer, len(paths))
	var asking sync.WaitGroup
	for i, path := range paths {
		asking.Go(func() {
			if path == except {
				return
			}
			if r, err := ask(ctx, path, request{Op: opStatus, Full: full}, nil); err == nil && r.Status != nil {
				hosts[i] = peer{*r.Status, path, r.Sessions, r.Triggers, r.Used}
			}
		})
	}
	asking.Wait()
	hosts = slices.DeleteFunc(hosts, func(h peer) bool { return h.socket == "" })
	slices.SortFunc(hosts, func(a, b peer) int { return a.Started.Compare(b.Started) })
	return hosts
}

// Send hands a trigger to one running host, and returns once that has stored it. It returns the names
// of the hooks that took it, and as an error why any other did not.
//
// If no running host has a hook for it, the error wraps [ErrNoHost]; see [Service.Fire].
func Send(ctx context.Context, p *project.Project, t Trigger) (hooks []string, _ error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	hosts := survey(ctx, p, "")
	// A daemon goes first: it outlives a front end, and follows the settings as they change.
	for _, daemon := range []bool{true, false} {
		for _, h := range hosts {
			if h.Daemon != daemon || !slices.ContainsFunc(h.triggers, func(name string) bool { return strings.EqualFold(onTrigger+name, t.on()) }) {
				continue
			}
			if r, err := ask(ctx, h.socket, request{Op: opTrigger, Trigger: &t}, nil); !r.Again && !errors.Is(err, socket.ErrGone) {
				return r.Took, err
			}
		}
	}
	return nil, ErrNoHost
}

// Reconnect has running hosts connect to an MCP server anew, and returns the process IDs of those
// that did. With a title, that is the host which has the session open or, if none has, the daemons.
// Otherwise it is all.
func Reconnect(ctx context.Context, p *project.Project, server, title string) (pids []int, _ error) {
	hosts := survey(ctx, p, "")
	if title = plain.Line(title); title != "" {
		id, unknown := sessionlog.NewStore(p).Titled(title)
		if i := slices.IndexFunc(hosts, func(h peer) bool { return h.find(id, title) != "" }); i >= 0 {
			hosts = hosts[i : i+1]
		} else if unknown != nil {
			return nil, fmt.Errorf("%w; `kcode sessions list` shows them", unknown)
		} else {
			hosts = slices.DeleteFunc(hosts, func(h peer) bool { return !h.Daemon })
		}
	}
	return askEach(ctx, hosts, request{Op: opReconnect, Server: server})
}

// Stop ends the project's daemons, waits until they have closed, and returns their process IDs.
// It leaves front ends alone.
func Stop(ctx context.Context, p *project.Project) (pids []int, _ error) {
	const patience = time.Minute
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("it has not ended after %v", patience))
	defer cancel()
	return askEach(ctx, slices.DeleteFunc(survey(ctx, p, ""), func(h peer) bool { return !h.Daemon }), request{Op: opStop})
}

func askEach(ctx context.Context, hosts []peer, q request) (pids []int, failure error) {
	if len(hosts) == 0 {
		return nil, ErrNoHost
	}
	for _, h := range hosts {
		if _, err := ask(ctx, h.socket, q, nil); err != nil {
			failure = errors.Join(failure, fmt.Errorf("%s: %w", h.name(), err))
		} else {
			pids = append(pids, h.PID)
		}
	}
	return pids, failure
}
