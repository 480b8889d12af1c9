// Package awake keeps the system from going to sleep.
package awake

import "sync"

// Keeper holds one inhibitor for any number of holders. The zero value is ready, and safe for concurrent use.
type Keeper struct {
	mu      sync.Mutex
	holders map[string]bool
	release func()
}

// Hold keeps the system awake until the holder is released, or the process ends. environ is for the
// system's helper program. failed is told, at the latest on the release, if the system refuses.
func (k *Keeper) Hold(holder string, environ []string, failed func(error)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.holders) == 0 {
		k.holders, k.release = map[string]bool{}, inhibit(environ, failed)
	}
	k.holders[holder] = true
}

// Release ends a hold, if there is one.
func (k *Keeper) Release(holder string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.holders[holder] && len(k.holders) == 1 {
		k.release()
	}
	delete(k.holders, holder)
}
