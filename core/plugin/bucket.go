package plugin

import (
	"sync"
	"time"
)

// bucket limits a rate to burst at once, and then one in each period. The zero value is full.
type bucket struct {
	mu sync.Mutex
	// full is when all that has been taken will have been given back.
	full time.Time
}

// has reports whether there is room for one more.
func (b *bucket) has(burst int, period time.Duration) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.owed()+period <= time.Duration(burst)*period
}

// take is has, and uses the room up.
func (b *bucket) take(burst int, period time.Duration) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	owed := b.owed() + period
	if owed > time.Duration(burst)*period {
		return false
	}
	b.full = time.Now().Add(owed)
	return true
}

func (b *bucket) owed() time.Duration { return max(time.Until(b.full), 0) }
