package builtin

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/tool"
)

// sightings remembers what each session last saw of each file, so that a write loses nobody's change.
type sightings struct {
	mu sync.Mutex
	// all holds digests by session. fresh holds, by session and path, those that are not stored yet.
	all   map[string]map[sighting]string
	fresh map[string]map[string]string
}

type sighting struct{ plugin, path string }

// sightingOf keeps plugins apart: what one of them has read, the model has not.
func sightingOf(call tool.Call, path string) sighting {
	if strings.HasPrefix(call.Caller, "plugin:") {
		return sighting{call.Caller, path}
	}
	return sighting{"", path}
}

func digest(content string) string {
	sum := sha256.Sum256([]byte(content))
	return hex.EncodeToString(sum[:])
}

func (s *sightings) saw(call tool.Call, path, digest string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := sightingOf(call, path)
	if s.all[call.Session][at] == digest {
		return
	}
	put(s.all, call.Session, at, digest)
	if at.plugin == "" {
		put(s.fresh, call.Session, path, digest)
	}
}

func put[K comparable](sessions map[string]map[K]string, session string, key K, digest string) {
	if sessions[session] == nil {
		sessions[session] = map[K]string{}
	}
	sessions[session][key] = digest
}

// stale reports whether the caller has seen the file, and with other content.
func (s *sightings) stale(call tool.Call, path, content string) bool {
	s.mu.Lock()
	last, seen := s.all[call.Session][sightingOf(call, path)]
	s.mu.Unlock()
	return seen && last != digest(content)
}

// TakeSeen returns, by path, the digests of the files that a session's model has seen since the last call.
func (s *Set) TakeSeen(session string) map[string]string {
	s.seen.mu.Lock()
	defer s.seen.mu.Unlock()
	fresh := s.seen.fresh[session]
	delete(s.seen.fresh, session)
	return fresh
}

// SetSeen replaces what a session's model has seen with the sum of what [Set.TakeSeen] gave.
func (s *Set) SetSeen(session string, digests map[string]string) {
	s.seen.mu.Lock()
	defer s.seen.mu.Unlock()
	delete(s.seen.fresh, session)
	maps.DeleteFunc(s.seen.all[session], func(at sighting, _ string) bool { return at.plugin == "" })
	for path, digest := range digests {
		put(s.seen.all, session, sighting{"", path}, digest)
	}
}

// Forget drops what is remembered of a session.
func (s *Set) Forget(session string) {
	s.seen.mu.Lock()
	defer s.seen.mu.Unlock()
	delete(s.seen.all, session)
	delete(s.seen.fresh, session)
}
