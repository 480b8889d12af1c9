// Package parallel shares out work that only computes and reads local files.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls do for each item, on one goroutine for each processor, and waits. A goroutine for each item
// would grow a stack for each, which for a plugin costs a tenth of the work itself.
func Each[T any](items []T, do func(i int, item T)) {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(items)) {
		workers.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(items); i = int(taken.Add(1)) - 1 {
				do(i, items[i])
			}
		})
	}
	workers.Wait()
}
