package procfs

import "golang.org/x/sys/unix"

// All returns the ID of every process.
func All() (pids []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // without the list, the first group is still reached
	for _, p := range all {
		pids = append(pids, int(p.Proc.P_pid))
	}
	return pids
}
