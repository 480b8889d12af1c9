package automation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/automation/internal/control"
	"kcode.invalid/kcode.git/core/automation/internal/hook"
	"kcode.invalid/kcode.git/core/automation/internal/socket"
	"kcode.invalid/kcode.git/core/internal/logstore"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/support/plain"
)

// ErrNoHost is wrapped when no running host of the project can take a request.
var ErrNoHost = errors.New("no kcode is running in this project")

// stopTimeout is how long a daemon has to close.
const stopTimeout = time.Minute

// Hosts returns the project's long-lived hosts that answer, oldest first.
func Hosts(ctx context.Context, p *project.Project) []Status { return hostsExcept(ctx, p, "") }

func hostsExcept(ctx context.Context, p *project.Project, ownSocket string) []Status {
	hosts := []Status{}
	for _, peer := range control.Peers(ctx, p, ownSocket, true) {
		s := peer.Status
		status := Status{PID: s.PID, Daemon: s.Daemon, Ready: s.Ready, Started: s.Started}
		if json.Unmarshal(s.Hooks, &status.Hooks) == nil {
			hosts = append(hosts, status)
		}
	}
	return hosts
}

// Send hands a trigger to one running host, and returns once that has stored it. It returns the names
// of the hooks that took it, and as an error why any other did not.
//
// If no running host has a hook for it, the error wraps [ErrNoHost]; see [Service.Fire].
func Send(ctx context.Context, p *project.Project, t Trigger) (hooks []string, _ error) {
	trigger := control.Trigger(t)
	if err := trigger.Check(); err != nil {
		return nil, err
	}
	isTheTrigger := func(name string) bool { return strings.EqualFold(hook.OnTrigger+name, hook.TriggerSource(t.Name)) }
	peers := control.Peers(ctx, p, "", false)
	// A daemon goes first: it outlives a front end, and follows the settings as they change.
	for _, peer := range slices.Concat(only(peers, true), only(peers, false)) {
		if !slices.ContainsFunc(peer.Triggers, isTheTrigger) {
			continue
		}
		reply, err := control.Ask(ctx, peer.Socket, control.Request{Op: control.OpTrigger, Trigger: &trigger}, nil)
		if !reply.Again && !errors.Is(err, socket.ErrGone) {
			return reply.Took, err
		}
	}
	return nil, ErrNoHost
}

// only returns the daemons, or the front ends.
func only(peers []control.Peer, daemons bool) []control.Peer {
	return slices.DeleteFunc(slices.Clone(peers), func(peer control.Peer) bool { return peer.Status.Daemon != daemons })
}

// Reconnect has running hosts connect to an MCP server anew, and returns the process IDs of those
// that did. With a title, that is the host which has the session open or, if none has, the daemons.
// Otherwise it is all. It is for kcode's own modules, and may change in any release.
func Reconnect(ctx context.Context, p *project.Project, server, title string) (pids []int, _ error) {
	peers, request := control.Peers(ctx, p, "", false), control.Request{Op: control.OpReconnect, Server: server}
	title = plain.Line(title)
	if title == "" {
		return askEach(ctx, peers, request)
	}
	id, notStored := logstore.NewStore(p).Titled(title)
	if i := slices.IndexFunc(peers, func(peer control.Peer) bool { return peer.Find(id, title) != "" }); i >= 0 {
		return askEach(ctx, peers[i:i+1], request)
	}
	if notStored != nil {
		return nil, fmt.Errorf("%w; `kcode sessions list` shows them", notStored)
	}
	return askEach(ctx, only(peers, true), request)
}

// Stop ends the project's daemons, waits until they have closed, and returns their process IDs.
// It leaves front ends alone.
func Stop(ctx context.Context, p *project.Project) (pids []int, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, stopTimeout, fmt.Errorf("it has not ended after %v", stopTimeout))
	defer cancel()
	return askEach(ctx, only(control.Peers(ctx, p, "", false), true), control.Request{Op: control.OpStop})
}

func askEach(ctx context.Context, peers []control.Peer, request control.Request) (pids []int, failure error) {
	if len(peers) == 0 {
		return nil, ErrNoHost
	}
	for _, peer := range peers {
		if _, err := control.Ask(ctx, peer.Socket, request, nil); err != nil {
			failure = errors.Join(failure, fmt.Errorf("%s: %w", peer.Status.Name(), err))
			continue
		}
		pids = append(pids, peer.Status.PID)
	}
	return pids, failure
}
