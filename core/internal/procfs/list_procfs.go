//go:build unix && !darwin

package procfs

import (
	"os"
	"strconv"
)

// All returns the ID of every process.
func All() (pids []int) {
	entries, _ := os.ReadDir("/proc") // without the list, the first group is still reached
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
