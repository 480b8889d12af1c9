package control

import (
	"context"
	"errors"
	"slices"
	"sync"

	"kcode.invalid/kcode.git/core/automation/internal/socket"
	"kcode.invalid/kcode.git/core/internal/logstore"
	"kcode.invalid/kcode.git/core/project"
)

// Ask returns a host's answer, and its error as an error. progress may be nil.
func Ask(ctx context.Context, path string, request Request, progress func(Progress)) (answer Reply, _ error) {
	request.Version = Version
	answered := false
	err := socket.Call(ctx, path, request, func(r Reply) {
		switch {
		case r.Progress == nil:
			answer, answered = r, true
		case progress != nil:
			progress(*r.Progress)
		}
	})
	switch {
	case answer.Error != "":
		return answer, errors.New(answer.Error)
	case ctx.Err() != nil:
		return answer, context.Cause(ctx)
	case answered:
		return answer, nil
	case request.Op == OpJob || request.Op == OpStatus:
		return answer, socket.ErrGone // a job says when it has begun
	case err != nil:
		return answer, err
	}
	return answer, errors.New("that kcode ended before it answered")
}

// Peer is a running host, with its answer to [OpStatus].
type Peer struct {
	Socket string
	Reply
}

// Find returns the ID of a session that the host has open. A title counts only for one that is not stored,
// and so has no known ID.
func (p Peer) Find(id, title string) string {
	for openID, openTitle := range p.Sessions {
		if openID == id || id == "" && title != "" && logstore.SameTitle(openTitle, title) {
			return openID
		}
	}
	return ""
}

// Peers returns the project's hosts that answer, oldest first, but for the one whose socket is except.
// full asks for their hooks too.
func Peers(ctx context.Context, p *project.Project, except string, full bool) []Peer {
	ctx, cancel := context.WithTimeout(ctx, AnswerTimeout)
	defer cancel()
	paths := slices.DeleteFunc(socket.List(Sockets(p)), func(path string) bool { return path == except })
	peers := make([]Peer, len(paths))
	var asking sync.WaitGroup
	for i, path := range paths {
		asking.Go(func() {
			if r, err := Ask(ctx, path, Request{Op: OpStatus, Full: full}, nil); err == nil {
				peers[i] = Peer{path, r}
			}
		})
	}
	asking.Wait()
	peers = slices.DeleteFunc(peers, func(peer Peer) bool { return peer.Status == nil })
	slices.SortFunc(peers, func(a, b Peer) int { return a.Status.Started.Compare(b.Status.Started) })
	return peers
}
