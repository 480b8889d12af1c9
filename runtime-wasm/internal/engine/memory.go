package engine

import (
	"sync"
	"sync/atomic"

	"github.com/tetratelabs/wazero/experimental"
)

const (
	pageSize = 1 << 16
	// smallMemory is the size up to which clearing a used buffer costs less than mapping a new one.
	smallMemory = 2 * pageSize
)

var smallBuffers = sync.Pool{New: func() any { return new([smallMemory]byte) }}

// budget is the linear memory that all the instances of one plugin share.
type budget struct {
	limit int64
	used  atomic.Int64
}

func (b *budget) take(size int64) bool {
	if b.used.Add(size) > b.limit {
		b.used.Add(-size)
		return false
	}
	return true
}

// memory is one instance's linear memory. Past [smallMemory] it lives in a reservation outside Go's
// heap, so that pages that the guest never touches cost nothing, and it is copied twice at most.
type memory struct {
	budget *budget
	bytes  []byte
	small  *[smallMemory]byte
	// refused is set when the guest has asked for more than the budget had.
	refused bool
}

// Allocate implements [experimental.MemoryAllocator].
func (m *memory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

// Reallocate implements [experimental.LinearMemory]. It returns nil when the budget has no room.
func (m *memory) Reallocate(size uint64) []byte {
	growth := int64(size) - int64(len(m.bytes))
	if !m.budget.take(growth) {
		m.refused = true
		return nil
	}
	switch {
	case m.bytes == nil && size <= smallMemory:
		m.small = smallBuffers.Get().(*[smallMemory]byte)
		m.bytes = m.small[:]
	case size > uint64(cap(m.bytes)):
		large, err := reserve(m.reservation(size))
		if err != nil {
			m.budget.used.Add(-growth)
			m.refused = true
			return nil
		}
		copy(large, m.bytes)
		m.drop()
		m.bytes = large
	}
	m.bytes = m.bytes[:size]
	return m.bytes
}

// Free implements [experimental.LinearMemory], and does nothing: wazero may call it while views of
// the memory are still in use. [memory.release] is called once none is.
func (m *memory) Free() {}

// reservation is an eighth of the limit for a memory that fits in that, so that many instances at
// once do not use up a worker's address space.
func (m *memory) reservation(size uint64) int {
	if part := m.budget.limit / 8; size <= uint64(part) {
		return int(part)
	}
	return int(m.budget.limit)
}

func (m *memory) release() {
	m.budget.used.Add(-int64(len(m.bytes)))
	m.drop()
}

func (m *memory) drop() {
	if m.small != nil {
		clear(m.bytes)
		smallBuffers.Put(m.small)
	} else if m.bytes != nil {
		unreserve(m.bytes[:cap(m.bytes)])
	}
	m.bytes, m.small = nil, nil
}
