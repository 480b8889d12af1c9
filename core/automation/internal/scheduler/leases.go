package scheduler

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// leases holds a host's locks. It works in rounds: begin, claim each one that is wanted, releaseUnclaimed.
type leases struct {
	dir   string
	locks map[string]*flock.Flock
	// claimed holds the names of this round's, and contested says that another host had one that was wanted.
	claimed   map[string]bool
	contested bool
}

func newLeases(stateDir string) leases {
	// Hosts of every release must meet in this folder.
	return leases{dir: filepath.Join(stateDir, "duties"), locks: map[string]*flock.Flock{}}
}

func (l *leases) begin() {
	l.claimed = map[string]bool{}
	l.contested = false
}

// claim reports whether this host has the lease, and takes it if it is free.
func (l *leases) claim(name string) (bool, error) {
	if l.locks[name] == nil {
		lock := flock.New(filepath.Join(l.dir, fmt.Sprintf("%.8x.lock", sha256.Sum256([]byte(name)))))
		_ = os.MkdirAll(l.dir, 0o700) // the lock fails if this did
		if free, err := lock.TryLock(); !free {
			l.contested = true
			return false, err
		}
		l.locks[name] = lock
	}
	l.claimed[name] = true
	return true, nil
}

func (l *leases) releaseUnclaimed() {
	for name, lock := range l.locks {
		if !l.claimed[name] {
			lock.Close()
			delete(l.locks, name)
		}
	}
}
