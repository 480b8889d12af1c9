package link

import "sync"

// inFlight counts the messages that are under way.
type inFlight struct {
	mu    sync.Mutex
	count int
	// empty is nil until drain is called, and closed once the last message is done.
	empty chan struct{}
}

// begin counts a message in, until done is first called. It returns nil after drain.
func (f *inFlight) begin() (done func()) {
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

// drain lets no more messages begin. The channel is closed when none is under way.
func (f *inFlight) drain() <-chan struct{} {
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
