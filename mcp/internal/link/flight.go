package link

import "sync"

// flight counts the messages that are under way.
type flight struct {
	mu    sync.Mutex
	count int
	// empty is nil until the flight is grounded, and closed once the last message has landed.
	empty chan struct{}
}

// depart counts a message in, until land is first called. It returns nil once the flight is grounded.
func (f *flight) depart() (land func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.empty != nil {
		return nil
	}
	f.count++
	return sync.OnceFunc(func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.count--
		if f.count == 0 && f.empty != nil {
			close(f.empty)
		}
	})
}

// ground lets no more messages depart. The channel is closed when none is under way.
func (f *flight) ground() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.empty == nil {
		f.empty = make(chan struct{})
		if f.count == 0 {
			close(f.empty)
		}
	}
	return f.empty
}
