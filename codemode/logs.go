package codemode

import "slices"

const truncatedLogs = "[logs truncated]"

// logBuffer keeps a run's logs within their limits: the first ones, a marker, then the newest.
type logBuffer struct {
	maxEntries, maxBytes int

	entries []Log
	bytes   int
	// head is the entries up to and including the marker, once some have been dropped.
	head []Log
}

func (b *logBuffer) add(entry Log) {
	b.entries = append(b.entries, entry)
	b.bytes += len(entry.Message)
	if b.head == nil && b.over() {
		b.splitHead()
	}
	for b.over() && len(b.entries) > 0 {
		b.bytes -= len(b.entries[0].Message)
		b.entries = b.entries[1:]
	}
}

func (b *logBuffer) over() bool {
	return len(b.head)+len(b.entries) > b.maxEntries || b.bytes > b.maxBytes
}

// splitHead sets the first entries aside. They get half of the bytes at most, so that the last ones,
// which explain a failure, always have room.
func (b *logBuffer) splitHead() {
	count, bytes := 0, 0
	for _, entry := range b.entries[:min(len(b.entries), (b.maxEntries-1)/2)] {
		bytes += len(entry.Message)
		if bytes > b.maxBytes/2 {
			break
		}
		count++
	}
	b.head = append(slices.Clone(b.entries[:count]), Log{Level: "warn", Message: truncatedLogs})
	b.entries = b.entries[count:]
	b.bytes += len(truncatedLogs)
}

func (b *logBuffer) all() []Log { return append(append([]Log{}, b.head...), b.entries...) }
