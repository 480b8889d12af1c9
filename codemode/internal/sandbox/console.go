package sandbox

import "sync"

// maxUnsent is how many bytes of logs a script may be ahead of the host before it has to wait.
const maxUnsent = 256 << 10

// console passes logs to the host while a turn runs, so that a script that is killed keeps them,
// and in batches, so that it does not pay a round trip for each.
type console struct {
	send func([]Log)

	mu      sync.Mutex
	unsent  []Log
	bytes   int
	sending bool
	sender  sync.WaitGroup
}

func (c *console) write(entry Log) {
	const overhead = 32
	c.mu.Lock()
	c.unsent = append(c.unsent, entry)
	c.bytes += len(entry.Message) + overhead
	behind := c.bytes > maxUnsent
	if !c.sending {
		c.sending = true
		c.sender.Go(c.drain)
	}
	c.mu.Unlock()
	if behind {
		c.flush()
	}
}

func (c *console) drain() {
	for {
		c.mu.Lock()
		batch := c.unsent
		c.unsent, c.bytes, c.sending = nil, 0, len(batch) > 0
		c.mu.Unlock()
		if len(batch) == 0 {
			return
		}
		c.send(batch)
	}
}

// flush waits until the host has every entry.
func (c *console) flush() { c.sender.Wait() }
