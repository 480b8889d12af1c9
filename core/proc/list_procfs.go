//go:build unix && !darwin

package proc

import (
	"os"
	"strconv"
)

func processes() (pids []int) {
	entries, _ := os.ReadDir("/proc") // without the list, the first group is still reached
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
